//! All of one site's directives as a ruleset, in the order in which Apache's modules run.

use super::{
    alias::Redirect,
    context::{List, Site, stage, within},
    environment::{self, Wanted},
    rewrite::{self, Parsed, Position},
    scope::{Scope, Server},
};
use crate::{
    perl,
    place::Place,
    ruleset::{Rule, Ruleset, unfit},
    sink::Sink,
};
use carom_link::{
    Refusal, Status,
    script::{PathForm, Step, Test},
};
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound::{Excluded, Unbounded},
};

const STAGES_PER_LIST: u32 = 1000;
const DEPTH_MAX: u32 = 999;
/// Apache answers 500 at its `LimitInternalRecursion`.
const INTERNAL_REDIRECTS_MAX: usize = 10;
/// Folders can hand their rules down, and so multiply them.
const INHERITED_RULES_MAX: usize = 100_000;

fn depth(folder: &str) -> u32 {
    (folder.matches('/').count() as u32).min(DEPTH_MAX)
}

/// From the nearest to the root.
fn folders_above(folder: &str) -> impl Iterator<Item = &str> {
    folder.rmatch_indices('/').skip(1).map(|(at, _)| &folder[..=at])
}

/// As far as an expression has room for them. Those with rules of their own do not count.
fn subfolders(server: &Server, folder: &str) -> String {
    const BYTES_MAX: usize = 1000;
    let has_own_rules =
        |it: &str| server.directories.get(it).is_some_and(|scope| scope.mentions_rewriting);
    let mut ways = BTreeSet::new();
    let below = server.directories.range::<str, _>((Excluded(folder), Unbounded));
    for (deepest, _) in below.take_while(|(path, _)| path.starts_with(folder)) {
        let mut chain: Vec<_> = [&**deepest]
            .into_iter()
            .chain(folders_above(deepest))
            .take_while(|it| *it != folder)
            .collect();
        chain.reverse();
        ways.extend(
            chain
                .into_iter()
                .take_while(|it| !has_own_rules(it))
                .map(|it| perl::escape(&it[folder.len()..])),
        );
    }
    let mut bytes = 0;
    let fits = |way: &String| {
        bytes += way.len() + 1;
        bytes <= BYTES_MAX
    };
    let longest_first: Vec<_> = ways.into_iter().rev().take_while(fits).collect();
    if longest_first.is_empty() {
        String::new()
    } else {
        format!("(?:{})?", longest_first.join("|"))
    }
}

pub fn compile(server: &Server, sink: &mut Sink<'_>) -> Ruleset {
    let rewriting = rewriting_folders(server, sink);
    let parsed = |scope: &Scope| Vec::from_iter(scope.rewrites.iter().flat_map(Parsed::new));
    let is_open = |it: &Parsed| it.is_open(&server.names);
    let in_folders: Vec<_> = server.directories.values().flat_map(parsed).collect();
    let in_server = parsed(&server.own);
    let all = || in_server.iter().chain(&in_folders);
    let site = Site {
        server,
        wanted: Wanted::of(server),
        is_stateful: all().any(is_open),
        has_end: all().any(|it| it.flags.is_end && (is_open(it) || !it.answers())),
    };
    let mut ruleset = Ruleset::new(if server.allows_encoded_slashes {
        PathForm::Clean
    } else {
        PathForm::Strict
    });
    ruleset.domains.clone_from(&server.names);
    ruleset.scheme = server.scheme;
    let scopes = || [&server.own].into_iter().chain(server.directories.values());
    let Some(first) = scopes().find_map(|scope| scope.first.as_ref()) else { return ruleset };

    site.add_environment(&server.own, stage::ENVIRONMENT, "/", &mut ruleset, sink);
    List::new(&site, None, &server.own).add(&server.own, false, &mut ruleset, sink);
    add_redirects(&server.own, stage::REDIRECTS, "/", &mut ruleset, sink);
    for (folder, scope) in &server.directories {
        ruleset.restart_ranks();
        let stage = stage::FOLDER_ENVIRONMENT + depth(folder) * STAGES_PER_LIST;
        site.add_environment(scope, stage, folder, &mut ruleset, sink);
        if let Some(merged) = rewriting.get(&**folder) {
            let has_rules = |above| rewriting.get(above).is_some_and(|it| !it.rewrites.is_empty());
            let hides_others = folders_above(folder).any(has_rules);
            List::new(&site, Some(folder), merged).add(merged, hides_others, &mut ruleset, sink);
        }
        let stage = stage::FOLDER_REDIRECTS + (DEPTH_MAX - depth(folder)) * STAGES_PER_LIST;
        add_redirects(scope, stage, folder, &mut ruleset, sink);
    }
    add_slashes(server, &mut ruleset);
    ruleset.restart_ranks();
    if site.is_stateful {
        site.add_bookkeeping(
            &first.place,
            in_server.iter().any(is_open),
            in_folders.iter().any(is_open),
            &mut ruleset,
        );
    }
    ruleset
}

