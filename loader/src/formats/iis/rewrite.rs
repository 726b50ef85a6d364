//! The `<rule>` elements of URL Rewrite, and the maps that they look into.

use super::{stage, xml::Element};
use crate::{
    formats::words::until_closing_brace,
    perl::{self, Regex, Unit},
    ruleset::{Rule, Ruleset, unfit},
    sink::Sink,
    template::{literal, variable, with_query},
};
use carom_link::{
    Refusal,
    script::{Groups, Step, Test},
};
use std::collections::HashSet;

const LOOKUPS_MAX: usize = 20;
const NESTING_MAX: usize = 8;

/// A map, and the template of the key that some rule looks up in it.
type Lookup<'a> = (&'a Element, String);

struct Compiler<'a> {
    maps: &'a [&'a Element],
    lookups: Vec<Lookup<'a>>,
    /// Those that some rule names, even one that is refused.
    named_maps: HashSet<String>,
    /// What the rule at hand uses of its own pattern, and of its conditions.
    rule_groups: Groups,
    condition_groups: Groups,
    /// An earlier rule can have changed the path and the query that the rule at hand sees.
    is_after_rewrite: bool,
}

pub fn add<'a>(
    rules: &[&Element],
    maps: &'a [&'a Element],
    ruleset: &mut Ruleset,
    sink: &mut Sink<'_>,
) {
    let mut compiler = Compiler {
        maps,
        lookups: Vec::new(),
        named_maps: HashSet::new(),
        rule_groups: Groups::new(),
        condition_groups: Groups::new(),
        is_after_rewrite: false,
    };
    let last_answer = rules.iter().rposition(|it| {
        it.all("action").any(|it| !it.says("type", "Rewrite") && !it.says("type", "None"))
    });
    for (at, element) in rules.iter().enumerate() {
        let url = element.all("match").next().and_then(|it| it.get("url")).unwrap_or_default();
        let rough = url.strip_prefix('^').map(|rest| format!("^/{rest}")).unwrap_or_default();
        let may_answer = last_answer.is_some_and(|last| last >= at);
        // After the last answer, it no longer matters what a map is asked.
        compiler.is_after_rewrite &= may_answer;
        let rule = compiler.rule(element, may_answer);
        if rule.is_ok() && may_answer && tests_for_file(element) {
            let cause = "the rule tests for a file, and is followed as if there were none";
            sink.refuse(&element.place, Refusal::warning(cause));
        }
        ruleset.take(&element.place, &rough, rule, sink);
        compiler.is_after_rewrite |= element.all("action").any(|it| it.says("type", "Rewrite"))
            && !element.says("stopProcessing", "true");
    }
    for (number, (map, key)) in (0..).zip(&compiler.lookups) {
        add_map(map, key, number, ruleset);
    }
    let is_unused = |map: &&&Element| {
        !compiler.named_maps.contains(&map.get("name").unwrap_or_default().to_ascii_lowercase())
    };
    for map in maps.iter().filter(is_unused) {
        sink.refuse(
            &map.place,
            Refusal::warning("the map is left out: no rule in this file looks into it"),
        );
    }
}

fn tests_for_file(rule: &Element) -> bool {
    rule.all("conditions").flat_map(|conditions| conditions.all("add")).any(is_about_files)
}

fn is_about_files(condition: &Element) -> bool {
    condition.get("matchType").is_some_and(|kind| !kind.eq_ignore_ascii_case("pattern"))
}

/// An expression for a map's key. A request cannot carry a space, and seldom has more than ASCII.
fn plain_or_encoded(text: &str) -> String {
    let spellings = |char: char| {
        let plain = perl::escape(&char.to_string());
        if char.is_ascii_graphic() {
            return plain;
        }
        format!("(?:{plain}|(?i:{}))", perl::percent_encoded(char))
    };
    text.chars().map(spellings).collect()
}

