//! Gathering the rules with scripts that one file has for one site, and making links of them.

pub mod glob;
pub mod path_to_regexp;

use crate::{
    example,
    perl::{self, Regex},
    place::Place,
    sink::Sink,
};
use carom_link::{
    Draft, Extras, Key, Link, Refusal, Script,
    expression::Scratch,
    script::{Groups, PathForm, Pattern, Scheme, Source, Step, Test},
};
use std::collections::HashMap;

/// The tag of a rule that stands for what the server does by itself, and for no line of the file.
const HELPER_TAG: &str = "helper";
const TITLE_CHARS_MAX: usize = 200;
/// Of so many rules that are left out, it is said which later rule takes their requests.
const LEFT_OUT_FOLLOWED_MAX: usize = 100;

#[derive(Clone, Default)]
pub struct Rule {
    pub place: Place,
    /// The directive as it was written.
    pub title: String,
    pub stage: u32,
    /// The steps run only for a path that this matches.
    pub expression: String,
    pub groups: Groups,
    pub steps: Vec<Step>,
    pub is_helper: bool,
    /// It only changes the path that other rules see.
    pub only_rewrites: bool,
}

impl Rule {
    /// One that runs for every path.
    pub fn new(place: &Place, title: &str, stage: u32, steps: Vec<Step>) -> Self {
        Self {
            place: place.clone(),
            title: title.into(),
            stage,
            expression: "^".into(),
            steps,
            ..Self::default()
        }
    }

    /// Has it run only where `regex` matches the path.
    pub fn on(self, regex: &Regex, groups: Groups) -> Self {
        let steps = Step::guarded(regex.lookaheads("${path}"), self.steps);
        Self { expression: regex.expression(), groups, steps, ..self }
    }

    pub fn on_expression(self, expression: impl Into<String>) -> Self {
        Self { expression: expression.into(), ..self }
    }

    pub fn only_if(self, conditions: Vec<Test>) -> Self {
        Self { steps: Step::guarded(conditions, self.steps), ..self }
    }

    pub fn helper(self) -> Self {
        Self { is_helper: true, ..self }
    }

    fn may_answer(&self) -> bool {
        let mut answers = false;
        Step::walk(&self.steps, &mut |step| {
            answers |= matches!(step, Step::Redirect(..) | Step::Answer(_) | Step::Claim);
        });
        answers && !self.is_helper && !self.only_rewrites
    }
}

#[derive(Default)]
pub struct Ruleset {
    /// Each gets a copy of the rules. Without any, they are for every host.
    pub domains: Vec<String>,
    pub scheme: Option<Scheme>,
    pub path: PathForm,
    /// Each with its rank.
    rules: Vec<(u32, Rule)>,
    next_rank: u32,
    left_out: Vec<LeftOut>,
}

struct LeftOut {
    place: Place,
    /// A path that it would have taken.
    path: Vec<u8>,
    /// How many rules stood before it.
    position: usize,
}

