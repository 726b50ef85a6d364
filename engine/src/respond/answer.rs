//! The response to one request whose lookup has begun.

use super::{
    Outcome, Peer, Query,
    guard::Guard,
    html,
    protection::{self, Step},
    verdict::{self, Verdict},
    visitor::Requester,
};
use crate::{
    canonical::Canonical,
    errand::{Errand, Finding, Guess, Redirect, Spending},
    front::Front,
    message::{HTML, JSON, Method, Response, Status, TEXT_IN_UTF8},
    rings::clicks::ClickRecorder,
};
use carom_link::destination::put_escaped;
use carom_table::{
    Choice, Fallback, FallbackKind, Found, LookupId, Lookups, Table, Target, Visitor,
    clicks::ClickedKey,
};

/// One request, and the parts of its reactor that answering it takes.
pub struct Answering<'a, 'q, B> {
    pub table: &'a Table<B>,
    pub table_known: bool,
    pub front: &'a Front,
    pub guard: &'a mut Guard,
    pub clicks: &'a mut Option<ClickRecorder>,
    pub lookups: &'a mut Lookups,
    pub scratch: &'a mut Vec<u8>,
    pub query: &'q Query,
    pub lookup_id: LookupId,
    pub peer: &'q Peer,
    pub unix_ms: u64,
}