/// Each entry is a rule that sets the variable `map.N`.
fn add_map(map: &Element, key: &str, number: u32, ruleset: &mut Ruleset) {
    let stage = stage::MAPS + number;
    let case = if map.says("ignoreCase", "false") { "" } else { "(?i)" };
    let set = |value: &str| Step::set(&format!("map.{number}"), literal(value));
    for entry in map.all("add") {
        let [text, value] = ["key", "value"].map(|name| entry.get(name).unwrap_or_default());
        let steps = vec![Step::Claim, set(value), Step::Goto(stage + 1)];
        let path = if key.starts_with("${sent_path") || key == "${path}" {
            text.split(['?', '%']).next().unwrap_or_default()
        } else {
            ""
        };
        let rule = Rule::new(&entry.place, &format!("{text} → {value}"), stage, steps);
        let test = Test::matches(key, format!("{case}^{}$", plain_or_encoded(text)));
        ruleset
            .push(rule.only_if(vec![test]).on_expression(format!("(?i)^{}", perl::escape(path))));
    }
    if let Some(value) = map.get("defaultValue").filter(|value| !value.is_empty()) {
        ruleset.push(Rule::new(&map.place, "defaultValue", stage, vec![set(value)]));
    }
}

impl Compiler<'_> {
    /// With `may_answer`, this rule or a later one redirects or refuses.
    fn rule(&mut self, element: &Element, may_answer: bool) -> Result<Rule, Refusal> {
        self.rule_groups.clear();
        self.condition_groups.clear();
        let matching =
            element.all("match").next().ok_or_else(|| Refusal::new("the rule has no <match>"))?;
        let syntax = element.get("patternSyntax").unwrap_or_default().to_ascii_lowercase();
        if may_answer && element.all("serverVariables").any(|it| it.all("set").next().is_some()) {
            return Err(unfit("it sets server variables, which a later rule may read"));
        }
        let action = element.all("action").next();
        let mut steps = self.action(action, element.says("stopProcessing", "true"))?;
        if let Some(conditions) = element.all("conditions").next() {
            let is_front_controller = action.is_some_and(|it| it.says("type", "Rewrite"));
            steps = vec![Step::when(
                self.conditions(conditions, &syntax, is_front_controller || !may_answer)?,
                steps,
            )];
        }
        let regex = pattern(matching, "url", &syntax)?;
        let rule =
            Rule::new(&element.place, element.get("name").unwrap_or_default(), stage::RULES, steps);
        let groups = std::mem::take(&mut self.rule_groups);
        let is_negated = matching.says("negate", "true");
        if let Some(whole) = regex.behind("/").filter(|_| !is_negated && !groups.contains_key("r0"))
        {
            return Ok(rule.on(&whole, groups));
        }
        let test = regex.test("${subject}", groups);
        let rule = rule.only_if(vec![if is_negated { test.negated() } else { test }]);
        Ok(Rule { groups: [("subject".into(), 1)].into(), ..rule.on_expression("^/(.*)") })
    }

    fn action(&mut self, action: Option<&Element>, stops: bool) -> Result<Vec<Step>, Refusal> {
        let stop = Vec::from_iter(stops.then_some(Step::Goto(stage::HTTP_REDIRECTS)));
        let Some(action) = action else { return Ok(stop) };
        let kind = action.get("type").unwrap_or("none").to_ascii_lowercase();
        let written = action.get("url").unwrap_or_default();
        let url = self.template(written, 0)?;
        let url = if written.starts_with(['/', '{']) || written.contains("://") {
            url
        } else {
            format!("/{url}")
        };
        let keeps_query = !action.says("appendQueryString", "false");
        match &*kind {
            "none" => Ok(stop),
            "redirect" => Ok(redirect(redirect_code(action)?, &url, keeps_query)),
            "rewrite" if written.contains("://") => {
                Err(unfit("it fetches a page from another server"))
            }
            "rewrite" => {
                let (path, query) = url.split_once('?').unwrap_or((&url, ""));
                let query = match (query, keeps_query) {
                    ("", true) => "${query}".into(),
                    (own, true) => format!("{own}${{query|after_ampersand}}"),
                    (own, false) => own.into(),
                };
                let steps = [
                    Step::set("new_path", format!("/{}", path.trim_start_matches('/'))),
                    Step::set("query", query),
                    Step::set("path", "${new_path|clean}"),
                ];
                Ok([steps.to_vec(), stop].concat())
            }
            "customresponse" => match action.get("statusCode").and_then(|code| code.parse().ok()) {
                Some(200..300) => Ok(vec![Step::Pass]),
                Some(code) => Ok(vec![Step::Answer(code)]),
                None => Err(Refusal::new("the statusCode is missing")),
            },
            _ => Err(unfit(format!("it does not know the action {kind}"))),
        }
    }

    /// With `allows_files`, a test for a file is followed as if there were none.
    fn conditions(
        &mut self,
        conditions: &Element,
        syntax: &str,
        allows_files: bool,
    ) -> Result<Test, Refusal> {
        let entries: Vec<_> = conditions.all("add").collect();
        let inputs = entries.iter().map(|entry| match is_about_files(entry) {
            true if allows_files => Ok(None),
            true => Err(unfit("its answer depends on which files there are")),
            false => self.template(entry.get("input").unwrap_or_default(), 0).map(Some),
        });
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let tracks_all = conditions.says("trackAllCaptures", "true");
        let mut earlier_groups = 0;
        let mut tests = Vec::new();
        for (entry, input) in entries.into_iter().zip(inputs) {
            let is_negated = entry.says("negate", "true");
            let test = match input {
                None => Test::Any(Vec::new()),
                Some(input) => {
                    let regex = pattern(entry, "pattern", syntax)?;
                    let mut groups =
                        if is_negated { Groups::new() } else { self.condition_groups.clone() };
                    if tracks_all {
                        let own = earlier_groups + 1..=earlier_groups + regex.group_count;
                        groups.retain(|_, number| {
                            own.contains(number) || (*number == 0 && tests.is_empty())
                        });
                        groups
                            .values_mut()
                            .for_each(|number| *number -= earlier_groups.min(*number));
                        earlier_groups += regex.group_count;
                    }
                    regex.test(&input, groups)
                }
            };
            tests.push(if is_negated { test.negated() } else { test });
        }
        Ok(if conditions.says("logicalGrouping", "MatchAny") && !tests.is_empty() {
            Test::any(tests)
        } else {
            Test::all(tests)
        })
    }

    fn template(&mut self, text: &str, depth: usize) -> Result<String, Refusal> {
        let mut template = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('{') {
            let inner = until_closing_brace(after)
                .filter(|_| depth < NESTING_MAX)
                .ok_or_else(|| Refusal::new("a { is not closed"))?;
            template += &literal(before);
            template += &self.value(inner, depth)?;
            rest = &after[inner.len() + 1..];
        }
        Ok(template + &literal(rest))
    }

    fn value(&mut self, written: &str, depth: usize) -> Result<String, Refusal> {
        let Some((function, argument)) = written.split_once(':') else {
            return server_variable(written);
        };
        let function = function.to_ascii_lowercase();
        if let ("r" | "c", Ok(number)) = (&*function, argument.parse()) {
            let groups =
                if function == "r" { &mut self.rule_groups } else { &mut self.condition_groups };
            groups.insert(format!("{function}{number}"), number);
            return Ok(variable(format!("{function}{number}")));
        }
        let inner = self.template(argument, depth + 1)?;
        let filter = [("tolower", "lower"), ("urlencode", "component"), ("urldecode", "decode")]
            .into_iter()
            .find(|(name, _)| *name == function);
        if let Some((_, filter)) = filter {
            let is_all_variables =
                inner.split('}').all(|piece| piece.is_empty() || piece.starts_with("${"));
            return is_all_variables
                .then(|| inner.replace('}', &format!("|{filter}}}")))
                .ok_or_else(|| unfit(format!("{function} has more than variables in it")));
        }
        self.look_up(function, inner)
    }

    /// The variable that will hold what the map `name` has for the template `key`.
    fn look_up(&mut self, name: String, key: String) -> Result<String, Refusal> {
        let map = self.maps.iter().find(|map| map.says("name", &name));
        let map = *map.ok_or_else(|| unfit(format!("the file has no rewriteMap {name}")))?;
        self.named_maps.insert(name);
        // The maps are looked into ahead of all rules.

        if key.contains("${r")
            || key.contains("${c")
            || key.contains("${map")
            || self.lookups.len() >= LOOKUPS_MAX
        {
            return Err(unfit(
                "it looks up only a request's own variables in a map, such as {REQUEST_URI}",
            ));
        }
        if self.is_after_rewrite && (key.contains("${path") || key.contains("${query")) {
            return Err(unfit("the map is read after a rewrite has changed what it looks up"));
        }
        let known = self
            .lookups
            .iter()
            .position(|(other, others_key)| std::ptr::eq(*other, map) && *others_key == key);
        let number = known.unwrap_or_else(|| {
            self.lookups.push((map, key));
            self.lookups.len() - 1
        });
        Ok(variable(format!("map.{number}")))
    }
}

