//! Each `server` of a configuration as a ruleset. What stands outside any is a server for every host.

use super::{
    listening::{self, Rank},
    locations::Locations,
    maps::Map,
    stage,
    statements::{self, Statements},
    syntax::Directive,
    variables::{self, Variables},
};
use crate::{
    perl::{Regex, Unit},
    place::Place,
    ruleset::{self, Rule, Ruleset, unfit},
    sink::Sink,
    source,
    template::variable,
};
use carom_link::{
    Refusal,
    script::{PathForm, Step, Test},
};
use std::collections::HashSet;

const NAMES_MAX: usize = 10_000;
/// Each server gets its own copy of the maps that it reads.
const MAPS_MAX: usize = 1000;

pub fn emit_all(directives: &[Directive], place: &Place, sink: &mut Sink<'_>) {
    let in_http = |it: &'_ Directive| it.name() == "http";
    let outer = directives
        .iter()
        .filter(|it| !in_http(it) && !["stream", "mail", "events"].contains(&it.name()));
    let outer: Vec<_> = outer
        .chain(directives.iter().filter(|it| in_http(it)).flat_map(|it| &it.children))
        .collect();
    let maps: Vec<_> = outer.iter().filter_map(|it| Map::new(it)).collect();
    if maps.len() > MAPS_MAX {
        return sink
            .refuse(place, Refusal::new(format!("a configuration may have {MAPS_MAX} maps")));
    }
    let (servers, loose): (Vec<&Directive>, Vec<_>) =
        outer.into_iter().filter(|it| it.name() != "map").partition(|it| it.name() == "server");
    let mut sites = Vec::new();
    for (server, rank) in servers.iter().zip(listening::ranks(&servers)) {
        let own: Vec<_> = server.children.iter().collect();
        let Some(site) = compile(&own, rank, &maps, false, sink) else { continue };
        if rank == Rank::First && site.domains.iter().all(|name| !name.is_empty()) {
            sink.note_no_default_site("default_server would take it");
        }
        sites.push(site);
    }
    let outside = compile(&loose, Rank::First, &maps, servers.is_empty(), sink);
    sites.extend(outside.filter(|site| !site.is_empty()));
    ruleset::emit_sites(sites, place, sink);
}

