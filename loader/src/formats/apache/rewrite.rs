//! One `RewriteRule`, as a rule with a script.
//!
//! A rule that redirects and stops answers at once. Any other only leaves its result in variables, as
//! it does in Apache, and the end of its list decides what that means:
//!
//! - `target` is the new path or URL, and is empty until there is one.
//! - `status` is that of the redirect, and is empty for an internal rewrite.
//! - `unescaped` is set if the last substitution had the flag NE.
//! - `path` is what the next patterns see. `uri` keeps the request's own.

use super::{
    conditions::{self, Condition},
    context::{List, stage},
    expand::{Expander, Piece, template},
    flags::Flags,
    scope::Rewrite,
    variables,
};
use crate::{
    perl::{self, Regex, Unit},
    ruleset::{Rule, unfit},
    template::{literal, variable},
};
use carom_link::{
    Refusal,
    destination::split_scheme,
    script::{Groups, Step, Test},
};

/// A rule's three arguments.
pub struct Parsed {
    pattern: String,
    substitution: String,
    pub flags: Flags,
}

/// Where a rule stands in its list.
pub struct Position {
    pub stage: u32,
    /// The stage to go on with after `S` or `N`.
    pub jump: Option<u32>,
    /// The variable that is set if the rule before, which is chained to this one, has applied.
    pub chained_by: Option<String>,
    pub chains_by: Option<String>,
    pub has_answers_after: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Url,
    Rooted,
    Relative,
}

impl Parsed {
    pub fn new(rewrite: &Rewrite) -> Result<Self, Refusal> {
        match &rewrite.rule.rewrite_words()[..] {
            [pattern, substitution, rest @ ..] => Ok(Self {
                pattern: pattern.clone(),
                substitution: substitution.clone(),
                flags: Flags::new(rest.first())?,
            }),
            _ => Err(Refusal::new("a RewriteRule is a pattern, a substitution and flags")),
        }
    }

    fn substitutes(&self) -> bool {
        self.substitution != "-" && self.flags.refusal_code().is_none()
    }

    pub fn answers(&self) -> bool {
        self.flags.status.is_some() || split_scheme(&self.substitution).is_some()
    }

    /// Whether it leaves a result for later rules or for the end of its list.
    pub fn is_open(&self, own_names: &[String]) -> bool {
        let host = split_scheme(&self.substitution)
            .and_then(|(_, rest)| rest.strip_prefix("//")?.split('/').next());
        let is_elsewhere = host.is_some_and(|host| {
            !host.contains(['%', '$']) && !own_names.iter().any(|it| it.eq_ignore_ascii_case(host))
        });
        let redirects = self.flags.redirect_code().is_some() || is_elsewhere;
        self.substitutes() && !(redirects && (self.flags.is_last || self.flags.is_end))
    }

    /// Roughly what it matches.
    pub fn expression(&self, list: &List<'_>) -> String {
        match (list.folder, self.pattern.strip_prefix('^')) {
            (Some(folder), Some(rest)) => format!("^{}{rest}", perl::escape(folder)),
            (Some(_), None) => String::new(),
            (None, _) => self.pattern.clone(),
        }
    }

    /// The second part is a warning.
    pub fn rule(
        &self,
        rewrite: &Rewrite,
        list: &List<'_>,
        position: &Position,
    ) -> Result<(Rule, Option<Refusal>), Refusal> {
        let mut expander = Expander {
            maps: &list.site.server.maps,
            uri: list.site.uri(),
            is_in_directory: list.folder.is_some(),
            rule_groups: Groups::new(),
            condition_groups: Groups::new(),
        };
        let conditions = rewrite.conditions.iter().map(|it| Condition::new(it, &mut expander));
        let conditions = conditions.collect::<Result<Vec<_>, _>>()?;
        let warning = self.judge_file_tests(&conditions, position)?;
        let mut actions =
            Vec::from_iter(position.chains_by.as_ref().map(|name| Step::set(name, "1")));
        actions.extend(self.actions(list, position, &mut expander)?);

        let Expander { rule_groups, condition_groups, .. } = expander;
        let mut steps: Vec<_> = condition_groups.keys().map(|name| Step::set(name, "")).collect();
        steps.extend(Step::guarded(conditions::tests(&conditions, &condition_groups), actions));
        let mut guards = Vec::from_iter(
            position.chained_by.as_ref().map(|name| Test::equals(variable(name), "1")),
        );
        guards.extend(list.site.has_end.then(|| Test::equals("${ended}", "")));
        let mut rule = Rule::new(&rewrite.rule.place, &rewrite.rule.text, position.stage, steps);
        rule.only_rewrites = !self.answers();
        Ok((self.put_on_pattern(rule.only_if(guards), rule_groups, list.folder)?, warning))
    }

