//! The `hosting.redirects` of `firebase.json`: globs, `:name` segments and regular expressions.

use super::document::{self, Node};
use crate::{
    perl::{self, Regex, Unit},
    place::Place,
    ruleset::{
        Rule, Ruleset, glob,
        path_to_regexp::{self, Source},
        unfit,
    },
    sink::Sink,
    template::{variable, with_query},
};
use carom_link::{
    Refusal,
    script::{Groups, PathForm, Step},
};
use serde_json::Value;

pub fn read(root: Node<'_>, sink: &mut Sink<'_>) {
    let hosting = root.get("hosting").unwrap_or(root);
    let mut sites = if hosting.is_list() { hosting.items(sink) } else { vec![hosting] };
    sites.retain(|site| site.get("redirects").is_some());
    for later in sites.iter().skip(1) {
        let refusal = unfit("it is a second site, and the file does not say which host is whose")
            .help("give each site a file of its own, and read that with --domain");
        sink.refuse(&later.place(), refusal);
    }
    let Some(site) = sites.first() else { return };
    let mut ruleset = Ruleset::new(PathForm::Clean);
    for (name, member) in site.members() {
        match &*name {
            "redirects" => {
                for item in member.items(sink) {
                    let place = item.place();
                    let value = item.value();
                    let rough = value["source"]
                        .as_str()
                        .unwrap_or_default()
                        .split([':', '*', '{', '!'])
                        .next();
                    let rough = format!("^{}", perl::escape(rough.unwrap_or_default()));
                    ruleset.take(&place, &rough, rule(&place, &value), sink);
                }
            }
            "cleanUrls" | "trailingSlash"
                if name == "trailingSlash" || member.text() != "false" =>
            {
                let cause =
                    format!("{name} is not followed: it redirects by which files there are");
                sink.refuse(&member.place(), Refusal::warning(cause));
            }
            _ => sink.note_unread_directive(&name),
        }
    }
    ruleset.emit(sink);
}

fn rule(place: &Place, item: &Value) -> Result<Rule, Refusal> {
    document::allow_only(item, &["source", "glob", "regex", "destination", "type"])?;
    let destination = document::text(item, "destination")?;
    let (written, regex, names) =
        match (item["source"].as_str().or(item["glob"].as_str()), item["regex"].as_str()) {
            (Some(source), None) if source.contains("/:") && source.contains('{') => {
                return Err(unfit("its source has both names and braces"));
            }
            (Some(source), None) if source.contains("/:") || source.starts_with(':') => {
                // As in Firebase's own library, a source with names ignores case and a trailing slash.
                let parsed = Source::new(&with_named_stars(source))?;
                let slash = if parsed.expression.ends_with('/') { "?" } else { "/?" };
                let regex =
                    Regex::new(&format!("^{}{slash}$", parsed.expression), true, Unit::Character)?;
                (source, regex, parsed.names.into_iter().zip(1..).collect())
            }
            (Some(source), None) => (
                source,
                Regex::new(&glob::expression(source)?, false, Unit::Character)?,
                Vec::new(),
            ),
            (None, Some(text)) => {
                let regex = Regex::new(text, false, Unit::Character)?;
                let numbered = (0..=regex.group_count).map(|number| (number.to_string(), number));
                let names = numbered.chain(regex.names.iter().cloned()).collect();
                (text, regex, names)
            }
            _ => return Err(Refusal::new("it needs a source or a regex, and not both")),
        };
    let mut groups = Groups::new();
    let mut steps = Vec::new();
    let location = path_to_regexp::destination(destination, |placeholder| {
        let (_, number) =
            names.iter().find(|(name, _)| !name.is_empty() && name == placeholder.name)?;
        groups.insert(number.to_string(), *number);
        let value = variable(format!("{number}|path"));
        if !placeholder.is_optional_segment {
            return Some(value);
        }
        let (step, segment) = path_to_regexp::optional_segment(placeholder.name, &value);
        steps.push(step);
        Some(segment)
    });
    let code = document::status(item, "type")?.unwrap_or(301);
    steps.push(Step::Redirect(code, with_query(&location)));
    Ok(Rule::new(place, &format!("{written} → {destination}"), 0, steps).on(&regex, groups))
}

/// Beside names, a star that follows none matches anything.
fn with_named_stars(source: &str) -> String {
    let with_groups = |segment: &str| match segment {
        _ if segment.contains(':') => segment.to_owned(),
        _ => segment.replace("**", "*").replace('+', r"\+").replace('*', "(.*)"),
    };
    let segments: Vec<_> = source.trim_start_matches('/').split('/').map(with_groups).collect();
    format!("/{}", segments.join("/"))
}