impl Ruleset {
    pub fn new(path: PathForm) -> Self {
        Self { path, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub fn push(&mut self, rule: Rule) {
        self.rules.push((self.next_rank, rule));
        self.next_rank += 1;
    }

    /// For rules that share no path with the earlier ones of their stage. A new line then moves the
    /// ranks of only its own file.
    pub fn restart_ranks(&mut self) {
        self.next_rank = 0;
    }

    /// Adds the rule, or reports why there is none. `expression` is roughly what it would match.
    pub fn take(
        &mut self,
        place: &Place,
        expression: &str,
        rule: Result<Rule, Refusal>,
        sink: &mut Sink<'_>,
    ) {
        match rule {
            Ok(rule) => self.push(rule),
            Err(refusal) => {
                sink.refuse(place, refusal);
                self.note_left_out(place, expression);
            }
        }
    }

    /// For a rule that would have come next.
    pub fn note_left_out(&mut self, place: &Place, expression: &str) {
        self.note_left_out_at(place, expression, self.rules.len());
    }

    fn note_left_out_at(&mut self, place: &Place, expression: &str, position: usize) {
        if self.left_out.len() < LEFT_OUT_FOLLOWED_MAX && expression.len() > 1 {
            let path = example::matching_path(expression, false)
                .unwrap_or_else(|| plain_start(expression).into());
            self.left_out.push(LeftOut { place: place.clone(), path, position });
        }
    }

    /// Whether some rule sends visitors to HTTPS on the host that they have asked.
    pub fn upgrades_to_https(&self) -> bool {
        let is_own = |url: &str| {
            let Some(rest) = url.strip_prefix("https://") else { return false };
            let host = rest.split(['/', ':', '?', '$']).next().unwrap_or_default();
            rest.starts_with("${host}")
                || self.domains.iter().any(|it| it.eq_ignore_ascii_case(host))
        };
        let mut upgrades = false;
        for (_, rule) in &self.rules {
            Step::walk(&rule.steps, &mut |step| {
                upgrades |=
                    matches!(step, Step::Redirect(_, url) | Step::Set(_, url) if is_own(url));
            });
        }
        upgrades
    }

    pub fn emit(mut self, sink: &mut Sink<'_>) {
        let mut domains = std::mem::take(&mut self.domains);
        if domains.is_empty() || sink.options.any_host {
            domains = vec![sink.options.domain.clone().unwrap_or_default()];
        }
        let name = sink.input.label.clone();
        let scheme = match self.scheme {
            None => "",
            Some(Scheme::Http) => " http",
            Some(Scheme::Https) => " https",
        };
        let mut repeats = HashMap::<String, u32>::new();
        let mut kept = Vec::new();
        for (rank, rule) in std::mem::take(&mut self.rules) {
            let repeat = repeats.entry(rule.expression.clone()).or_default();
            *repeat += 1;
            let number = if *repeat > 1 { format!(" {repeat}") } else { String::new() };
            let expression = format!("{}(?#{name}{scheme}{number})", rule.expression);
            let emitted = self
                .draft(&name, rank, &rule, sink)
                .and_then(|draft| emit_on_each(&domains, &expression, &draft, &rule.place, sink));
            let may_answer = emitted.is_ok() && rule.may_answer();
            if let Err(refusal) = emitted {
                sink.refuse(&rule.place, refusal);
                self.note_left_out_at(&rule.place, &rule.expression, kept.len());
            }
            if sink.stopped {
                return;
            }
            kept.push(may_answer.then_some((rule.place, rule.expression)));
        }
        self.warn_of_takeovers(&kept, sink);
    }

    fn draft(&self, name: &str, rank: u32, rule: &Rule, sink: &Sink<'_>) -> Result<Draft, Refusal> {
        let source = Source {
            ruleset: name.into(),
            scheme: self.scheme,
            path: self.path,
            stage: rule.stage,
            file: rule.place.file.to_string(),
            line: rule.place.line,
            groups: rule.groups.clone(),
            steps: rule.steps.clone(),
        };
        let script = Script::new(source, &sink.options.policy)?;
        let words: Vec<_> = rule
            .title
            .split(|it: char| it.is_whitespace() || it.is_control())
            .filter(|it| !it.is_empty())
            .collect();
        let title: String = words.join(" ").chars().take(TITLE_CHARS_MAX).collect();
        Ok(Draft {
            rank: Some(rank),
            extras: Extras { script: Some(script), ..Extras::default() },
            title: Some(title.trim_end().to_owned()).filter(|title| !title.is_empty()),
            tags: Vec::from_iter(rule.is_helper.then(|| HELPER_TAG.into())),
            ..Draft::default()
        })
    }

    /// Warns where a later rule takes the requests of one that is left out.
    /// `answering` has the place and the expression of each rule that can answer.
    fn warn_of_takeovers(&self, answering: &[Option<(Place, String)>], sink: &mut Sink<'_>) {
        let mut waiting: Vec<_> =
            self.left_out.iter().filter(|it| it.path.starts_with(b"/")).collect();
        for (position, rule) in answering.iter().enumerate() {
            let Some((place, expression)) = rule.as_ref().filter(|_| !waiting.is_empty()) else {
                continue;
            };
            let Ok(pattern) = Pattern::new(expression, false) else { continue };
            let is_taken = |left: &mut &LeftOut| {
                let mut steps_left = usize::MAX;
                left.position <= position
                    && pattern.matches(&left.path, &mut Scratch::default(), &mut steps_left)
                        == Ok(true)
            };
            for left in waiting.extract_if(.., is_taken) {
                let later_place = sink.input.describe(place.number, left.place.number);
                sink.refuse(
                    &left.place,
                    taken_over(&String::from_utf8_lossy(&left.path), &later_place),
                );
            }
        }
    }
}

/// Emits a copy of one rule for each domain.
fn emit_on_each(
    domains: &[String],
    expression: &str,
    draft: &Draft,
    place: &Place,
    sink: &mut Sink<'_>,
) -> Result<(), Refusal> {
    for domain in domains {
        let link = Draft { key: Key::regex(domain, expression)?, ..draft.clone() };
        sink.script_rule(place, link.check()?);
        if sink.stopped {
            break;
        }
    }
    Ok(())
}

/// What an expression that may not even be valid has ahead of its first special character.
fn plain_start(expression: &str) -> &str {
    let rest = expression.strip_prefix('^').unwrap_or_default();
    rest.split(|it| r"\.+*?()|[]{}$".contains(it)).next().unwrap_or_default()
}

/// For a rule that is left out. `later_place` is that of a later one that matches `path` too.
pub fn taken_over(path: &str, later_place: &str) -> Refusal {
    Refusal::warning(format!(
        "without this rule, the wider one at {later_place} may take its requests, such as {path}"
    ))
}

/// For a site that the old server sends no request to.
pub fn unreached_site() -> Refusal {
    Refusal::warning(
        "this site's rules are left out: it has no name, and is not its address's default",
    )
}

/// Emits the sites of one file. A site that listens on one scheme is for that scheme alone only
/// where it matters, since a proxy may have spoken another scheme to the old server than visitors did.
pub fn emit_sites(mut sites: Vec<Ruleset>, place: &Place, sink: &mut Sink<'_>) {
    // What stands outside all sites counts as a site only if it has rules.
    sites.retain(|site| !site.is_empty() || !site.domains.is_empty() || site.scheme.is_some());
    let mut seen = HashMap::<String, Vec<Option<Scheme>>>::new();
    for site in &mut sites {
        if sink.options.any_host || site.domains.is_empty() {
            site.domains = vec![String::new()];
        }
        site.domains.dedup();
        for name in &site.domains {
            seen.entry(name.clone()).or_default().push(site.scheme);
        }
    }
    let has_wider_rules = sites.iter().any(|site| {
        !site.is_empty() && site.domains.iter().any(|name| name.is_empty() || name.starts_with('*'))
    });
    let default_schemes =
        sites.iter().filter(|site| !site.is_empty() && site.domains.contains(&String::new()));
    let default_schemes: Vec<_> = default_schemes.filter_map(|site| site.scheme).collect();
    let mut taken = std::collections::HashSet::new();
    for mut site in sites {
        let is_on_other_scheme = |name: &String| {
            seen[name].iter().any(|scheme| *scheme != site.scheme)
                || default_schemes.iter().any(|&scheme| Some(scheme) != site.scheme)
        };
        let would_loop = site.scheme == Some(Scheme::Http) && site.upgrades_to_https();
        if !would_loop && !site.domains.iter().any(is_on_other_scheme) {
            site.scheme = None;
        }
        // The first site with a name gets its requests.
        let scheme = site.scheme;
        site.domains.retain(|name| taken.insert((name.clone(), scheme)));
        match site.rules.first() {
            Some((_, first)) if site.domains.is_empty() => {
                let cause = "this site's rules are left out: an earlier site has the same name";
                let is_by_flag = sink.options.any_host;
                sink.refuse(
                    &first.place,
                    Refusal { is_warning: !is_by_flag, ..Refusal::new(cause) },
                );
                continue;
            }
            None if !has_wider_rules || site.domains.iter().all(String::is_empty) => continue,
            None => site
                .push(Rule::new(place, "A site with no redirects", 0, vec![Step::Pass]).helper()),
            Some(_) => {}
        }
        for name in site.domains.iter_mut().filter(|name| name.is_empty()) {
            *name = sink.options.domain.clone().unwrap_or_default();
        }
        site.emit(sink);
    }
}

/// Whether it can be asked of the link that visitors use it: a script's may only prepare others.
pub fn can_get_clicks(link: &Link) -> bool {
    let Some(script) = &link.extras.script else {
        return link.answer().redirects() || !link.extras.routes.is_empty();
    };
    let mut redirects = false;
    Step::walk(&script.steps, &mut |step| {
        redirects |= matches!(step, Step::Redirect(..) | Step::Claim)
    });
    redirects && !link.tags.iter().any(|tag| tag == HELPER_TAG)
}

/// Holds if the query has the parameter, and gives its first value, as sent, to `variable`.
pub fn parameter(name: &str, variable: &str) -> Test {
    let regex = format!("(?:^|&){}(?:=([^&]*))?(?:&|$)", perl::escape(name));
    Test::captures("${query}", regex, &[variable])
}

/// The same for a cookie.
pub fn cookie(name: &str, variable: &str) -> Test {
    let regex = format!("(?:^|;) *{} *= *([^;]*)", perl::escape(name));
    Test::captures("${header.cookie}", regex, &[variable])
}

/// The error of a directive that carom cannot follow.
pub fn unfit(why: impl std::fmt::Display) -> Refusal {
    Refusal::new(format!("carom cannot express this rule: {why}"))
}