/// The folders that have directives of mod_rewrite, each with what it inherits.
fn rewriting_folders<'a>(server: &'a Server, sink: &mut Sink<'_>) -> BTreeMap<&'a str, Scope> {
    let mut merged = BTreeMap::<&str, Scope>::new();
    let outermost = Scope { is_engine_on: server.own.is_engine_on, ..Scope::default() };
    let mut inherited = 0;
    for (folder, scope) in server.directories.iter().filter(|(_, scope)| scope.mentions_rewriting) {
        let mut own = scope.clone();
        own.inherit_rewrites(
            folders_above(folder).find_map(|above| merged.get(above)).unwrap_or(&outermost),
        );
        inherited += own.rewrites.len() - scope.rewrites.len();
        if inherited > INHERITED_RULES_MAX {
            let cause = format!("folders may inherit {INHERITED_RULES_MAX} rules in all");
            sink.fail(std::io::Error::other(cause));
            break;
        }
        merged.insert(folder, own);
    }
    merged
}

fn add_redirects(
    scope: &Scope,
    stage: u32,
    folder: &str,
    ruleset: &mut Ruleset,
    sink: &mut Sink<'_>,
) {
    for directive in &scope.redirects {
        match Redirect::new(&directive.name, &directive.words()) {
            Ok(line) => ruleset.take(
                &directive.place,
                &line.expression(),
                line.rule(directive, stage, folder),
                sink,
            ),
            Err(refusal) => sink.refuse(&directive.place, refusal),
        }
    }
}

/// Adds the statuses that a rule can leave for the end of its list. A URL without the flag R
/// gets 302.
fn note_codes(rule: &Parsed, codes: &mut BTreeSet<u16>) -> Result<(), Refusal> {
    codes.insert(302);
    if let Some(code) = rule.flags.redirect_code() {
        if Status::from_code(code).is_none() {
            return Err(unfit("it redirects only with 301, 302, 303, 307 and 308"));
        }
        codes.insert(code);
    }
    Ok(())
}

/// mod_dir sends a request for a folder on to the same with a slash.
fn add_slashes(server: &Server, ruleset: &mut Ruleset) {
    let mut done = BTreeSet::new();
    for (deepest, scope) in &server.directories {
        let Some(first) = &scope.first else { continue };
        for folder in [&**deepest].into_iter().chain(folders_above(deepest)).filter(|it| *it != "/")
        {
            let scopes = [folder]
                .into_iter()
                .chain(folders_above(folder))
                .filter_map(|it| server.directories.get(it));
            let is_on =
                scopes.chain([&server.own]).find_map(|scope| scope.adds_slash).unwrap_or(true);
            if done.insert(folder) && is_on {
                let steps = vec![
                    Step::Claim,
                    Step::Redirect(301, "${path|apache}/${query|after_question_mark}".into()),
                ];
                let rule = Rule::new(
                    &first.place,
                    &format!("Adds the slash to the folder {folder}"),
                    stage::SLASH,
                    steps,
                );
                ruleset.restart_ranks();
                ruleset.push(
                    rule.on_expression(format!("^{}$", perl::escape(folder.trim_end_matches('/'))))
                        .helper(),
                );
            }
        }
    }
}

