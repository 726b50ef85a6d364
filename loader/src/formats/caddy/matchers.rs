//! Caddy's matchers, as tests.

use super::{placeholders::View, syntax::Line};
use crate::{
    perl::{Regex, Unit, escape},
    ruleset::unfit,
    template::{literal, variable},
};
use carom_link::{
    Refusal,
    script::{Groups, Test},
};
use std::collections::BTreeMap;

/// What one directive asks of a request.
#[derive(Clone, Default)]
pub struct Matcher {
    pub tests: Vec<Test>,
    /// Its paths, by which Caddy sorts directives.
    pub paths: Vec<String>,
    /// An expression that the path has to match, among the tests.
    pub expression: Option<String>,
}

impl Matcher {
    pub fn of_path(path: &str, view: &View) -> Result<Self, Refusal> {
        let line = Line { words: vec!["path".into(), path.into()], ..Line::default() };
        Self::of_lines("", &[line], view, "")
    }

    /// `definition` is `@name` with a matcher after it, or with a block of them. `wanted` is the text
    /// whose placeholders may read its groups.
    pub fn named(definition: &Line, view: &View, wanted: &str) -> Result<Self, Refusal> {
        Self::of_lines(&definition.name()[1..], &inner_lines(definition), view, wanted)
    }

    /// Several lines of one kind are alternatives, and all kinds have to hold.
    fn of_lines(name: &str, lines: &[Line], view: &View, wanted: &str) -> Result<Self, Refusal> {
        let mut matcher = Self::default();
        let mut kinds = BTreeMap::<String, Vec<Test>>::new();
        for line in lines {
            let words: Vec<_> = line.words.iter().map(String::as_str).collect();
            if !words.first().is_some_and(|kind| kind.ends_with("_regexp"))
                && words.iter().any(|it| it.contains('{'))
            {
                return Err(unfit("its matcher has a placeholder or an expression"));
            }
            let mut add = |kind: &str, test| kinds.entry(kind.into()).or_default().push(test);
            match words[..] {
                ["path", ref paths @ ..] => {
                    matcher.paths.extend(paths.iter().map(|&path| path.to_owned()))
                }
                ["path_regexp", pattern] | ["path_regexp", _, pattern] => {
                    let name = if words.len() == 3 { words[1] } else { name };
                    let regex = Regex::new(pattern, false, Unit::Character)?;
                    matcher.expression = Some(regex.expression());
                    add("path_regexp", regex.test(&view.matched, groups(name, &regex, wanted)));
                }
                ["header_regexp", field, pattern] | ["header_regexp", _, field, pattern] => {
                    let name = if words.len() == 4 { words[1] } else { name };
                    let regex = Regex::new(pattern, false, Unit::Character)?;
                    let test = regex.test(&header(field), groups(name, &regex, wanted));
                    add(
                        &format!("header_regexp {field}"),
                        Test::All(vec![has_header(field), test]),
                    );
                }
                ["host", ref hosts @ ..] => {
                    for host in hosts {
                        add(
                            "host",
                            Test::matches(
                                "${host}",
                                format!("(?i)^{}$", escape(host).replace(r"\*", "[^.]*")),
                            ),
                        );
                    }
                }
                ["header", field] if field.starts_with('!') => {
                    add(field, has_header(&field[1..]).negated())
                }
                ["header", field, value] => add(
                    &format!("header {}", field.to_ascii_lowercase()),
                    header_test(field, value),
                ),
                ["query", ""] => add("query", Test::equals("${query}", "")),
                ["query", ref pairs @ ..] => {
                    for (key, value) in
                        pairs.iter().map(|pair| pair.split_once('=').unwrap_or((pair, "")))
                    {
                        add(&format!("query {key}"), query_test(key, value));
                    }
                }
                ["method", ref methods @ ..] => {
                    for method in methods {
                        add("method", Test::equals("${method}", literal(method)));
                    }
                }
                ["protocol", scheme @ ("http" | "https")] => {
                    add("protocol", Test::equals("${scheme}", scheme))
                }
                ["not", "not", ..] => return Err(unfit("its matcher says `not not`")),
                ["not", ..] => {
                    let inner = Self::of_lines(name, &inner_lines(line), view, "")?;
                    matcher.tests.push(Test::all(inner.tests).negated());
                }
                _ => {
                    return Err(unfit(format!(
                        "it does not know the matcher `{}`",
                        words.join(" ")
                    )));
                }
            }
        }
        let paths = matcher
            .paths
            .iter()
            .map(|path| path_expression(path))
            .collect::<Result<Vec<_>, _>>()?;
        if let [only] = &paths[..] {
            matcher.expression = Some(only.clone());
        }
        if !paths.is_empty() {
            let tests = paths.iter().map(|it| Test::matches(&view.matched, it));
            matcher.tests.push(Test::any(tests.collect()));
        }
        matcher.tests.extend(kinds.into_values().map(Test::any));
        matcher.expression = matcher.expression.filter(|_| view.is_whole());
        Ok(matcher)
    }
}

