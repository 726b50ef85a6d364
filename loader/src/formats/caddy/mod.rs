//! A Caddyfile's `redir` lines, with their matchers and the `handle` and `route` blocks around them.

mod matchers;
mod placeholders;
mod routes;
mod syntax;

use crate::{
    configuration::File,
    ruleset::{self, Ruleset},
    sink::Sink,
    source,
    stream::Stream,
};
use carom_link::{
    Refusal,
    script::{PathForm, Scheme},
};
use routes::Compiled;
use std::io;
use syntax::Line;

pub fn is_directive(line: &str) -> bool {
    let words: Vec<_> = line.split_ascii_whitespace().collect();
    match words[..] {
        ["redir", _] => !line.contains('\t'),
        ["redir", _, _, ..] => true,
        ["handle" | "handle_path", .., "{"] => true,
        ["reverse_proxy", _, ..] => !line.ends_with(';') && line.contains(' '),
        _ => false,
    }
}

pub fn read(stream: Stream<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    let file = File::main(stream, sink)?;
    let mut lines = syntax::parse(&file, sink)?;
    lines.iter_mut().for_each(Line::take_defaults);
    let is_address = |word: &String| {
        word.contains(['.', ':', '$']) || word.starts_with("localhost") || word == "*"
    };
    let is_site = |line: &Line| line.words.first().is_some_and(is_address);
    // One site needs no braces, and a fragment has no address.
    if !lines.iter().any(|line| is_site(line) && line.has_block) {
        let has_address = lines.first().is_some_and(is_site);
        let mut site = if has_address {
            lines.remove(0)
        } else {
            Line { place: file.place.at(1), ..Line::default() }
        };
        site.children = lines;
        lines = vec![site];
    }
    let mut sites = Vec::new();
    let test_count = Default::default();
    for site in lines {
        if site.name().starts_with("{$") {
            let cause = "its site's address is a variable with no default";
            sink.refuse(
                &site.place,
                Refusal { is_warning: !site.answers(), ..ruleset::unfit(cause) },
            );
            continue;
        }
        if site.has_block && !is_site(&site) && !site.name().starts_with(char::is_alphanumeric) {
            continue;
        }
        let mut rules = Vec::new();
        routes::compile(&site.children, &test_count, &mut rules, sink);
        sites.extend(rulesets(&site, &rules, sink));
    }
    ruleset::emit_sites(sites, &file.place.at(1), sink);
    Ok(())
}

/// One for each scheme that the site's addresses name.
fn rulesets(site: &Line, rules: &[Compiled], sink: &mut Sink<'_>) -> Vec<Ruleset> {
    let mut plain = Vec::new();
    let mut secure = Vec::new();
    let addresses: Vec<_> =
        site.words.iter().flat_map(|word| word.split(',')).filter(|it| !it.is_empty()).collect();
    for address in &addresses {
        let bare = source::after_web_scheme(address).unwrap_or(address);
        let is_plain = address.starts_with("http://")
            || address.ends_with(":80")
            || (bare.starts_with(':') && bare != ":443");
        let name = match bare.split(':').next().unwrap_or_default() {
            "" | "*" => Ok(String::new()),
            _ if bare.trim_end_matches('/').contains('/') => {
                Err(ruleset::unfit("its site's address has a path"))
            }
            host => source::domain_or_wildcard(host),
        };
        match name {
            Ok(name) if is_plain => plain.push(name),
            Ok(name) => secure.push(name),
            Err(refusal) if !rules.is_empty() => sink.refuse(&site.place, refusal),
            Err(_) => {}
        }
    }
    let sites = if addresses.is_empty() || (plain == secure && !plain.is_empty()) {
        vec![(None, plain)]
    } else {
        let mut sites = vec![(Some(Scheme::Http), plain), (Some(Scheme::Https), secure)];
        sites.retain(|(_, domains)| !domains.is_empty());
        sites
    };
    let mut rulesets = Vec::new();
    for (scheme, domains) in sites {
        let mut ruleset = Ruleset::new(PathForm::Clean);
        ruleset.domains = domains;
        ruleset.scheme = scheme;
        for Compiled { place, expression, rule } in rules {
            // A refusal is reported once.
            if rule.is_ok() || rulesets.is_empty() {
                ruleset.take(place, expression, rule.clone(), sink);
            }
        }
        rulesets.push(ruleset);
    }
    rulesets
}