impl Site<'_> {
    fn add_environment(
        &self,
        scope: &Scope,
        stage: u32,
        folder: &str,
        ruleset: &mut Ruleset,
        sink: &mut Sink<'_>,
    ) {
        // A server's own lines run before the path is decoded.
        let is_early = stage == stage::ENVIRONMENT && self.server.directories.is_empty();
        let uri = if is_early { "sent_path|clean" } else { self.uri() };
        for directive in &scope.environment {
            match environment::steps(directive, uri, &self.wanted) {
                Ok(steps) if steps.is_empty() => sink.note_unread_directive("SetEnvIf"),
                Ok(steps) => ruleset.push(
                    Rule::new(&directive.place, &directive.text, stage, steps)
                        .on_expression(within(folder)),
                ),
                Err(refusal) => sink.refuse(&directive.place, refusal),
            }
        }
    }

    fn add_bookkeeping(
        &self,
        place: &Place,
        rewrites_in_server: bool,
        rewrites_in_folders: bool,
        ruleset: &mut Ruleset,
    ) {
        let start = vec![Step::set("uri", "${path}"), Step::set("first_query", "${query}")];
        ruleset.push(
            Rule::new(place, "Notes the request's own path and query", stage::START, start)
                .helper(),
        );
        if rewrites_in_server && !self.server.directories.is_empty() {
            let title = "Shows mod_alias the request's own path";
            ruleset.push(
                Rule::new(
                    place,
                    title,
                    stage::AFTER_FOLDER_REWRITES,
                    vec![Step::set("path", "${uri}")],
                )
                .helper(),
            );
        }
        if !rewrites_in_folders {
            return;
        }
        let mut steps = vec![
            Step::when(
                Test::equals("${laps}", ".".repeat(INTERNAL_REDIRECTS_MAX)),
                vec![Step::Pass],
            ),
            Step::set("laps", "${laps}."),
            // The new URL is parsed again, which drops a fragment.
            Step::when(Test::captures("${query}", "^([^#]*)#", &["query"]), Vec::new()),
            Step::when(
                Test::captures("${next}", "^([^#]*)#", &["next"]),
                vec![Step::set("query", "")],
            ),
        ];
        if !self.server.allows_encoded_slashes {
            steps.push(Step::when(Test::matches("${next}", "%2[fF]"), vec![Step::Pass]));
        }
        steps.extend([Step::set("path", "${next|decode|clean}"), Step::set("next", "")]);
        steps.extend(self.wanted.renaming());
        steps.push(Step::Goto(stage::START));
        let rule = Rule::new(
            place,
            "Starts again after an internal rewrite",
            stage::INTERNAL_REDIRECT,
            steps,
        );
        ruleset.push(rule.only_if(vec![Test::equals("${next}", "").negated()]).helper());
    }
}

impl<'a> List<'a> {
    /// Deeper folders come first, since only the deepest one's rules apply.
    fn new(site: &'a Site<'a>, folder: Option<&'a str>, scope: &'a Scope) -> Self {
        let first_stage = folder.map_or(stage::REWRITES, |folder| {
            stage::FOLDER_REWRITES + (DEPTH_MAX - depth(folder)) * STAGES_PER_LIST
        });
        Self {
            site,
            folder,
            base: scope.base.as_deref(),
            subfolders: folder.map(|it| subfolders(site.server, it)).unwrap_or_default(),
            first_stage,
            end_stage: first_stage + STAGES_PER_LIST - 1,
        }
    }