    /// Where there is no file, such a rule hands the request to a program, and that is no redirect.
    fn judge_file_tests(
        &self,
        conditions: &[Condition],
        position: &Position,
    ) -> Result<Option<Refusal>, Refusal> {
        let wants_file: Vec<_> = conditions.iter().filter_map(Condition::wants_file).collect();
        if wants_file.is_empty() {
            return Ok(None);
        }
        let shields_files = wants_file.contains(&true) && position.has_answers_after;
        if self.answers() || shields_files {
            return Err(unfit("its answer depends on which files there are")
                .help("remove the test for a file if the rule is right without it"));
        }
        Ok(Some(Refusal::warning(
            "the rule tests for a file, and is followed as if there were none",
        ).help("that is right for a rule which only hands pages to a program, as WordPress's does")))
    }

    fn put_on_pattern(
        &self,
        rule: Rule,
        groups: Groups,
        folder: Option<&str>,
    ) -> Result<Rule, Refusal> {
        let text = self.pattern.strip_prefix('!').unwrap_or(&self.pattern);
        let is_negated = text.len() < self.pattern.len();
        let regex = Regex::new(text, self.flags.ignores_case, Unit::Byte)?;
        let whole = match folder {
            _ if is_negated => None,
            Some(_) if groups.contains_key("0") => None,
            Some(folder) => regex.behind(folder),
            None => Some(regex.clone()),
        };
        if let Some(whole) = whole {
            return Ok(rule.on(&whole, groups));
        }
        let subject = if folder.is_some() { "${subject}" } else { "${path}" };
        let mut rule = if is_negated {
            let steps = groups.keys().map(|name| Step::set(name, "")).chain(rule.steps).collect();
            Rule { steps, ..rule }.only_if(vec![regex.test(subject, Groups::new()).negated()])
        } else {
            rule.only_if(vec![regex.test(subject, groups)])
        };
        if let Some(folder) = folder {
            rule.expression = format!("^{}(.*)", perl::escape(folder));
            rule.groups.insert("subject".into(), 1);
        }
        Ok(rule)
    }

    fn actions(
        &self,
        list: &List<'_>,
        position: &Position,
        expander: &mut Expander<'_>,
    ) -> Result<Vec<Step>, Refusal> {
        if let Some(code) = self.flags.refusal_code() {
            // With such a status, Apache serves a page.
            return Ok(vec![if code < 300 { Step::Pass } else { Step::Answer(code) }]);
        }
        let mut steps = Vec::new();
        let mut result = Vec::new();
        if self.substitutes() {
            let (path, query) = self.split(expander)?;
            steps.push(Step::Claim);
            steps.extend(self.refusal_of_encoded_mark(&path));
            steps.push(Step::set("location", template(&path)));
            result = self.result(&path, list)?;
            result.splice(..0, self.new_query(query.as_deref()));
        }
        for assignment in &self.flags.assignments {
            let (name, value) = assignment.split_once(':').unwrap_or((assignment, ""));
            let name = name.trim_start_matches('!');
            if list.site.wanted.has(name) {
                steps.push(Step::set(
                    &variables::name_of(name),
                    template(&expander.expand(value, "")?),
                ));
            }
        }
        steps.extend(result);
        if self.substitutes() && !self.is_open(&list.site.server.names) {
            return Ok(steps);
        }
        if self.flags.is_end {
            steps.push(Step::set("ended", "1"));
        }
        if self.flags.passes_through && self.substitutes() {
            steps.push(Step::set("passes_through", "1"));
        }
        if self.flags.stops() {
            steps.push(Step::Goto(list.end_stage));
        } else {
            steps.extend(position.jump.map(Step::Goto));
        }
        Ok(steps)
    }

    /// The substitution's path, and its query if it has one.
    fn split(
        &self,
        expander: &mut Expander<'_>,
    ) -> Result<(Vec<Piece>, Option<Vec<Piece>>), Refusal> {
        let flags = &self.flags;
        if let Some(path) = self.substitution.strip_suffix('?').filter(|_| !flags.appends_query) {
            return Ok((expander.expand(path, flags.group_filter)?, Some(Vec::new())));
        }
        let mut path = expander.expand(&self.substitution, flags.group_filter)?;
        let is_at_last = flags.splits_at_last_mark || self.substitution.ends_with('?');
        let marks = path.iter().enumerate().filter_map(|(at, piece)| {
            let Piece::Text(text) = piece else { return None };
            Some((at, if is_at_last { text.rfind('?') } else { text.find('?') }?))
        });
        let marks: Vec<_> = marks.collect();
        let mark = if is_at_last { marks.last() } else { marks.first() };
        let Some(&(at, offset)) = mark else { return Ok((path, None)) };
        let mut query = path.split_off(at + 1);
        if let Some(Piece::Text(text)) = path.last_mut() {
            query.insert(0, Piece::Text(text.split_off(offset)[1..].into()));
        }
        Ok((path, Some(query)))
    }

