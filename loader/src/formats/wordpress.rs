//! The JSON export of WordPress's plugin Redirection.

use super::document::{self, Node};
use crate::{
    perl::{self, Regex, Unit},
    place::Place,
    ruleset::{self, Rule, Ruleset, unfit},
    sink::Sink,
    template::{literal, variable, with_query},
};
use carom_link::{
    Refusal,
    script::{Groups, PathForm, Step, Test},
};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use std::collections::HashSet;

pub fn read(root: Node<'_>, sink: &mut Sink<'_>) {
    let groups = objects(root, "groups", sink).into_iter().map(|(_, group)| group);
    let off: HashSet<_> = groups.filter(is_off).map(|group| group["id"].to_string()).collect();
    let mut items = objects(root, "redirects", sink);
    let count = items.len();
    items.retain(|(_, item)| !is_off(item) && !off.contains(&item["group_id"].to_string()));
    if items.len() < count {
        sink.summary
            .notes
            .push(format!("{} that the plugin has switched off are left out", count - items.len()));
    }
    items.sort_by_key(|(_, item)| item["position"].as_u64());
    let mut ruleset = Ruleset::new(PathForm::Decoded);
    for (place, item) in &items {
        let url = item["url"].as_str().unwrap_or_default();
        let rough =
            if item["regex"] == true { url.into() } else { format!("^{}", perl::escape(url)) };
        ruleset.take(place, &rough, rule(place, item), sink);
    }
    ruleset.emit(sink);
}

/// The items of a list, with their flags and numbers as JSON's own.
fn objects(root: Node<'_>, name: &str, sink: &mut Sink<'_>) -> Vec<(Place, Value)> {
    let mut objects = Vec::new();
    for item in root.get(name).map(|list| list.items(sink)).unwrap_or_default() {
        match retyped(item.value()) {
            Ok(object) => objects.push((item.place(), object)),
            Err(refusal) => sink.refuse(&item.place(), refusal),
        }
    }
    objects
}

fn retyped(mut object: Value) -> Result<Value, Refusal> {
    for name in ["id", "group_id", "position"] {
        if let Some(member) = object.get_mut(name) {
            *member = document::count(member, name)?.into();
        }
    }
    let of_source = ["regex", "case", "trailing"].map(|it| format!("match_data/source/flag_{it}"));
    for path in of_source.iter().map(String::as_str).chain(["enabled", "regex"]) {
        if let Some(member) = object.pointer_mut(&format!("/{path}")) {
            *member = document::flag(member, path)?.into();
        }
    }
    Ok(object)
}

fn is_off(item: &Value) -> bool {
    item["enabled"] == false || item["status"] == "disabled"
}

fn rule(place: &Place, item: &Value) -> Result<Rule, Refusal> {
    let url = document::text(item, "url")?;
    let flags = &item["match_data"]["source"];
    let is_regex = item["regex"] == true || flags["flag_regex"] == true;
    let source = if is_regex { by_expression(url, flags)? } else { by_text(url, flags)? };
    let data = &item["action_data"];
    let act = |target: &Value| action(item, target.as_str().unwrap_or_default(), &source);
    let steps = match item["match_type"].as_str().unwrap_or("url") {
        "url" => act(if data.is_object() { &data["url"] } else { data })?,
        kind if item["action_type"] != "url" => {
            vec![Step::when(condition(kind, data)?, act(&Value::Null)?)]
        }
        kind => {
            let branch = |name: &str| {
                if data[name].as_str().is_none_or(str::is_empty) {
                    Ok(Vec::new())
                } else {
                    act(&data[name])
                }
            };
            vec![Step::either(condition(kind, data)?, branch("url_from")?, branch("url_notfrom")?)]
        }
    };
    let title = item["title"].as_str().filter(|title| !title.is_empty()).unwrap_or(url);
    Ok(Rule::new(place, title, 0, steps).only_if(source.tests).on_expression(source.expression))
}

struct Source {
    expression: String,
    tests: Vec<Test>,
    /// How many groups its expression has, if it is one.
    group_count: Option<usize>,
    passes_query: bool,
}

/// The plugin matches the path with the query, and replaces only what has matched.
fn by_expression(text: &str, flags: &Value) -> Result<Source, Refusal> {
    let ignores_case = flags["flag_case"] == true;
    // It decodes the expression too, and takes its groups from the URL as sent where that matches.
    let text = &*percent_decode_str(text).decode_utf8_lossy();
    let path = if text.bytes().all(|byte| byte.is_ascii_graphic()) { "sent_path" } else { "path" };
    let own = Regex::new(text, ignores_case, Unit::Byte)?;
    let start = perl::literal_start(text);
    let bare = text.trim_start_matches("(?i)");
    let case = if bare.len() < text.len() { "(?i)" } else { "" };
    let whole = match bare.strip_prefix('^').or(bare.strip_prefix(r"\A")) {
        Some(rest) if !start.is_empty() => format!("{case}^(){rest}(.*)"),
        _ => format!("^(.*?)(?:{text})(.*)"),
    };
    let inner = (1..=own.group_count).map(|number| (number.to_string(), number + 1));
    let groups: Groups =
        inner.chain([("before".into(), 1), ("after".into(), own.group_count + 2)]).collect();
    let whole = Regex::new(&whole, ignores_case, Unit::Byte)?;
    Ok(Source {
        expression: format!("(?i)^{}", perl::escape(start.split('?').next().unwrap_or_default())),
        tests: vec![whole.test(&(variable(path) + "${query|after_question_mark}"), groups)],
        group_count: Some(own.group_count),
        passes_query: false,
    })
}