    /// With `hides_others`, a folder above has rules that must not apply here.
    fn add(&self, scope: &Scope, hides_others: bool, ruleset: &mut Ruleset, sink: &mut Sink<'_>) {
        let mut codes = BTreeSet::new();
        match scope.rewrites.first() {
            Some(_) if scope.is_engine_on == Some(true) => {
                self.add_rules(scope, &mut codes, ruleset, sink)
            }
            Some(first) => {
                let cause = "the RewriteRule lines here are left out: Apache ignores them without RewriteEngine On";
                sink.refuse(&first.rule.place, Refusal::warning(cause));
            }
            None => {}
        }
        let mut steps = if codes.is_empty() {
            Vec::new()
        } else {
            rewrite::conclusion(self, &Vec::from_iter(codes))
        };
        steps.extend(hides_others.then_some(Step::Goto(stage::AFTER_FOLDER_REWRITES)));
        let place = scope
            .first
            .as_ref()
            .map(|it| &it.place)
            .or(scope.rewrites.first().map(|it| &it.rule.place));
        if let Some(place) = place.filter(|_| !steps.is_empty()) {
            let rule = Rule::new(place, "Concludes the RewriteRule lines", self.end_stage, steps);
            ruleset.push(rule.on_expression(within(self.folder.unwrap_or("/"))).helper());
        }
    }

    /// `codes` gets the statuses that the rules can leave for the list's end, if they leave anything.
    fn add_rules(
        &self,
        scope: &Scope,
        codes: &mut BTreeSet<u16>,
        ruleset: &mut Ruleset,
        sink: &mut Sink<'_>,
    ) {
        let parsed: Vec<_> = scope.rewrites.iter().map(Parsed::new).collect();
        let flags = |at: usize| parsed[at].as_ref().ok().map(|it| &it.flags);
        // A skip goes to a stage, so each rule that is skipped to starts one.
        let skipped_to = |at: usize| {
            flags(at).filter(|it| it.skips > 0).map(|it| it.skips.saturating_add(at + 1))
        };
        let starts = Vec::from_iter(BTreeSet::from_iter((0..parsed.len()).filter_map(skipped_to)));
        let stage_of = |at: usize| {
            (self.first_stage + starts.partition_point(|&start| start <= at) as u32)
                .min(self.end_stage)
        };
        let last_answer = parsed.iter().rposition(|it| it.as_ref().is_ok_and(Parsed::answers));
        // Two variables do for any chain, since a rule asks only about the one before it.
        let chain =
            |at: usize| flags(at).filter(|it| it.is_chained).map(|_| format!("chain.{}", at % 2));
        for (at, (rewrite, rule)) in scope.rewrites.iter().zip(&parsed).enumerate() {
            let place = &rewrite.rule.place;
            let rule = match rule {
                Ok(_) if stage_of(at) == self.end_stage => {
                    Err(unfit("its list has too many rules with the flag S"))
                }
                other => other.as_ref().map_err(Refusal::clone),
            };
            let position = Position {
                stage: stage_of(at),
                jump: flags(at)
                    .filter(|it| it.starts_over)
                    .map(|_| self.first_stage)
                    .or(skipped_to(at).map(stage_of)),
                chained_by: at.checked_sub(1).and_then(chain),
                chains_by: chain(at),
                has_answers_after: last_answer.is_some_and(|last| last > at),
            };
            if let Some(name) = &position.chains_by {
                let reset = Rule::new(
                    place,
                    "Starts a link of a chain",
                    position.stage,
                    vec![Step::set(name, "")],
                );
                ruleset.push(reset.on_expression(within(self.folder.unwrap_or("/"))).helper());
            }
            let expression = rule.as_ref().map(|it| it.expression(self)).unwrap_or_default();
            let compiled = rule.and_then(|parsed| {
                let (rule, warning) = parsed.rule(rewrite, self, &position)?;
                if let Some(warning) = warning {
                    sink.refuse(place, warning);
                }
                if parsed.is_open(&self.site.server.names) {
                    note_codes(parsed, codes)?;
                }
                Ok(rule)
            });
            ruleset.take(place, &expression, compiled, sink);
        }
    }
}