/// In a fragment, a map of paths that nothing reads is taken to be meant for redirects. `None` if
/// carom can tell none of the server's names.
fn compile(
    server: &[&Directive],
    rank: Rank,
    maps: &[Map<'_>],
    is_fragment: bool,
    sink: &mut Sink<'_>,
) -> Option<Ruleset> {
    let mut ruleset = Ruleset::new(PathForm::Clean);
    ruleset.domains = names(server, rank, sink)?;
    ruleset.scheme = listening::scheme(server);
    server.iter().for_each(|directive| directive.walk(&mut |it| pass_over(it, server, sink)));

    let mut wanted = HashSet::new();
    server.iter().for_each(|it| note_wanted(it, &mut wanted));
    let is_unread =
        |map: &&Map<'_>| is_fragment && map.is_of_paths() && !wanted.contains(&map.name);
    let unread: Vec<_> = maps.iter().filter(is_unread).collect();
    wanted.extend(unread.iter().map(|map| map.name.clone()));
    let needed = needed_maps(server, maps, &mut wanted);
    let first_name =
        server.iter().find(|it| it.name() == "server_name").and_then(|it| it.words.get(1));
    let variables = Variables {
        defined: defined(server, maps),
        server_name: first_name
            .filter(|name| *name != "_")
            .map(|name| name.trim_start_matches('.').into())
            .unwrap_or_default(),
    };
    for (stage, map) in (stage::MAPS..).zip(&needed) {
        refuse_late_reading(map, server, sink);
        map.add(stage, &variables, &mut ruleset, sink);
    }
    for map in unread {
        let value = variable(variables::own(&map.name));
        let steps =
            vec![Step::Redirect(sink.options.status.map_or(301, |it| it.code()), value.clone())];
        let rule = Rule::new(&map.directive.place, "Redirects by the map", stage::SERVER, steps);
        ruleset.push(rule.only_if(vec![Test::matches(value, "[/:]")]).helper());
    }
    for directive in server.iter().filter(|it| statements::is_statement(it)) {
        match server_rule(directive, &Statements::new(&variables, &wanted, directive, false)) {
            Ok(rule) if rule.steps.is_empty() => {}
            rule => {
                let expression = directive.words.get(1).filter(|_| directive.name() == "rewrite");
                ruleset.take(&directive.place, expression.map_or("", String::as_str), rule, sink);
            }
        }
    }
    if server.iter().any(|it| it.name() == "location" && statements::can_change_answer(it)) {
        Locations::new(server, &variables, &wanted, sink).add(&mut ruleset, sink);
    }
    Some(ruleset)
}

/// A rule that tests the path has that test as its expression, and so is found by its text.
fn server_rule(directive: &Directive, statements: &Statements<'_>) -> Result<Rule, Refusal> {
    let rule = |steps| Rule::new(&directive.place, &directive.title(), stage::SERVER, steps);
    if directive.name() == "rewrite" {
        let (regex, steps) = statements.rewrite(directive)?;
        return Ok(rule(steps).on(&regex, statements.groups(&regex)));
    }
    let steps = statements.steps(directive)?;
    Ok(match statements::condition_words(directive).as_deref() {
        Ok(["$uri", operator @ ("~" | "~*"), pattern])
            if directive.name() == "if" && !steps.is_empty() =>
        {
            rule(steps)
                .on_expression(Regex::new(pattern, *operator == "~*", Unit::Byte)?.expression())
        }
        _ => rule(steps),
    })
}

/// The variables on which an answer can depend directly.
fn note_wanted(directive: &Directive, wanted: &mut HashSet<String>) {
    match directive.name() {
        "rewrite" | "return" => variables::used_in(directive, wanted),
        "set" if directive.words.get(1).is_some_and(|name| name == "$args") => {
            variables::used_in(directive, wanted)
        }
        "if" if statements::can_change_answer(directive) => variables::used_in(directive, wanted),
        "location" => directive.children.iter().for_each(|child| note_wanted(child, wanted)),
        _ => {}
    }
}

/// Adds to `wanted` what those variables are made from, and gives the maps among them, each after
/// those that it reads.
fn needed_maps<'a, 'b>(
    server: &[&Directive],
    maps: &'a [Map<'b>],
    wanted: &mut HashSet<String>,
) -> Vec<&'a Map<'b>> {
    const ROUNDS_MAX: usize = 32;
    let inputs: Vec<_> = maps.iter().map(Map::inputs).collect();
    for _ in 0..ROUNDS_MAX {
        let before = wanted.clone();
        let sets_wanted = |it: &Directive| assigned(it).is_some_and(|name| before.contains(&name));
        for directive in server {
            directive.walk(&mut |it| {
                if sets_wanted(it) || (it.name() == "if" && it.children.iter().any(sets_wanted)) {
                    variables::used_in(it, wanted);
                }
            });
        }
        for (_, inputs) in maps.iter().zip(&inputs).filter(|(map, _)| before.contains(&map.name)) {
            wanted.extend(inputs.iter().cloned());
        }
        if wanted.len() == before.len() {
            break;
        }
    }
    let mut waiting: Vec<_> =
        (0..maps.len()).filter(|&at| wanted.contains(&maps[at].name)).collect();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_ready =
            |&at: &usize| !waiting.iter().any(|&other| inputs[at].contains(&maps[other].name));
        // None is ready where maps read one another in a circle.
        let next = waiting.iter().position(is_ready).unwrap_or(0);
        ordered.push(&maps[waiting.remove(next)]);
    }
    ordered
}

/// nginx looks into a map when its variable is first read, and carom at the start of a request.
fn refuse_late_reading(map: &Map<'_>, server: &[&Directive], sink: &mut Sink<'_>) {
    let inputs = map.inputs();
    let reads_request =
        ["uri", "document_uri", "args", "query_string"].iter().any(|it| inputs.contains(*it));
    let mut has_changed = false;
    for directive in server {
        let mut used = HashSet::new();
        variables::used_in(directive, &mut used);
        directive.walk(&mut |it| {
            let is_internal = it.name() == "rewrite"
                && !it.words.iter().any(|word| {
                    ["permanent", "redirect", "break"].contains(&&**word) || word.contains("://")
                });
            let sets_input = assigned(it).is_some_and(|name| inputs.contains(&name));
            has_changed |= (is_internal && reads_request) || sets_input;
        });
        if used.contains(&map.name) && (has_changed || directive.name() != "location") {
            if has_changed {
                sink.refuse(
                    &map.directive.place,
                    unfit("the map is read after a rewrite or a set has changed what it looks up"),
                );
            }
            return;
        }
    }
}

/// The variable that it sets, in lower case, if it is a `set`.
fn assigned(directive: &Directive) -> Option<String> {
    let name = directive.words.get(1).filter(|_| directive.name() == "set")?;
    Some(name.trim_start_matches('$').to_ascii_lowercase())
}

