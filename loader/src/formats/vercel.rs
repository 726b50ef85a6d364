//! The `redirects` of `vercel.json`, and the same list as Next.js takes it.

use super::document::{self, Node};
use crate::{
    perl::{self, Regex, Unit},
    place::Place,
    ruleset::{
        self, Rule, Ruleset,
        path_to_regexp::{self, Source},
        unfit,
    },
    sink::Sink,
    template::{literal, variable, with_query},
};
use carom_link::{
    Refusal,
    script::{Groups, PathForm, Step, Test},
};
use serde_json::Value;

const MEMBERS: [&str; 11] = [
    "source",
    "destination",
    "permanent",
    "statusCode",
    "has",
    "missing",
    "basePath",
    "locale",
    "regex",
    "internal",
    "priority",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Vercel,
    /// It ignores case and a trailing slash, and an empty `/:rest*` leaves no slash behind.
    Next,
}

/// Whether a list's item is one of these, and not a row of a table that has the same two names.
pub fn is_redirect(item: &Value) -> bool {
    let is_ours =
        |name: &String| !MEMBERS.contains(&name.as_str()) && crate::columns::is_known(name);
    let has_others = item.as_object().is_none_or(|members| members.keys().any(is_ours));
    item["source"].is_string()
        && item["destination"].is_string()
        && !has_others
        && !item["regex"].is_boolean()
}

pub fn read(root: Node<'_>, dialect: Dialect, sink: &mut Sink<'_>) {
    let mut ruleset = Ruleset::new(PathForm::Sent);
    let members = root.members();
    let flag =
        |name: &str| members.get(name).and_then(|it| Some((it.place(), it.value().as_bool()?)));
    add_implied(flag("cleanUrls"), flag("trailingSlash"), &mut ruleset);
    for (name, member) in &members {
        match &**name {
            "caseSensitive" | "cleanUrls" | "trailingSlash"
                if flag(name).is_none() && member.text() != "null" =>
            {
                sink.refuse(&member.place(), Refusal::new("it must be true or false").at(name))
            }
            "redirects" | "caseSensitive" | "cleanUrls" | "trailingSlash" | "$schema"
            | "version" => {}
            "routes" => sink
                .refuse(&member.place(), unfit("it reads `redirects`, and not the older `routes`")),
            "bulkRedirectsPath" => sink.refuse(
                &member.place(),
                Refusal::new("the bulk redirects are not read")
                    .help("name their file as another input, and remove this member"),
            ),
            _ => sink.note_unread_directive(name),
        }
    }
    let ignores_case = dialect == Dialect::Next && !flag("caseSensitive").is_some_and(|(_, it)| it);
    let list = if root.is_list() { Some(root) } else { root.get("redirects") };
    for item in list.map(|list| list.items(sink)).unwrap_or_default() {
        let place = item.place();
        let value = item.value();
        let rough = value["source"]
            .as_str()
            .unwrap_or_default()
            .split([':', '('])
            .next()
            .unwrap_or_default();
        ruleset.take(
            &place,
            &format!("^{}", perl::escape(rough)),
            rule(&place, &value, dialect, ignores_case),
            sink,
        );
    }
    ruleset.emit(sink);
}

/// Adds the rules that two settings stand for. Each comes with its place, if it is given.
fn add_implied(
    clean_urls: Option<(Place, bool)>,
    trailing_slash: Option<(Place, bool)>,
    ruleset: &mut Ruleset,
) {
    if let Some((place, true)) = clean_urls {
        let slash = if matches!(trailing_slash, Some((_, true))) { "/" } else { "" };
        for expression in [r"^/(?:(.+)/)?index(?:\.html)?/?$", r"^/(.*)\.html/?$"] {
            ruleset.push(implied(&place, "cleanUrls", expression, slash));
        }
    }
    match trailing_slash {
        Some((place, true)) => {
            let is_exempt = Test::matches("${path}", r"^/\.well-known(?:/|$)");
            for (expression, ending) in
                [(r"^/((?:[^/]+/)*[^/.]+)$", "/"), (r"^/((?:[^/]+/)*[^/]+\.\w+)/$", "")]
            {
                let rule = implied(&place, "trailingSlash", expression, ending);
                ruleset.push(rule.only_if(vec![is_exempt.clone().negated()]));
            }
        }
        Some((place, false)) => ruleset.push(implied(&place, "trailingSlash", "^/(.*)/$", "")),
        None => {}
    }
}

