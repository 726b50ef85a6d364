//! One of Netlify's rules as a rule with a script.

use super::Redirect;
use crate::{
    Options, patterns, perl,
    place::Place,
    ruleset::{self, Rule, path_to_regexp, unfit},
    source::{self, Source},
    template::{literal, variable, with_query},
};
use carom_link::{
    Refusal,
    script::{Groups, Step, Test},
};

pub fn rule(
    place: &Place,
    redirect: &Redirect,
    source: &Source<'_>,
    options: &Options,
) -> Result<Rule, Refusal> {
    let (expression, names) = patterns::as_expression(source.path)?;
    let mut tests = Vec::new();
    if !source.domain.is_empty() && !options.any_host {
        tests.push(Test::matches(
            "${host}",
            format!("^{}$", perl::escape(&source.domain).replace(r"\*", ".+")),
        ));
        tests.extend(
            source::scheme_of(&redirect.from).map(|scheme| Test::equals("${scheme}", scheme)),
        );
    }
    let own = source.query.split('&').filter_map(|pair| pair.split_once('='));
    let mut captured = Vec::new();
    for (name, value) in
        own.chain(redirect.parameters.iter().map(|(name, value)| (&**name, &**value)))
    {
        let placeholder = value.strip_prefix(':');
        let target = format!("parameter.{}", placeholder.unwrap_or_default());
        tests.push(ruleset::parameter(name, &target));
        captured.extend(placeholder);
        tests.extend(placeholder.is_none().then(|| Test::equals(variable(target), literal(value))));
    }
    for (name, values) in &redirect.conditions {
        tests.push(Test::any(
            values.iter().map(|value| condition(name, value.trim())).collect::<Result<_, _>>()?,
        ));
    }
    let mut groups = Groups::new();
    let location = path_to_regexp::destination(&redirect.to, |placeholder| {
        let slash = if placeholder.is_optional_segment { "/" } else { "" };
        if captured.contains(&placeholder.name) {
            return Some(format!("{slash}${{parameter.{}}}", placeholder.name));
        }
        let number = names.iter().position(|name| name == placeholder.name)? + 1;
        groups.insert(number.to_string(), number);
        Some(format!("{slash}${{{number}|path}}"))
    });
    let code = match &*redirect.status {
        "" => options.status.map_or(301, |status| status.code()),
        code => code.parse().map_err(|_| Refusal::new(format!("{code} is not a status")))?,
    };
    let step = match code {
        400.. => Step::Answer(code),
        _ if location.is_empty() => return Err(Refusal::new("the destination URL is missing")),
        _ if redirect.forwards_query() => Step::Redirect(code, with_query(&location)),
        _ => Step::Redirect(code, location),
    };
    let rule = Rule::new(place, &format!("{} → {}", redirect.from, redirect.to), 0, vec![step]);
    Ok(Rule { groups, ..rule.only_if(tests).on_expression(expression) })
}

fn condition(name: &str, value: &str) -> Result<Test, Refusal> {
    match &*name.to_ascii_lowercase() {
        "country" if value.len() == 2 => {
            Ok(Test::equals("${country}", literal(&value.to_ascii_uppercase())))
        }
        "language" => Ok(Test::matches(
            "${language}",
            format!("^{}(?:-|$)", perl::escape(&value.to_ascii_lowercase())),
        )),
        "cookie" => {
            Ok(Test::matches("${header.cookie}", format!("(?i)(?:^|;) *{}=", perl::escape(value))))
        }
        _ => Err(unfit(format!("it depends on {name}={value}"))),
    }
}