/// What follows a line's first word, or else its block.
fn inner_lines(line: &Line) -> Vec<Line> {
    match line.words.len() {
        0 | 1 => line.children.clone(),
        _ => vec![Line { words: line.words[1..].to_vec(), ..line.clone() }],
    }
}

/// A group is `{re.NAME.1}`, and `{re.1}` too.
fn groups(name: &str, regex: &Regex, wanted: &str) -> Groups {
    let numbered = (0..=regex.group_count).map(|number| (number.to_string(), number));
    let all = numbered.chain(regex.names.iter().cloned());
    let spellings =
        all.flat_map(|(group, number)| [(format!("{name}.{group}"), number), (group, number)]);
    let is_wanted = |spelling: &str| {
        ["re", "regexp"].iter().any(|start| wanted.contains(&format!("{start}.{spelling}}}")))
    };
    spellings
        .filter(|(spelling, _)| is_wanted(spelling))
        .map(|(spelling, number)| (format!("re.{spelling}"), number))
        .collect()
}

/// A lone star at either end matches slashes too. Among others, each matches within a segment.
fn path_expression(path: &str) -> Result<String, Refusal> {
    if path.contains(['%', '[', '\\']) || path.contains("//") {
        return Err(unfit(format!(
            "the path {path} is compared in its encoded form, or has a class"
        )));
    }
    let inner = escape(path.trim_matches('*'));
    Ok(match (path.matches('*').count(), path.starts_with('*'), path.ends_with('*')) {
        (1, true, true) => "^".into(),
        (2, true, true) => format!("(?i){inner}"),
        (1, true, _) => format!("(?i){inner}$"),
        (1, _, true) => format!("(?i)^{inner}"),
        _ => format!("(?i)^{}$", escape(path).replace(r"\*", "[^/]*").replace(r"\?", "[^/]")),
    })
}

fn header(field: &str) -> String {
    if field.eq_ignore_ascii_case("host") {
        "${host}".into()
    } else {
        variable(format!("header.{}", field.to_ascii_lowercase()))
    }
}

fn has_header(field: &str) -> Test {
    if field.eq_ignore_ascii_case("host") {
        Test::All(Vec::new())
    } else {
        Test::Header(field.into())
    }
}

fn header_test(field: &str, value: &str) -> Test {
    let start = if value.starts_with('*') { "" } else { "^" };
    let end = if value.ends_with('*') { "" } else { "$" };
    let value_test =
        Test::matches(header(field), format!("{start}{}{end}", escape(value.trim_matches('*'))));
    if value == "*" { has_header(field) } else { Test::All(vec![has_header(field), value_test]) }
}

/// Any of the parameter's values may have it. Each byte of one may be encoded or not.
fn query_test(key: &str, value: &str) -> Test {
    let spellings = |byte: u8| match byte {
        b' ' => r"(?:\+|%20)".into(),
        b'+' | b'&' | b'%' | 128.. => format!("%(?i:{byte:02x})"),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("(?:{}|%(?i:{byte:02x}))", escape(&char::from(byte).to_string())),
    };
    let encoded = |text: &str| text.bytes().map(spellings).collect::<String>();
    let value = match value {
        "*" => "(?:=[^&]*)?".into(),
        "" => "=?".into(),
        _ => format!("={}", encoded(value)),
    };
    Test::matches("${query}", format!("(?:^|&){}{value}(?:&|$)", encoded(key)))
}