/// The variables that a map, a `set` or a named group gives a value.
fn defined(server: &[&Directive], maps: &[Map<'_>]) -> HashSet<String> {
    let mut names: HashSet<_> = maps.iter().map(|map| map.name.clone()).collect();
    for directive in server.iter().copied().chain(maps.iter().map(|map| map.directive)) {
        directive.walk(&mut |it| {
            names.extend(assigned(it));
            let groups = it
                .words
                .iter()
                .filter(|_| it.name() != "server_name")
                .flat_map(|word| word.split("(?").skip(1));
            let named = groups.filter_map(|rest| {
                rest.trim_start_matches('P').strip_prefix(['<', '\''])?.split(['>', '\'']).next()
            });
            names.extend(named.map(str::to_ascii_lowercase));
        });
    }
    names
}

/// An empty name stands for every host.
fn names(server: &[&Directive], rank: Rank, sink: &mut Sink<'_>) -> Option<Vec<String>> {
    let mut names = Vec::from_iter((rank == Rank::Default).then(String::new));
    let mut is_nameless = server.iter().all(|it| it.name() != "server_name");
    for directive in server.iter().filter(|it| it.name() == "server_name") {
        for name in directive.arguments() {
            let found = match name {
                "localhost" if directive.words.len() == 2 && rank != Rank::Later => {
                    Ok(vec![String::new()])
                }
                "_" | "" => {
                    is_nameless = true;
                    continue;
                }
                _ if name.starts_with('~') || name.ends_with(".*") => {
                    Err(unfit(format!("the server name {name} is a pattern"))
                        .help("list the names, or write *.example.org"))
                }
                _ if names.len() >= NAMES_MAX => {
                    Err(Refusal::new(format!("a server has over {NAMES_MAX} names")))
                }
                _ if name.starts_with('.') => {
                    source::domain(&name[1..]).map(|name| vec![format!("*.{name}"), name])
                }
                _ => source::domain_or_wildcard(name).map(|name| vec![name]),
            };
            match found {
                Ok(found) => names.extend(found),
                Err(refusal) if server.iter().any(|it| statements::can_change_answer(it)) => {
                    sink.refuse(&directive.place, refusal)
                }
                Err(_) => {}
            }
        }
    }
    if is_nameless && rank == Rank::First {
        names.push(String::new());
    }
    let answering = server.iter().find(|it| statements::can_change_answer(it));
    if let Some(first) = answering.filter(|_| is_nameless && names.is_empty()) {
        sink.refuse(&first.place, ruleset::unreached_site());
    }
    (!names.is_empty()).then_some(names)
}

/// Reports a directive that is not followed, by how much it can change an answer.
fn pass_over(directive: &Directive, server: &[&Directive], sink: &mut Sink<'_>) {
    let name = directive.name();
    let last = directive.words.last().map_or("", String::as_str);
    let leads_to_redirect = || {
        last.contains("://")
            || (last.starts_with(['@', '/'])
                && server.iter().any(|it| is_redirecting_location(it, last)))
    };
    let refusal = match name {
        "location" | "server_name" | "listen" => return,
        "if" if tests_for_missing_file(directive) && statements::can_change_answer(directive) => {
            Refusal::warning("the block tests for a file, and is followed as if there were none")
        }
        _ if statements::is_statement(directive) => return,
        "try_files" if leads_to_redirect() => unfit("its redirect depends on which files there are"),
        "error_page" if leads_to_redirect() || directive.words.iter().any(|word| word.starts_with("=30")) => {
            unfit("error_page makes a redirect of another answer")
                .help("for unknown paths, pass --unknown-url to `carom domains set` or `carom snapshot build`")
        }
        "merge_slashes" if last == "off" => Refusal::warning("merge_slashes is not followed: two slashes in a path count as one"),
        _ if name.contains("_by_lua") || name.starts_with("js_") || name == "perl" => {
            Refusal::warning(format!("{name} is not followed, and may have changed some answers"))
        }
        _ if name.starts_with(['/', '~']) || name.contains('/') => {
            Refusal::new("this looks like an entry of a map, and stands in none").help("put it in a `map $uri $new { ... }`")
        }
        _ => return sink.note_unread_directive(name),
    };
    sink.refuse(&directive.place, refusal);
}

fn tests_for_missing_file(block: &Directive) -> bool {
    let words = statements::condition_words(block).unwrap_or_default();
    words.first().is_some_and(|operator| operator.starts_with("!-"))
}

/// Whether it is a location that takes `target`, a path or a `@name`, and seems to redirect.
fn is_redirecting_location(directive: &Directive, target: &str) -> bool {
    let takes_it = match &directive.words[..] {
        [_, equals, path] => equals == "=" && path == target,
        [_, path] => {
            path == target || (path.len() > 1 && path.starts_with('/') && target.starts_with(path))
        }
        _ => false,
    };
    if directive.name() != "location" || !takes_it {
        return false;
    }
    let mut redirects = false;
    directive.walk(&mut |inner| {
        redirects |= inner.words.iter().any(|word| {
            word.starts_with("30")
                || ["permanent", "redirect"].contains(&&**word)
                || (inner.name() == "rewrite" && word.contains("://"))
        })
    });
    redirects
}
