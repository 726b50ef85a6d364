//! What can be told of a script's locations without a request.
//!
//! The machine has the last word on each location. This refuses what it would never let pass, and
//! finds the URLs that have to be screened.

use super::{
    Groups, Source, Step, Test,
    filter::Filter,
    location::is_safe,
    machine::writer_of,
    template::{Fact, Name, Template, Value},
    text::{Text, Writer},
};
use crate::{
    Destination, Refusal,
    destination::{Policy, split_scheme},
    quoted,
    substitution::EXAMPLE_HOST,
};

/// What a variable might hold. The second is for one that follows a host.
const FILLINGS: [&str; 2] = ["any", "/any"];

pub fn urls(source: &Source, policy: &Policy) -> Result<Vec<Destination>, Refusal> {
    let visitors = visitors_variables(source);
    let mut written = Vec::new();
    Step::walk(&source.steps, &mut |step| match step {
        Step::Redirect(_, location) => written.push(location),
        Step::Set(name, value) if name == "location" || has_origin(value) => written.push(value),
        _ => {}
    });
    let mut urls = Vec::new();
    for text in written {
        if let Some(url) = url_of(text, &visitors, policy)?.filter(|url| !urls.contains(url)) {
            urls.push(url);
        }
    }
    Ok(urls)
}

fn has_origin(template: &str) -> bool {
    let has_scheme = split_scheme(template).is_some_and(|(_, rest)| rest.starts_with("//"));
    has_scheme || template.starts_with("${scheme}://")
}

/// Those that are known to hold a part of the path or of the query.
fn visitors_variables(source: &Source) -> Vec<Name> {
    let names = |groups: &Groups| Vec::from_iter(groups.keys().flat_map(|name| Name::new(name)));
    let mut visitors = [names(&source.groups), vec![Name::PATH, Name::QUERY]].concat();
    let mut others = Vec::new();
    Step::walk(&source.steps, &mut |step| {
        let Step::If { test, .. } = step else { return };
        test.walk(&mut |test| {
            let Test::Matches { text, groups, .. } = test else { return };
            let is_visitors = ["${path", "${query", "${sent_", "${header."]
                .iter()
                .any(|start| text.starts_with(start));
            if is_visitors {
                visitors.extend(names(groups));
            } else {
                others.extend(names(groups));
            }
        });
    });
    visitors.retain(|name| !others.contains(name));
    visitors
}

/// `None` if it is relative, or if only other rules know its host.
fn url_of(text: &str, visitors: &[Name], policy: &Policy) -> Result<Option<Destination>, Refusal> {
    if text.starts_with("//") {
        return Err(Refusal::new(format!("the destination {} has no scheme", quoted(text)))
            .help("start it with https://, or with a single / for a path on the same host"));
    }
    if split_scheme(text).is_none() && !has_origin(text) {
        return Ok(None);
    }
    let template = Template::new(text)?;
    let examples = FILLINGS.map(|filling| example(&template, visitors, filling));
    if let Some(example) = examples.iter().find(|example| is_safe(&example.text)) {
        return policy.clean_fixed(&String::from_utf8_lossy(example.text.bytes())).map(Some);
    }
    if examples.iter().any(|example| example.is_guessed) {
        return Ok(None);
    }
    if !text.contains("${") {
        policy.clean_fixed(text)?;
    }
    Err(Refusal::new(format!(
        "the destination {} would let a request choose its scheme or its host",
        quoted(text)
    ))
    .help("put the variable after the host, or ahead of a domain: https://$1.example.org/"))
}

/// A location that a template can give.
struct Example {
    text: Text,
    /// A variable of unknown origin stands in its host.
    is_guessed: bool,
}

fn example(template: &Template, visitors: &[Name], filling: &str) -> Example {
    let mut text = Text::default();
    let mut is_guessed = false;
    for piece in &template.0 {
        let is_in_host = text.bytes().iter().filter(|&&byte| byte == b'/').count() <= 2;
        let is_query = piece.filters.iter().any(|filter| {
            matches!(
                filter,
                Filter::AfterQuestionMark | Filter::AfterAmpersand | Filter::QuestionMark
            )
        });
        match &piece.value {
            _ if is_query => text.push(b"?", Writer::Author),
            Value::Text(literal) => text.push(literal, Writer::Author),
            Value::Fact(Fact::Scheme) => text.push(b"https", Writer::Author),
            Value::Fact(Fact::Port) => text.push(b"443", Writer::Author),
            Value::Fact(Fact::Host) => text.push(EXAMPLE_HOST.as_bytes(), Writer::Host),
            Value::Fact(fact) => text.push(filling.as_bytes(), writer_of(fact)),
            Value::Variable(name) => {
                is_guessed |= is_in_host && !visitors.contains(name);
                text.push(filling.as_bytes(), Writer::Visitor);
            }
        }
    }
    Example { text, is_guessed }
}
