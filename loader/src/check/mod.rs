//! What a set of link files would answer, and what is wrong with that.

mod flatten;
mod hops;
mod requests;
mod walk;

use crate::{Answer, Error, Input, Options, Origin, Staged, answer, example};
use carom_link::{Key, Link, Refusal, destination::Policy};
use hops::{Network, Request};
use requests::Question;
use walk::Walk;

const BATCH_LINKS_MAX: usize = 1000;
const BATCH_BYTES_MAX: usize = 1 << 20;

/// A request for one row, and the answer that the files call for.
#[derive(Clone, Default)]
pub struct Probe {
    pub origin: Origin,
    /// Empty for any host.
    pub host: String,
    /// Empty for a regex rule for which no matching path was found.
    pub target: String,
    pub headers: Vec<(String, String)>,
    /// No link takes it, so a site may have a page of its own there.
    pub is_unanswered: bool,
    pub status: u16,
    pub location: String,
    /// A server with these links gives everyone this answer, and asking it spends nothing.
    pub can_be_sent: bool,
    key: Key,
    answered_by: Option<Key>,
    /// The row's link, if it has routes or limits.
    extended: Option<Box<Link>>,
}

/// Who asks a server, and what they know of it.
pub struct Client<'a> {
    pub host: &'a str,
    pub is_https: bool,
    /// What each request has, unless it is to test one of these.
    pub headers: &'a [(&'a str, &'a str)],
}

pub struct Checker {
    network: Network,
}

impl Checker {
    pub fn new(staged: &Staged, now_ms: u64) -> Self {
        Self { network: Network::new(&staged.table, now_ms) }
    }

    /// The probes for the next rows. `None` after the last.
    pub fn next_probes(&mut self, staged: &mut Staged) -> Result<Option<Vec<Probe>>, Error> {
        let links = next_links(staged)?;
        Ok(links.map(|links| {
            links.into_iter().map(|(origin, link)| self.probe(origin, link)).collect()
        }))
    }

    /// The next rows, each with whether it now leads to the end of what was its chain.
    pub fn next_flattened(
        &mut self,
        staged: &mut Staged,
    ) -> Result<Option<Vec<(Link, bool)>>, Error> {
        let flatten = |(_, link)| {
            flatten::flatten(&mut self.network, &link).map_or((link, false), |flat| (flat, true))
        };
        Ok(next_links(staged)?.map(|links| links.into_iter().map(flatten).collect()))
    }

    /// What to ask a server about a row: the probe itself, or several for a rule with a script.
    pub fn questions(&mut self, probe: &Probe, client: &Client<'_>) -> Vec<Probe> {
        let link = probe.extended.as_deref();
        if let Some(link) = link.filter(|link| link.extras.script.is_some()) {
            let asked =
                requests::for_rule(link).into_iter().filter_map(|it| self.probe_for(it, client));
            return asked.map(|it| Probe { origin: probe.origin, ..it }).collect();
        }
        if probe.can_be_sent {
            return vec![probe.clone()];
        }
        // A rule for one scheme has one answer for all who ask with the client's scheme.
        let is_by_scheme = probe.key.is_regex()
            && ["(?#http)", "(?#https)"].iter().any(|it| probe.key.target().ends_with(it));
        if !is_by_scheme {
            return Vec::new();
        }
        let question = Question {
            host: probe.host.clone(),
            target: probe.target.clone(),
            headers: Vec::new(),
        };
        match self.probe_for(question, client) {
            Some(asked) => vec![Probe { origin: probe.origin, ..asked }],
            None => Vec::new(),
        }
    }

    /// The same for the URLs in a line of an access log, a sitemap or a list.
    pub fn questions_in_line(&mut self, line: &str, client: &Client<'_>) -> Vec<Probe> {
        requests::in_line(line)
            .into_iter()
            .filter_map(|question| self.probe_for(question, client))
            .collect()
    }

    /// `None` where asking would spend a click, or where the answer is not one for all who ask so.
    fn probe_for(&mut self, question: Question, client: &Client<'_>) -> Option<Probe> {
        let Question { host, target, mut headers } = question;
        for &(name, value) in client.headers {
            if headers.iter().all(|(own, _)| own != name) {
                headers.push((name.into(), value.into()));
            }
        }
        let host = if host.is_empty() { client.host.into() } else { host };
        let request = Request { host, target, is_https: client.is_https };
        let Network { table, lookups, now_ms, .. } = &mut self.network;
        let visit = carom_table::Visit { headers, ..request.visit(*now_ms) };
        let outcome = answer(table, lookups, request.as_target(), &visit).ok()?;
        let found = outcome.answer;
        if outcome.depends_on_place || found.as_ref().is_some_and(Answer::is_guarded) {
            return None;
        }
        let (status, location) = found.as_ref().map_or((404, ""), |found| found.given_at(*now_ms));
        Some(Probe {
            host: request.host,
            target: request.target,
            headers: visit.headers,
            is_unanswered: found.is_none(),
            status,
            location: location.into(),
            can_be_sent: true,
            ..Probe::default()
        })
    }