impl<'a, B: AsRef<[u8]>> Answering<'a, '_, B> {
    #[inline(always)]
    pub fn answer(mut self, requester: &Requester<'_>, finding: Option<&Finding>) -> Outcome<'a> {
        let method = self.query.method;
        if let Some((file, Fallback::Page(body))) = self.lookups.file(self.table, self.lookup_id)
            && method.only_reads()
            && !self.front.forward_auth
        {
            let media_type = if file == FallbackKind::RobotsTxt { TEXT_IN_UTF8 } else { JSON };
            return Outcome::Ready(Response::page(Status::Ok, media_type, body));
        }
        let taken = self.lookups.take(self.table, self.lookup_id, requester);
        if let Some(site) = self.query.canonical(self.front)
            && let Ok(found) = &taken
            && self.table_known
        {
            return Outcome::Ready(self.towards(site, found.as_ref()));
        }
        match Verdict::of(&taken, method, self.unix_ms) {
            // A form that is posted to a page of the site.
            Verdict::WrongMethod { .. } if self.front.forward_auth && taken == Ok(None) => {
                self.absent(requester)
            }
            Verdict::Redirect(found)
                if finding.is_none() && !self.guard.admits_link(found.record.key) =>
            {
                Outcome::Ready(Response::refusal(Status::TooManyRequests))
            }
            Verdict::Redirect(found @ Found { choice: None, .. }) => {
                if method == Method::Get {
                    self.click(ClickedKey { key: found.record.key, ..ClickedKey::default() });
                }
                Outcome::Ready(self.redirect(found))
            }
            Verdict::Redirect(found @ Found { choice: Some(choice), .. }) => {
                self.chosen(found, choice, requester, finding)
            }
            Verdict::Absent => self.absent(requester),
            refused => self.refused(&refused),
        }
    }

    #[inline(always)]
    fn click(&mut self, key: ClickedKey<'_>) {
        if let Some((clicks, noted)) = self.clicks.as_mut().zip(self.query.noted) {
            clicks.click(key, noted, self.peer.address, self.unix_ms);
        }
    }

    #[inline(always)]
    fn redirect(self, found: &Found<'a>) -> Response<'a> {
        let location = self.lookups.location(self.lookup_id, found, self.scratch);
        verdict::redirect(&found.record, location, self.unix_ms)
    }

    /// For a request that spells a site's address otherwise: straight to where its link leads, or
    /// else to the same path at that address.
    #[cold]
    fn towards(mut self, site: &Canonical, found: Option<&Found<'a>>) -> Response<'a> {
        let method = self.query.method;
        if found.is_none() && !self.front.forward_auth {
            self.guard.count_miss(self.query.client);
        }
        let is_open =
            |choice: Choice<'_>| !choice.extension.is_guarded() && !choice.extension.has_preview();
        let found = found.filter(|found| {
            method.only_reads()
                && found.record.status_at(self.unix_ms).redirects()
                && found.choice.is_none_or(is_open)
                && self.guard.admits_link(found.record.key)
        });
        if let Some(found) = found {
            self.scratch.clear();
            self.lookups.write_location(self.lookup_id, found, self.scratch);
            if self.scratch.starts_with(b"/") {
                self.scratch.splice(..0, site.origin.bytes());
            }
            // A relative destination would be resolved against the wrong address.
            if !self.scratch.starts_with(b".") {
                if method == Method::Get {
                    let (route, variant) =
                        found.choice.map(|it| (it.route, it.variant)).unwrap_or_default();
                    self.click(ClickedKey { key: found.record.key, route, variant });
                }
                return verdict::redirect(&found.record, self.scratch, self.unix_ms);
            }
        }
        self.same_path_at(site)
    }

    fn same_path_at(self, site: &Canonical) -> Response<'a> {
        let Target { path, query, .. } = self.lookups.target(self.lookup_id);
        self.scratch.clear();
        self.scratch.extend(site.origin.bytes().chain(*b"/"));
        put_escaped(self.scratch, path, b"");
        if !query.is_empty() {
            self.scratch.push(b'?');
        }
        put_escaped(self.scratch, query, b"");
        let status = if self.query.method.only_reads() {
            Status::MovedPermanently
        } else {
            Status::PermanentRedirect
        };
        // With routes, another visitor may go straight to a destination, so no cache may keep this.
        let max_age_s =
            if self.table.may_have_extensions() { 0 } else { verdict::PERMANENT_CACHE_S };
        Response::redirect(status, self.scratch, max_age_s)
    }

    /// For a link with an extension.
    #[inline]
    fn chosen(
        mut self,
        found: &Found<'a>,
        choice: &Choice<'a>,
        requester: &Requester<'_>,
        finding: Option<&Finding>,
    ) -> Outcome<'a> {
        let Choice { extension, route, variant, is_over } = choice;
        let method = self.query.method;
        let key = ClickedKey { key: found.record.key, route, variant };
        let has_posted_form = method == Method::Post && extension.is_guarded();
        let wants_card = extension.has_preview()
            && method.only_reads()
            && requester.header(b"user-agent").is_some_and(carom_agent::is_preview_bot);
        if !is_over {
            let mut step = Step::Redirect;
            if extension.is_guarded() && !wants_card {
                step = protection::next_step(extension, method, requester, finding);
            }
            match step {
                Step::Show(page) => return Outcome::Ready(page),
                Step::CheckPassword(guess) => return self.check_password(guess),
                Step::SpendClick { agent } => return self.spend(found, key, agent),
                Step::Redirect if method == Method::Get || has_posted_form => self.click(key),
                Step::Redirect => {}
            }
            if wants_card {
                self.scratch.clear();
                html::put_card(extension, self.scratch);
                return Outcome::Ready(Response::page(Status::Ok, HTML, self.scratch));
            }
        }
        let response = self.redirect(found);
        // Any other status could have the browser send the password on to the destination.
        let status = if has_posted_form { Status::SeeOther } else { response.status };
        Outcome::Ready(Response { status, ..response })
    }

    #[cold]
    fn check_password(self, guess: Guess) -> Outcome<'a> {
        let refusal = self.guard.refusals.of(&guess);
        match refusal.and_then(|finding| protection::page_for(&finding, self.query.accepts_html)) {
            Some(page) => Outcome::Ready(page),
            None => errand(Errand::CheckPassword(guess)),
        }
    }

    #[cold]
    fn spend(self, found: &Found<'_>, key: ClickedKey<'_>, agent: Option<Vec<u8>>) -> Outcome<'a> {
        let status = match self.query.method {
            Method::Post => Status::SeeOther,
            _ => verdict::redirect(&found.record, b"", self.unix_ms).status,
        };
        let mut redirect = Redirect { status, location: Vec::new(), clicked_key: Vec::new() };
        self.lookups.write_location(self.lookup_id, found, &mut redirect.location);
        key.encode(&mut redirect.clicked_key);
        errand(Errand::SpendClick(Spending { key: key.key.into(), agent, redirect }))
    }

    #[inline(always)]
    fn absent(mut self, requester: &Requester<'_>) -> Outcome<'a> {
        if !self.table_known {
            return Outcome::Ready(Response::refusal(Status::Unavailable));
        }
        if self.front.forward_auth {
            return Outcome::Ready(Response::pass());
        }
        if self.lookups.target(self.lookup_id).path.ends_with(b"+") {
            match self.where_it_goes(requester) {
                Explained::OnPage => {
                    return Outcome::Ready(Response::page(Status::Ok, HTML, self.scratch));
                }
                Explained::Otherwise(outcome) => return outcome,
                Explained::NoSuchLink => {}
            }
        }
        self.guard.count_miss(self.query.client);
        if let Some(clicks) = &mut self.clicks
            && self.query.noted.is_some()
        {
            clicks.miss(self.lookups.target(self.lookup_id));
        }
        Outcome::Ready(self.fall_back(FallbackKind::Unknown, Status::NotFound))
    }

    #[cold]
    fn refused(&mut self, verdict: &Verdict<'_, '_>) -> Outcome<'a> {
        Outcome::Ready(match *verdict {
            Verdict::OnDisk(hash) => return Outcome::OnDisk(hash),
            Verdict::Uncompiled => return errand(Errand::Compile(self.lookups.uncompiled())),
            Verdict::Refuse(status) => Response::refusal(status),
            Verdict::Scripted(status) => html::refusal(status, self.query.accepts_html),
            Verdict::WrongMethod { has_form } => {
                Response { allows_post: has_form, ..Response::refusal(Status::MethodNotAllowed) }
            }
            Verdict::Dead => self.fall_back(FallbackKind::Expired, Status::Gone),
            Verdict::Blocked => self.fall_back(FallbackKind::Blocked, Status::Blocked),
            Verdict::Gone => html::refusal(Status::Gone, self.query.accepts_html),
            Verdict::Redirect(_) | Verdict::Absent => unreachable!("these have their own answers"),
        })
    }

    /// The domain's own answer for `fallback_kind`, or else `status`.
    #[inline]
    fn fall_back(&mut self, fallback_kind: FallbackKind, status: Status) -> Response<'a> {
        let refusal = |status| html::refusal(status, self.query.accepts_html);
        match self.lookups.fallback(self.table, self.lookup_id, fallback_kind) {
            None => refusal(status),
            Some((FallbackKind::Root, Fallback::Page(html))) => {
                Response::page(Status::Ok, HTML, html)
            }
            Some((_, Fallback::Page(html))) => Response::page(status, HTML, html),
            Some((_, Fallback::Redirect(url))) if self.table.takedowns.covers(url) => {
                refusal(Status::Blocked)
            }
            // The link that the fallback leads to is gone itself, and a redirect would loop.
            Some((_, Fallback::Redirect(url)))
                if self.lookups.target(self.lookup_id).is_at(url) =>
            {
                refusal(status)
            }
            Some((_, Fallback::Redirect(url))) if self.query.method == Method::Post => {
                Response::redirect(Status::SeeOther, url, 0)
            }
            Some((_, Fallback::Redirect(url))) => Response::redirect(Status::Found, url, 0),
        }
    }

    /// For `/code+`: where `/code` would send this visitor.
    #[cold]
    fn where_it_goes(&mut self, requester: &Requester<'_>) -> Explained<'a> {
        let Target { host, path, query } = self.lookups.target(self.lookup_id);
        // They lie in `lookups`, which is about to be asked again.
        let host = host.to_vec();
        let path = path[..path.len() - "+".len()].to_vec();
        let query = query.to_vec();
        let target = Target { host: &host, path: &path, query: &query };
        let lookup_id = self.lookups.ask(self.table, target);
        let taken = self.lookups.take(self.table, lookup_id, requester);
        let found = match Verdict::of(&taken, Method::Get, self.unix_ms) {
            Verdict::Redirect(found) => found,
            Verdict::Absent | Verdict::Scripted(_) => return Explained::NoSuchLink,
            Verdict::Dead => return Explained::Otherwise(self.refused(&Verdict::Gone)),
            refused => return Explained::Otherwise(self.refused(&refused)),
        };
        let is_secret = found.choice.is_some_and(|it| it.extension.is_guarded() && !it.is_over);
        let mut location = Vec::new();
        self.lookups.write_location(lookup_id, found, &mut location);
        let mark: &[u8] = if query.is_empty() { b"" } else { b"?" };
        self.scratch.clear();
        html::put_where_it_goes(
            &String::from_utf8_lossy(&host),
            &String::from_utf8_lossy(&[b"/", &path[..], mark, &query].concat()),
            Some(&*String::from_utf8_lossy(&location)).filter(|_| !is_secret),
            found.choice.is_some_and(|choice| !choice.route.is_empty()),
            self.front.report_url.as_deref(),
            self.scratch,
        );
        Explained::OnPage
    }
}

enum Explained<'a> {
    /// It is in the scratch buffer.
    OnPage,
    Otherwise(Outcome<'a>),
    NoSuchLink,
}

fn errand(errand: Errand) -> Outcome<'static> {
    Outcome::Errand(Box::new(errand))
}