fn redirect_code(action: &Element) -> Result<u16, Refusal> {
    match &*action.get("redirectType").unwrap_or("permanent").to_ascii_lowercase() {
        "permanent" => Ok(301),
        "found" => Ok(302),
        "seeother" => Ok(303),
        "temporary" => Ok(307),
        other => other.parse().map_err(|_| Refusal::new(format!("{other} is no redirectType"))),
    }
}

/// `url` is a template.
fn redirect(code: u16, url: &str, keeps_query: bool) -> Vec<Step> {
    if !url.starts_with("${") {
        return redirect_to(code, url, keeps_query);
    }
    // What is neither a URL nor a path from the root starts at the site's root.
    vec![Step::either(
        Test::matches(url, "^(?:/|[a-zA-Z]+://)"),
        redirect_to(code, url, keeps_query),
        redirect_to(code, &format!("/{url}"), keeps_query),
    )]
}

fn redirect_to(code: u16, url: &str, keeps_query: bool) -> Vec<Step> {
    let to = |location| vec![Step::Redirect(code, location)];
    if !keeps_query {
        return to(url.into());
    }
    if url.contains(['?', '#']) || !url.contains("${") {
        return to(with_query(url));
    }
    // A variable can bring a query of its own.
    vec![Step::either(
        Test::matches(url, r"\?"),
        to(format!("{url}${{query|after_ampersand}}")),
        to(with_query(url)),
    )]
}

