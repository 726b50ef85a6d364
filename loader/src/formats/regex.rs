//! The regular expressions that mean exactly what a pattern can: text, `([^/]+)` for a whole
//! segment, and one `(.*)`.

use crate::{
    columns::Field,
    perl::{Regex, Unit},
    row::Row,
    sink::Sink,
};
use carom_link::{Link, Refusal, pattern, quoted};

/// A map's entry as a regex rule, for an expression that no pattern can stand for. With
/// `sees_query` the expression is meant for the path with the query.
pub fn rule(
    text: &str,
    destination: &str,
    ignore_case: bool,
    sees_query: bool,
    sink: &mut Sink<'_>,
) -> Result<Link, Refusal> {
    let regex = Regex::new(text, ignore_case, Unit::Byte)?;
    let has_variable = destination
        .split('$')
        .skip(1)
        .any(|after| !after.trim_start_matches('{').starts_with(|it: char| it.is_ascii_digit()));
    if has_variable || !regex.lookaheads("").is_empty() || (sees_query && text.contains(r"\?")) {
        return Err(crate::ruleset::unfit(
            "an entry with a variable, a lookahead or a query needs the whole configuration",
        )
        .help("put it in its map, beside the line that reads the map"));
    }
    let takes_query = sees_query
        && text.trim_end_matches('$').ends_with("*)")
        && destination.trim_end_matches('}').ends_with(&regex.group_count.to_string());
    sink.make(&Row::of(&[
        (Field::Source, &regex.expression()),
        (Field::Destination, destination),
        (Field::Match, "regex"),
        (Field::ForwardQuery, if takes_query { "true" } else { "" }),
    ]))
}

/// The source as a pattern, and the destination with `$1` and the like turned into placeholders.
pub fn translate(regex: &str, destination: &str) -> Result<(String, String), Refusal> {
    let unfit = || {
        Refusal::new(format!(
            "the regular expression {} cannot be expressed as a pattern",
            quoted(regex)
        ))
        .help("carom takes ^, text, ([^/]+) for a segment, one (.*), /? and $")
    };
    let mut rest = regex.strip_prefix('^').ok_or_else(unfit)?;
    let mut source = String::new();
    // The placeholder for each group.
    let mut groups = Vec::new();
    // A trailing slash is optional in every rule.
    while !["$", "/?$"].contains(&rest) {
        let whole_segment = |after: &&str| {
            source.ends_with('/') && (after.starts_with(['/', '$']) || after.starts_with("\\/"))
        };
        rest = if let Some(after) = rest.strip_prefix("([^/]+)").filter(whole_segment) {
            let placeholder = format!(":part{}", groups.len() + 1);
            source += &placeholder;
            groups.push(placeholder);
            after
        } else if let Some(after) =
            rest.strip_prefix("(.*)").or(rest.strip_prefix(".*")).or(rest.is_empty().then_some(""))
        {
            if rest.starts_with('(') {
                groups.push(":splat".into());
            }
            source.push('*');
            if after.is_empty() { "$" } else { after }
        } else {
            let mut chars = rest.chars();
            let literal = match chars.next() {
                Some('\\') => chars.next().filter(char::is_ascii_punctuation),
                other => other.filter(|char| !".*+?()[]{}|^$".contains(*char)),
            };
            source +=
                &pattern::literal(literal.ok_or_else(unfit)?.encode_utf8(&mut [0; 4]).as_bytes());
            chars.as_str()
        };
    }
    if !source.starts_with('/') || groups.len() > pattern::CAPTURES_MAX {
        return Err(unfit());
    }
    let fill = |text: String, (number, name): (usize, &String)| {
        text.replace(&format!("${number}"), name).replace(&format!("${{{number}}}"), name)
    };
    let destination: String = (1..).zip(&groups).fold(destination.into(), fill);
    if destination
        .split('$')
        .skip(1)
        .any(|after| after.starts_with(|char: char| char.is_ascii_digit()))
    {
        return Err(Refusal::new(format!(
            "the destination {} uses a group that carom cannot fill",
            quoted(&destination)
        )));
    }
    Ok((source, destination))
}