fn by_text(url: &str, flags: &Value) -> Result<Source, Refusal> {
    let url = crate::source::after_web_scheme(url)
        .map_or(url, |rest| rest.find('/').map_or("/", |at| &rest[at..]));
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let path = percent_decode_str(path)
        .decode_utf8()
        .map_err(|_| Refusal::new("the source is not UTF-8"))?;
    let case = if flags["flag_case"] == true { "(?i)" } else { "" };
    let expression = match flags["flag_trailing"] == true {
        true => format!("{case}^{}/?$", perl::escape(path.trim_end_matches('/'))),
        false => format!("{case}^{}$", perl::escape(&path)),
    };
    let pairs: Vec<_> = query.split('&').filter(|pair| !pair.is_empty()).collect();
    let decoded =
        |pair: &str| percent_decode_str(&pair.replace('+', " ")).decode_utf8_lossy().into_owned();
    let has = |pair: &&str| {
        Test::matches(
            "${query|decode_form}",
            format!("{case}(?:^|&){}(?:&|$)", perl::escape(&decoded(pair))),
        )
    };
    let mut tests: Vec<_> = pairs.iter().map(has).collect();
    let mode = flags["flag_query"].as_str().unwrap_or("exact");
    match mode {
        "exact" if !pairs.is_empty() => tests
            .push(Test::matches("${query}", format!("^[^&]*(?:&[^&]*){{{}}}$", pairs.len() - 1))),
        "exact" | "exactorder" => tests = vec![Test::equals("${query}", literal(query))],
        "pass" if !pairs.is_empty() => return Err(unfit("it passes on only a part of the query")),
        "ignore" | "pass" => {}
        _ => return Err(unfit(format!("it does not know the flag_query {mode}"))),
    }
    Ok(Source { expression, tests, group_count: None, passes_query: mode == "pass" })
}

fn action(item: &Value, target: &str, source: &Source) -> Result<Vec<Step>, Refusal> {
    let code = document::status(item, "action_code")?;
    let step = match item["action_type"].as_str().unwrap_or("url") {
        "url" if target.is_empty() => return Err(Refusal::new("the destination URL is missing")),
        "url" if target.contains("$0") && source.group_count.is_some() => {
            return Err(unfit("its destination has $0"));
        }
        "url" if has_shortcode(target) => {
            return Err(unfit("its destination has one of the plugin's shortcodes"));
        }
        "url" => {
            let mut location = literal(target);
            for number in 1..=source.group_count.unwrap_or(0).min(9) {
                for spelling in
                    [format!("$${number}"), format!("$${{{number}}}"), format!("\\{number}")]
                {
                    location = location.replace(&spelling, &variable(number));
                }
            }
            if source.group_count.is_some() {
                let before = if source.expression == "(?i)^" { "${before}" } else { "" };
                location = format!("{before}{location}${{after}}");
            }
            Step::Redirect(
                code.unwrap_or(301),
                if source.passes_query { with_query(&location) } else { location },
            )
        }
        "error" => Step::Answer(code.unwrap_or(404)),
        "nothing" => Step::Pass,
        other => return Err(unfit(format!("its action, {other}, needs WordPress itself"))),
    };
    Ok(vec![step])
}

/// Such as `[userid]`. In `?a[]=1` or `?a[b]=1` the brackets are part of a name.
fn has_shortcode(target: &str) -> bool {
    let mut brackets = target.split('[').skip(1).filter_map(|rest| rest.split_once(']'));
    brackets.any(|(name, after)| !name.is_empty() && !after.starts_with('='))
}

fn condition(kind: &str, data: &Value) -> Result<Test, Refusal> {
    let compare = |value: &str, member: &str| {
        let wanted = document::text(data, member)?;
        if data["regex"] != true {
            return Ok(Test::equals(value, literal(wanted)));
        }
        Regex::new(wanted, true, Unit::Byte).map(|regex| regex.test(value, Groups::new()))
    };
    match kind {
        "agent" => compare("${header.user-agent}", "agent"),
        "referrer" => compare("${header.referer}", "referrer"),
        "header" => compare(
            &variable(format!("header.{}", document::text(data, "name")?.to_ascii_lowercase())),
            "value",
        ),
        "cookie" => Ok(Test::All(vec![
            ruleset::cookie(document::text(data, "name")?, "value"),
            compare("${value|decode}", "value")?,
        ])),
        "server" => Ok(Test::equals(
            "${host}",
            literal(&crate::source::domain(document::text(data, "server")?)?),
        )),
        _ => Err(unfit(format!("it does not know the match by {kind}"))),
    }
}