/// One that a setting stands for.
fn implied(place: &Place, setting: &str, expression: &str, ending: &str) -> Rule {
    let step = Step::Redirect(308, with_query(&format!("/${{1}}{ending}")));
    let groups = Groups::from([("1".into(), 1)]);
    Rule { groups, ..Rule::new(place, setting, 0, vec![step]).on_expression(expression).helper() }
}

fn rule(
    place: &Place,
    item: &Value,
    dialect: Dialect,
    ignores_case: bool,
) -> Result<Rule, Refusal> {
    document::allow_only(item, &MEMBERS)?;
    let written = document::text(item, "source")?;
    let destination = document::text(item, "destination")?;
    if !written.starts_with('/') {
        return Err(Refusal::new("the source does not start with /"));
    }
    let code = status(item)?;
    let source = Source::new(written)?;
    let is_next = dialect == Dialect::Next;
    let slash = if is_next && item["internal"] != true { "/?" } else { "" };
    let regex =
        Regex::new(&format!("^{}{slash}$", source.expression), ignores_case, Unit::Character)?;

    let mut captured = Vec::new();
    let tests = conditions(item, &mut captured)?;

    let mut groups = Groups::new();
    let mut steps = Vec::new();
    let mut location = path_to_regexp::destination(destination, |placeholder| {
        let value =
            match source.names.iter().position(|name| !name.is_empty() && name == placeholder.name)
            {
                Some(at) => {
                    groups.insert((at + 1).to_string(), at + 1);
                    variable(at + 1)
                }
                None if placeholder.name == "host" && captured.iter().any(|it| it == "host") => {
                    "${host}".into()
                }
                None => captured
                    .iter()
                    .find(|name| *name == placeholder.name)
                    .map(|name| variable(format!("has.{name}|uri")))?,
            };
        Some(match placeholder.is_optional_segment {
            true if is_next => {
                let (step, segment) = path_to_regexp::optional_segment(placeholder.name, &value);
                steps.push(step);
                segment
            }
            true => format!("/{value}"),
            false => value,
        })
    });
    for number in 1..=source.names.len().min(9) {
        let written = format!("$${number}");
        if location.contains(&written) && !is_next {
            groups.insert(number.to_string(), number);
            location = location.replace(&written, &variable(number));
        }
    }
    if location.starts_with("${/") && location.matches('/').count() == 1 {
        // Nothing would be left of `/:rest*`.
        steps.push(Step::when(
            Test::equals(&location, ""),
            vec![Step::Redirect(code, with_query("/"))],
        ));
    }
    steps.push(Step::Redirect(code, with_query(&location)));
    Ok(Rule::new(place, &format!("{written} → {destination}"), 0, steps)
        .only_if(tests)
        .on(&regex, groups))
}

fn status(item: &Value) -> Result<u16, Refusal> {
    match (&item["permanent"], document::status(item, "statusCode")?) {
        (Value::Bool(false), None) => Ok(307),
        (Value::Bool(true) | Value::Null, None) => Ok(308),
        (Value::Null, Some(code)) => Ok(code),
        _ => Err(Refusal::new(
            "it may have permanent, as true or false, or statusCode, and not both",
        )),
    }
}

