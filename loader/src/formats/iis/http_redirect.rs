//! `<httpRedirect>`, which sends a whole folder elsewhere, or the paths that its wildcards match.

use super::{stage, xml::Element};
use crate::{
    perl,
    ruleset::{Rule, Ruleset, unfit},
    sink::Sink,
    template::literal,
};
use carom_link::{
    Refusal,
    script::{Step, Test},
};

pub fn add(location: &str, element: &Element, ruleset: &mut Ruleset, sink: &mut Sink<'_>) {
    let folder = match location.trim_matches('/') {
        "" => String::new(),
        path => perl::escape(&format!("/{path}")),
    };
    let whole = format!("(?i)^{folder}(/.*)?$");
    let wildcards: Vec<_> = element.all("add").collect();
    if element.get("enabled").is_none() && element.get("destination").is_some() {
        let refusal = unfit("whether it is enabled depends on the configuration around it");
        sink.refuse(&element.place, refusal.help("give it enabled=\"true\" or \"false\""));
    }
    if element.says("enabled", "true") {
        if wildcards.is_empty() {
            ruleset.take(&element.place, &whole, rule(element, element, &whole), sink);
        }
        for entry in &wildcards {
            let wildcard =
                perl::escape(entry.get("wildcard").unwrap_or_default()).replace(r"\*", ".*");
            let expression = format!("(?i)^{folder}({wildcard})$");
            ruleset.take(&entry.place, &expression, rule(element, entry, &expression), sink);
        }
    }
    if !folder.is_empty() && (!wildcards.is_empty() || !element.says("enabled", "true")) {
        let rule = Rule::new(
            &element.place,
            "Keeps outer redirects from this location",
            stage::HTTP_REDIRECTS,
            vec![Step::Pass],
        );
        ruleset.push(rule.on_expression(whole).helper());
    }
}

/// `entry` has the destination. The first group of `expression` is the path below the location.
fn rule(element: &Element, entry: &Element, expression: &str) -> Result<Rule, Refusal> {
    if element.says("childOnly", "true") {
        return Err(unfit("it does not know childOnly"));
    }
    let code = match &*element.get("httpResponseStatus").unwrap_or("found").to_ascii_lowercase() {
        "permanent" => 301,
        "found" => 302,
        "temporary" => 307,
        "permredirect" => 308,
        other => return Err(Refusal::new(format!("{other} is no httpResponseStatus"))),
    };
    let written =
        entry.get("destination").ok_or_else(|| Refusal::new("the destination URL is missing"))?;
    let variables = [
        ("$$S", "${rest|path}"),
        ("$$V", "${path|path}"),
        ("$$Q", "${query|after_question_mark}"),
        ("$$P", "${query}"),
    ];
    let location =
        variables.iter().fold(literal(written), |text, (name, value)| text.replace(name, value));
    if location.contains("$$") {
        return Err(unfit("of the variables in a destination, it knows $S, $V, $Q and $P"));
    }
    let mut step = Step::Redirect(code, location.clone());
    if !element.says("exactDestination", "true") {
        if location.contains('$') || !std::ptr::eq(element, entry) {
            return Err(unfit("a wildcard or a variable needs exactDestination=\"true\""));
        }
        let below = format!("{}${{rest|path}}", location.trim_end_matches('/'));
        step = Step::either(
            Test::equals("${rest}", ""),
            vec![step],
            vec![Step::Redirect(code, below)],
        );
    }
    let rule = Rule::new(
        &entry.place,
        &format!("httpRedirect to {written}"),
        stage::HTTP_REDIRECTS,
        vec![step],
    );
    Ok(Rule { groups: [("rest".into(), 1)].into(), ..rule.on_expression(expression) })
}