fn server_variable(written: &str) -> Result<String, Refusal> {
    let name = written.to_ascii_lowercase();
    Ok(match &*name {
        "http_host" | "server_name" => "${host}".into(),
        "https" => "${https}".into(),
        "server_port" => "${port}".into(),
        "cache_url" => {
            "${scheme}://${host}:${port}${sent_path}${sent_query|after_question_mark}".into()
        }
        "query_string" => "${query}".into(),
        "request_method" => "${method}".into(),
        "remote_addr" => "${address}".into(),
        "url" | "path_info" | "script_name" => "${path}".into(),
        "request_uri" | "unencoded_url" | "http_url" => {
            "${sent_path}${sent_query|after_question_mark}".into()
        }
        _ if name.starts_with("http_") && !name.contains(['|', '}']) => {
            variable(format!("header.{}", name[5..].replace('_', "-")))
        }
        _ => return Err(unfit(format!("it does not know the variable {{{written}}}"))),
    })
}

fn pattern(element: &Element, attribute: &str, syntax: &str) -> Result<Regex, Refusal> {
    let text = element
        .get(attribute)
        .ok_or_else(|| Refusal::new(format!("the {attribute} is missing")))?;
    let expression = match syntax {
        "wildcard" => {
            format!("^{}$", perl::escape(text).replace(r"\*", "(.*)").replace(r"\?", "."))
        }
        "exactmatch" => format!("^{}$", perl::escape(text)),
        _ => text.into(),
    };
    Regex::new(&expression, !element.says("ignoreCase", "false"), Unit::Character)
}