/// All that a redirect asks of a request beside its path. `captured` gets the names that its
/// destination can use.
fn conditions(item: &Value, captured: &mut Vec<String>) -> Result<Vec<Test>, Refusal> {
    // A manifest's own expression keeps the framework's files out.
    let spares_files = item["regex"].as_str().is_some_and(|it| it.contains("(?!/_next)"));
    let mut tests =
        Vec::from_iter(spares_files.then(|| Test::matches("${path}", "^/_next").negated()));

    for (member, is_wanted) in [("has", true), ("missing", false)] {
        let conditions = match &item[member] {
            Value::Null => &[][..],
            list => {
                list.as_array().ok_or_else(|| Refusal::new(format!("{member} must be a list")))?
            }
        };
        for (at, condition) in conditions.iter().enumerate() {
            let mut names = Vec::new();
            let test =
                test_of(condition, &mut names).map_err(|it| it.at(&format!("{member}[{at}]")))?;
            tests.push(if is_wanted { test } else { test.negated() });
            if is_wanted {
                captured.extend(names);
            }
        }
    }
    Ok(tests)
}

/// `names` gets what a destination can use of it.
fn test_of(condition: &Value, names: &mut Vec<String>) -> Result<Test, Refusal> {
    document::allow_only(condition, &["type", "key", "value"])?;
    let kind = document::text(condition, "type")?;
    let key = if kind == "host" { "host" } else { document::text(condition, "key")? };
    let (mut tests, value) = match kind {
        "host" => (Vec::new(), "${host}".into()),
        "header" if key.eq_ignore_ascii_case("host") => (Vec::new(), "${host}".into()),
        "header" if key.contains(['|', '}']) => {
            return Err(Refusal::new("no header has this name"));
        }
        // Vercel adds this header itself.
        "header" if key.eq_ignore_ascii_case("x-vercel-ip-country") => {
            let sources = ["${header.x-vercel-ip-country}", "${country}"];
            let tests = sources.map(|source| Test::captures(source, "(.+)", &["value"]));
            (vec![Test::Any(tests.into())], "${value}".into())
        }
        "header" => (
            vec![Test::Header(key.into())],
            variable(format!("header.{}", key.to_ascii_lowercase())),
        ),
        "query" => (vec![ruleset::parameter(key, "value")], "${value|decode_form}".into()),
        "cookie" => (vec![ruleset::cookie(key, "value")], "${value|decode}".to_owned()),
        _ => return Err(Refusal::new("its type is not host, header, cookie or query")),
    };
    names.extend((kind == "host").then(|| "host".into()));
    let mut matching = |expression: &str| {
        let regex = Regex::new(&format!("^{expression}$"), false, Unit::Character)?;
        names.extend(regex.names.iter().map(|(name, _)| name.clone()));
        Ok::<_, Refusal>(regex.test(&value, regex.named_groups("has.")))
    };
    match &condition["value"] {
        Value::Null => {
            let mut name = if kind == "header" { key.to_ascii_lowercase() } else { key.into() };
            if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                name.retain(|it| it.is_ascii_alphabetic());
            }
            if !name.is_empty() {
                tests.push(Test::captures(&value, "(.*)", &[&format!("has.{name}")]));
                names.push(name);
            }
        }
        Value::String(expression) => tests.push(matching(expression)?),
        Value::Object(comparisons) => {
            for (operator, operand) in comparisons {
                let equals = |it: &Value| {
                    Test::equals(
                        &value,
                        literal(&it.as_str().map_or_else(|| it.to_string(), String::from)),
                    )
                };
                tests.push(match (&**operator, operand) {
                    ("re", Value::String(expression)) => matching(expression)?,
                    ("eq", _) => equals(operand),
                    ("neq", _) => equals(operand).negated(),
                    ("inc", Value::Array(list)) => Test::any(list.iter().map(equals).collect()),
                    ("ninc", Value::Array(list)) => {
                        Test::any(list.iter().map(equals).collect()).negated()
                    }
                    ("pre", Value::String(text)) => {
                        Test::matches(&value, format!("^{}", perl::escape(text)))
                    }
                    ("suf", Value::String(text)) => {
                        Test::matches(&value, format!("{}$", perl::escape(text)))
                    }
                    _ => return Err(unfit(format!("it does not know the comparison {operator}"))),
                });
            }
        }
        _ => return Err(Refusal::new("its value must be a string or an object")),
    }
    Ok(Test::all(tests))
}