    fn probe(&mut self, origin: Origin, link: Link) -> Probe {
        let Network { table, lookups, now_ms, .. } = &mut self.network;
        let host = link.key.domain().replace('*', "any");
        let request = Request::http(host, example::target_for(&link).unwrap_or_default());
        let outcome = if request.target.is_empty() {
            None
        } else {
            answer(table, lookups, request.as_target(), &request.visit(*now_ms)).ok()
        };
        let is_same_for_all = outcome.as_ref().is_some_and(|outcome| !outcome.depends_on_visitor);
        let found = outcome.and_then(|outcome| outcome.answer);
        // A server may have spent more of a link's clicks than its file knows of.
        let is_guarded = link.extras.is_guarded() || found.as_ref().is_some_and(Answer::is_guarded);
        // What no link takes is answered by the domain's settings, which no file holds.
        let is_declined = found.is_none() && (!link.extras.is_empty() || link.key.is_regex());
        let (status, location) = found.as_ref().map_or((404, ""), |found| found.given_at(*now_ms));
        Probe {
            origin,
            host: request.host,
            target: request.target,
            headers: Vec::new(),
            is_unanswered: false,
            status,
            location: location.into(),
            can_be_sent: is_same_for_all && !is_guarded && !is_declined,
            key: link.table_key().into_owned(),
            answered_by: found.map(|found| found.key),
            extended: (!link.extras.is_empty()).then(|| Box::new(link)),
        }
    }

    /// A chain is only a warning: visitors do arrive.
    pub fn examine(&mut self, probe: &Probe) -> Option<Refusal> {
        if let Some(rule) = probe.extended.as_deref().filter(|link| link.extras.script.is_some()) {
            // Its example may well be another rule's to answer, and is then looked at there.
            let is_own =
                probe.answered_by.as_ref() == Some(&probe.key) && crate::can_get_clicks(rule);
            return if is_own { self.follow(probe) } else { None };
        }
        if probe.target.is_empty() {
            return Some(Refusal::warning("no path was found that the regular expression matches"));
        }
        if probe.key.is_regex() {
            return self.follow(probe).or_else(|| unreached_route(probe));
        }
        let path = probe.key.path();
        if path.split(|&byte| byte == b'/').any(|segment| segment == b"." || segment == b"..") {
            return Some(Refusal::new(
                "no browser can send this source: they remove . and .. from a path",
            ));
        }
        let hash = path.contains(&b'#').then(|| {
            Refusal::warning(
                "the source has a #, and browsers never send a fragment: only %23 reaches it",
            )
        });
        shadowed(probe).or_else(|| self.follow(probe)).or(hash).or_else(|| unreached_route(probe))
    }

    /// A link that has not started is followed as it will be once it has.
    fn follow(&mut self, probe: &Probe) -> Option<Refusal> {
        let request = Request::http(probe.host.clone(), probe.target.clone());
        let live = probe.extended.as_deref().filter(|link| link.suspended.is_none());
        let starts_at_ms = live.and_then(|link| link.extras.starts_at_ms);
        let at_ms = starts_at_ms.unwrap_or(0).max(self.network.now_ms);
        let routes_only = live.filter(|link| has_only_routes(link) && link.extras.script.is_none());
        Walk::new(&mut self.network, at_ms, routes_only).run(&request)
    }
}

fn next_links(staged: &mut Staged) -> Result<Option<Vec<(Origin, Link)>>, Error> {
    let unreadable = |cause| Error::Read { file: "a temporary file".into(), cause };
    let Some(batch) = staged.next_batch(BATCH_LINKS_MAX, BATCH_BYTES_MAX).map_err(unreadable)?
    else {
        return Ok(None);
    };
    let options = Options {
        policy: Policy::already_checked(),
        format: Some(crate::Format::Jsonl),
        ..Options::default()
    };
    let mut links = Vec::new();
    crate::read(
        &Input::in_memory("a temporary file", batch.lines),
        &options,
        &mut |line, link| {
            links.extend(link.map(|link| (batch.origins[line as usize - 1], link)));
            true
        },
    )?;
    Ok(Some(links))
}

fn shadowed(probe: &Probe) -> Option<Refusal> {
    let winner = probe.answered_by.as_ref()?;
    let has_declined = probe.extended.as_deref().is_some_and(may_decline);
    // A regex rule may match this one example, and few other paths of the pattern.
    let is_shadowed =
        probe.key.is_pattern() && *winner != probe.key && !has_declined && !winner.is_regex();
    is_shadowed.then(|| {
        Refusal::warning(format!(
            "the rule is shadowed: {} goes to the rule {winner}",
            probe.target
        ))
    })
}

fn unreached_route(probe: &Probe) -> Option<Refusal> {
    let routes = &probe.extended.as_ref()?.extras.routes;
    let next = routes.iter().position(|route| route.when.is_empty())? + 1;
    let cause = "it is never reached, since the route before it always holds";
    (next < routes.len()).then(|| Refusal::warning(cause).at(&format!("routes[{next}]")))
}

fn may_decline(link: &Link) -> bool {
    link.extras.starts_at_ms.is_some() || has_only_routes(link)
}

fn has_only_routes(link: &Link) -> bool {
    link.status.redirects() && link.destination.is_empty()
}