    /// Apache refuses a request whose `%3F` would start the query.
    fn refusal_of_encoded_mark(&self, path: &[Piece]) -> Option<Step> {
        let variables: Vec<_> =
            path.iter().filter(|it| matches!(it, Piece::Variable(_))).cloned().collect();
        let test = Test::matches(template(&variables), r"\?");
        let has_later_mark = self.flags.appends_query && self.substitution.ends_with('?');
        let is_checked =
            !variables.is_empty() && !self.flags.allows_encoded_mark && !has_later_mark;
        is_checked.then(|| Step::when(test, vec![Step::Answer(403)]))
    }

    fn new_query(&self, own: Option<&[Piece]>) -> Vec<Step> {
        let flags = &self.flags;
        let appends = flags.appends_query && !flags.discards_query;
        let mut steps =
            Vec::from_iter((flags.discards_query && own.is_none()).then(|| Step::set("query", "")));
        let with = |own: String| {
            let trim = Step::set("query", "${query|trim_ampersand}");
            if flags.appends_query && flags.discards_query {
                return vec![Step::set("query", own)];
            }
            if !flags.appends_query {
                return vec![Step::set("query", own), trim];
            }
            let append = Step::set("query", format!("{own}&${{query}}"));
            vec![Step::when(Test::equals(own, "").negated(), vec![append]), trim]
        };
        match own.map(template) {
            Some(own) if !own.contains("${") && !own.ends_with('&') && !appends => {
                steps.push(Step::set("query", own));
            }
            Some(own) => steps.extend(with(own)),
            None if flags.allows_encoded_mark => {
                let has_mark =
                    Test::captures("${location}", r"^([^?]*)\?(.*)", &["location", "own_query"]);
                steps.push(Step::when(has_mark, with("${own_query}".into())));
            }
            None => {}
        }
        steps
    }

    /// What becomes of `location`, by how it starts. A variable there is looked at when it is known.
    fn result(&self, path: &[Piece], list: &List<'_>) -> Result<Vec<Step>, Refusal> {
        let of_form = |form| self.result_of(form, list);
        match path.first() {
            Some(Piece::Text(text)) if split_scheme(text).is_some() => of_form(Form::Url),
            Some(Piece::Variable(name)) if name == "scheme" => of_form(Form::Url),
            Some(Piece::Text(text)) if text.starts_with('/') => of_form(Form::Rooted),
            Some(Piece::Text(text)) if !text.starts_with("http") || path.len() == 1 => {
                of_form(Form::Relative)
            }
            _ => {
                let relative = of_form(Form::Relative).unwrap_or_else(|_| vec![Step::Pass]);
                let is_url = Test::matches("${location}", "^[a-zA-Z]+://");
                let if_no_url = Step::either(
                    Test::matches("${location}", "^/"),
                    of_form(Form::Rooted)?,
                    relative,
                );
                Ok(vec![Step::either(is_url, of_form(Form::Url)?, vec![if_no_url])])
            }
        }
    }

    fn result_of(&self, form: Form, list: &List<'_>) -> Result<Vec<Step>, Refusal> {
        let code = self.flags.redirect_code();
        let target = match (form, list.folder, list.base) {
            (Form::Url | Form::Rooted, ..) => "${location}".to_owned(),
            (Form::Relative, None, _) => "/${location}".into(),
            (Form::Relative, Some(_), Some(base)) => literal(base) + "${location}",
            (Form::Relative, Some(folder), None) if code.is_none() => {
                literal(folder) + "${location}"
            }
            (Form::Relative, Some(_), None) => {
                return Err(unfit("without a RewriteBase, Apache puts its folder on disk in front of a relative redirect")
                    .help("start the substitution with /, or add a RewriteBase"));
            }
        };
        if !self.is_open(&list.site.server.names) {
            let mut steps =
                Vec::from_iter((form == Form::Relative).then(|| Step::set("location", target)));
            let is_unescaped = self.flags.is_unescaped;
            steps.extend(redirect(
                code.unwrap_or(302),
                "location",
                is_unescaped,
                list.site.first_query(),
            ));
            return Ok(steps);
        }
        let status = code.or((form == Form::Url).then_some(302)).map(|code| code.to_string());
        let seen = match form {
            Form::Rooted | Form::Relative if code.is_some() => "${scheme}://${host}${target}",
            Form::Relative if list.folder.is_some() => "${location}",
            _ => "${target}",
        };
        let mut steps = self.path_info_steps(list);
        steps.push(Step::set("target", target));
        steps.push(Step::set("status", status.unwrap_or_default()));
        steps.push(Step::set("unescaped", if self.flags.is_unescaped { "1" } else { "" }));
        if form == Form::Url && code.is_none() {
            steps.extend(self.own_host_step(list));
        }
        steps.push(match list.folder {
            Some(folder) => Step::set("path", format!("{}{seen}${{path_info}}", literal(folder))),
            None => Step::set("path", seen),
        });
        if let Some(folder) = list.folder {
            let is_file = form == Form::Relative;
            steps.push(Step::set(
                "new_file",
                if is_file { literal(folder) + "${location}" } else { String::new() },
            ));
        }
        Ok(steps)
    }

    /// Apache takes the first segment that is no folder for a file, and appends the rest to what each
    /// later pattern sees.
    fn path_info_steps(&self, list: &List<'_>) -> Vec<Step> {
        let Some(folder) = list.folder else { return Vec::new() };
        let split = Test::captures(
            "${uri}",
            format!("^({}{}[^/]*)(.*)", perl::escape(folder), list.subfolders),
            &["file", "path_info"],
        );
        let mut steps =
            vec![Step::when(Test::All(vec![Test::equals("${target}", ""), split]), Vec::new())];
        steps.extend(self.flags.discards_path_info.then(|| Step::set("path_info", "")));
        steps
    }

    /// Without the flag R, a URL on the server's own name is an internal rewrite.
    fn own_host_step(&self, list: &List<'_>) -> Option<Step> {
        let names =
            list.site.server.names.iter().filter(|name| !name.is_empty()).map(|name| literal(name));
        let is_by_request = ["://%{HTTP_HOST}", "://%{SERVER_NAME}"]
            .iter()
            .any(|it| self.substitution.contains(it));
        let names = names.filter(|name| self.substitution.to_ascii_lowercase().contains(name));
        let hosts: Vec<_> = names.chain(is_by_request.then(|| "${host}".into())).collect();
        let is_own = hosts
            .iter()
            .map(|host| Test::equals("${origin|lower}", format!("${{scheme}}://{host}")));
        let split = Test::captures("${target}", "^([a-zA-Z]+://[^/]*)/?(.*)", &["origin", "below"]);
        let test = Test::All(vec![split, Test::any(is_own.collect())]);
        (!hosts.is_empty()).then(|| {
            Step::when(test, vec![Step::set("target", "/${below}"), Step::set("status", "")])
        })
    }
}

/// Answers with the variable `target` and the query, escaped as Apache does. `first_query` is the one
/// that the list began with, which is not escaped again.
fn redirect(code: u16, target: &str, is_unescaped: bool, first_query: &str) -> Vec<Step> {
    let with = |target: String, filters: &str| {
        vec![Step::Redirect(code, format!("{target}${{query{filters}|after_question_mark}}"))]
    };
    if is_unescaped {
        let mut steps = vec![refusal_of_spaces()];
        steps.extend(with(variable(target), ""));
        return steps;
    }
    let escaped = || variable(format!("{target}|apache_url"));
    vec![Step::either(
        Test::equals("${query}", first_query),
        with(escaped(), ""),
        with(escaped(), "|apache"),
    )]
}

fn refusal_of_spaces() -> Step {
    Step::when(Test::matches("${query}", " "), vec![Step::Answer(403)])
}

/// What Apache does with the result of a list of rules, if there is one. `codes` are the statuses
/// that it can have.
pub fn conclusion(list: &List<'_>, codes: &[u16]) -> Vec<Step> {
    let mut steps = Vec::new();
    for &code in codes {
        let [escaped, unescaped] =
            [false, true].map(|it| redirect(code, "target", it, list.site.first_query()));
        let answer = Step::either(Test::equals("${unescaped}", ""), escaped, unescaped);
        steps.push(Step::when(Test::equals("${status}", code.to_string()), vec![answer]));
    }
    steps.push(refusal_of_spaces());
    if list.folder.is_some() {
        let is_new = Test::equals("${new_file}", "${file}").negated();
        steps.push(Step::when(is_new, vec![Step::set("next", "${target}")]));
        steps.push(Step::set("path", "${uri}"));
        steps.push(Step::set("target", ""));
    } else {
        steps.push(Step::set("path", "${target|clean}"));
        steps.push(Step::set("target", ""));
        steps.push(Step::set("first_query", "${query}"));
        // Only with the flag PT does mod_alias get to see the new path.
        let as_uri = vec![Step::set("uri", "${path}"), Step::set("passes_through", "")];
        steps.push(Step::either(
            Test::equals("${passes_through}", ""),
            vec![Step::Goto(stage::FOLDER_ENVIRONMENT)],
            as_uri,
        ));
    }
    vec![Step::when(Test::equals("${target}", "").negated(), steps)]
}
