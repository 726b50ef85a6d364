//! A link: what engines answer for it, and the details that only control keeps.

use crate::{
    Destination, Expression, Extras, Key, Refusal, Status, condition::Condition,
    expression::Purpose, quoted, route::Route, script::Pattern, signed, substitution::Substitution,
};
use std::{borrow::Cow, ops::Deref};

/// What a link is made from. It can be changed freely, and nothing stores or serves it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Draft {
    pub key: Key,
    pub ignore_case: bool,
    /// For a visit that no route takes. A rule with routes may have none, and then leaves such a
    /// visit to the next rule.
    pub destination: Destination,
    /// What it answers while it is active: a redirect, 410 or 451.
    pub status: Status,
    /// `Disabled`, `Blocked` or `Deleted`, which answers in place of `status`.
    pub suspended: Option<Status>,
    pub expires_at_ms: Option<u64>,
    pub cache_s: Option<u32>,
    pub forward_query: bool,
    pub rank: Option<u32>,
    pub extras: Extras,
    /// How many of its `max_clicks` are gone. A link with no limit keeps no count.
    pub spent_clicks: u32,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub created_at_ms: Option<u64>,
    pub clicks: u64,
    pub owner: Option<String>,
}

impl Draft {
    #[inline]
    pub fn check(mut self) -> Result<Link, Refusal> {
        self.check_all()?;
        if self.extras.max_clicks.is_none() {
            self.spent_clicks = 0;
        }
        Ok(Link(self))
    }

    fn check_all(&self) -> Result<(), Refusal> {
        if !self.key.is_well_formed() {
            return Err(Refusal::new("the source is not a path, a query and a domain"));
        }
        if self.tags.iter().any(|tag| tag.contains(Link::TAG_SEPARATOR)) {
            return Err(Refusal::new("a tag cannot hold the character '|'"));
        }
        self.check_answer()?;
        self.check_extras()?;
        self.check_signing()?;
        if self.extras.script.is_some() {
            self.check_script()?;
        } else if self.key.is_regex() {
            self.check_regex()?;
        } else if self.suspended.is_some() {
            self.check_destinations(Destination::check_fixed)?;
        }
        Ok(())
    }

    fn check_extras(&self) -> Result<(), Refusal> {
        let extras = &self.extras;
        if !extras.is_empty() && !self.status.redirects() && extras.routes.is_empty() {
            return Err(Refusal::new("a link that does not redirect can have only routes"));
        }
        if extras.max_clicks == Some(0) {
            return Err(Refusal::new("it must be at least 1").at("max_clicks"));
        }
        if extras.starts_at_ms.zip(self.expires_at_ms).is_some_and(|(start, end)| start >= end) {
            return Err(Refusal::new("it is not before the link's expiry").at("starts_at"));
        }
        if extras.replace_query && !self.forward_query {
            return Err(Refusal::new("it needs forward_query").at("replace_query"));
        }
        // Otherwise the form's POST could miss the rule, and go to the next with its password.
        if extras.is_guarded()
            && self.status.redirects()
            && self.destination.is_empty()
            && self.suspended.is_none()
        {
            return Err(Refusal::new(
                "a rule with a password, confirm or max_clicks needs a long_url",
            ));
        }
        let tests_referrer =
            |route: &Route| route.when.iter().any(|it| matches!(it, Condition::Referrer(_)));
        match extras.routes.iter().position(tests_referrer) {
            Some(at) if extras.confirm || extras.password.is_some() => {
                let cause = "it would never hold, since visitors come from the link's own form";
                Err(Refusal::new(cause).at(&format!("routes[{at}].when.referrer")))
            }
            _ => Ok(()),
        }
    }

    /// Signed URLs would pass by a password or a limit, which nobody expects.
    pub fn check_signing(&self) -> Result<(), Refusal> {
        if self.extras.signing_keys.is_empty() {
            return Ok(());
        }
        if !self.extras.is_empty() {
            let cause = "a link with signing keys cannot have routes, a schedule, a limit, a form \
                         or a preview, since its signed URLs would not heed them";
            return Err(Refusal::new(cause));
        }
        signed::code_of(&self.key).map(drop)
    }

    /// The rest of its ruleset may count on a rule, so nothing else decides when it applies.
    fn check_script(&self) -> Result<(), Refusal> {
        let others = Extras { script: None, ..self.extras.clone() };
        let has_own_answer = !self.destination.is_empty()
            || self.status != Status::default()
            || self.expires_at_ms.is_some()
            || self.forward_query
            || !others.is_empty();
        if has_own_answer {
            return Err(Refusal::new("a rule with a script gets its whole answer from the script")
                .help("change the file that it comes from, and run `carom sync`"));
        }
        if !self.key.is_regex() {
            return Err(Refusal::new("only a regex rule can have one").at("script"));
        }
        let captures = self.extras.script.as_ref().is_some_and(|it| !it.groups.is_empty());
        Pattern::new(&self.key.target(), captures).map(drop)
    }

    fn check_regex(&self) -> Result<(), Refusal> {
        let purpose = Purpose::Rule { ignore_case: self.ignore_case };
        let expression = Expression::of_path(&self.key.target(), purpose)?;
        self.check_destinations(|destination| {
            if destination.as_bytes().array_windows().any(|it| matches!(it, [b'\\', b'1'..=b'9'])) {
                return Err(Refusal::new(format!(
                    "in the destination {}, a backslash and a digit are no group, as $1 is",
                    quoted(destination)
                ))
                .help("write $1 for a group, or %5C for a backslash"));
            }
            Substitution::new(destination, Some(&expression)).map(drop)
        })
    }

    /// Runs `check` on every destination, and adds the member's name to a refusal.
    pub fn check_destinations(
        &self,
        mut check: impl FnMut(&Destination) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        if !self.destination.is_empty() {
            check(&self.destination)?;
        }
        if self.extras.is_empty() {
            return Ok(());
        }
        for (place, destination) in self.other_destinations() {
            check(destination).map_err(|refusal| refusal.at(&place))?;
        }
        Ok(())
    }

    /// Those of its routes and its script, and its `expired_url`, each with its member's name.
    pub fn other_destinations(&self) -> Vec<(String, &Destination)> {
        let mut all = self.extras.routes.destinations();
        all.extend(self.extras.expired_url.iter().map(|url| ("expired_url".into(), url)));
        let scripted = self.extras.script.iter().flat_map(|script| script.urls());
        all.extend(scripted.map(|url| ("script".into(), url)));
        all
    }

    /// Everywhere that it can send a visitor, as URLs that can be screened.
    pub fn urls(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let default = Some(&self.destination).filter(|destination| !destination.is_empty());
        let others = self.other_destinations().into_iter().map(|(_, destination)| destination);
        default.into_iter().chain(others).map(|destination| self.url_of(destination))
    }

    /// One of its destinations or, for a regex rule, an example of what that gives.
    pub fn url_of<'a>(&self, destination: &'a Destination) -> Cow<'a, str> {
        let has_variables = self.key.is_regex() && self.extras.script.is_none();
        match has_variables.then(|| Substitution::new(destination, None)) {
            Some(Ok(substitution)) => substitution.example().into(),
            _ => Cow::Borrowed(destination),
        }
    }

    pub fn has_started(&self, now_ms: u64) -> bool {
        self.extras.starts_at_ms.is_none_or(|at_ms| at_ms <= now_ms)
    }

    /// Whether it has expired or had its last click.
    pub fn is_over(&self, now_ms: u64) -> bool {
        self.is_used_up() || self.expires_at_ms.is_some_and(|at_ms| at_ms <= now_ms)
    }

    /// Whether its last click has been spent.
    pub fn is_used_up(&self) -> bool {
        self.extras.max_clicks.is_some_and(|most| self.spent_clicks >= most)
    }

    fn check_answer(&self) -> Result<(), Refusal> {
        let is_active_status =
            self.status.redirects() || matches!(self.status, Status::Gone | Status::Blocked);
        let is_suspension = matches!(
            self.suspended,
            None | Some(Status::Disabled | Status::Blocked | Status::Deleted)
        );
        if !is_active_status || !is_suspension {
            return Err(Refusal::new("the status is none that a link can have"));
        }
        if self.suspended.is_some() {
            return Ok(());
        }
        let needs_none = !self.status.redirects()
            || (self.key.is_rule() && !self.extras.routes.is_empty())
            || self.extras.script.is_some();
        if self.destination.is_empty() && !needs_none {
            return Err(Refusal::new("the link has no destination").help("give it a long_url"));
        }
        if !self.status.redirects() && self.extras.is_empty() {
            return Ok(());
        }
        self.check_destinations(|destination| {
            if !destination.is_sound() {
                let cause = format!("the destination {} is never allowed", quoted(destination));
                return Err(Refusal::new(cause).help("give it another long_url"));
            }
            if self.key.is_regex() { Ok(()) } else { destination.check_fixed() }
        })
    }

    /// A sync has removed it. It keeps its code from other owners, and engines do not have it.
    pub fn is_withdrawn(&self) -> bool {
        self.suspended == Some(Status::Deleted) && self.extras.set.is_some()
    }

    /// What it answers until it expires.
    pub fn answer(&self) -> Status {
        self.suspended.unwrap_or(self.status)
    }

    /// Whether the two differ in nothing but their places in a file, which any line above them moves.
    pub fn is_moved(&self, other: &Self) -> bool {
        let mut moved = Self { rank: other.rank, ..self.clone() };
        if let (Some(script), Some(others)) = (&mut moved.extras.script, &other.extras.script) {
            *script = script.placed_as(others);
        }
        moved == *other
    }

    /// The key that engines hold it under.
    pub fn table_key(&self) -> Cow<'_, Key> {
        if self.ignore_case { Cow::Owned(self.key.folded()) } else { Cow::Borrowed(&self.key) }
    }
}

/// A link that an engine can safely answer for. Its fields are read as those of a [`Draft`], and
/// whatever could make it unsafe goes through [`Draft::check`] again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link(Draft);

impl Deref for Link {
    type Target = Draft;

    fn deref(&self) -> &Draft {
        &self.0
    }
}

impl Link {
    /// Stands between tags wherever they are written as one text.
    pub const TAG_SEPARATOR: char = '|';

    /// For what a store holds, which must always open. One that is unsafe to answer comes back
    /// blocked, with all else as it was.
    pub fn stored(mut draft: Draft) -> Self {
        if draft.check_answer().is_err() && draft.suspended != Some(Status::Deleted) {
            draft.suspended = Some(Status::Blocked);
        }
        Self(draft)
    }

    pub fn edit(mut self, change: impl FnOnce(&mut Draft)) -> Result<Self, Refusal> {
        change(&mut self.0);
        self.0.check()
    }

    pub fn into_draft(self) -> Draft {
        self.0
    }

    /// Only what makes it answer 410 and keeps its code from other owners.
    pub fn tombstone(&self) -> Self {
        Self(Draft {
            key: self.key.clone(),
            ignore_case: self.ignore_case,
            owner: self.owner.clone(),
            created_at_ms: self.created_at_ms,
            suspended: Some(Status::Deleted),
            ..Draft::default()
        })
    }

    /// What a sync leaves of it. A rollback must not give a used link its clicks back.
    pub fn withdrawn(&self) -> Self {
        let mut remains = self.tombstone();
        remains.set_membership(self.extras.set.as_deref());
        Self(Draft { clicks: self.clicks, spent_clicks: self.spent_clicks, ..remains.0 })
    }

    /// What its signed URLs answer.
    pub fn signed_answer(&self) -> Status {
        match self.answer() {
            Status::Gone if self.extras.only_signs => Status::Found,
            answer => answer,
        }
    }

    pub fn block(&mut self) {
        self.0.suspended = Some(Status::Blocked);
    }

    pub fn set_ignore_case(&mut self, ignore_case: bool) {
        self.0.ignore_case = ignore_case;
    }

    /// Notes whether it ignores case by a setting of its own, and not by its domain's.
    pub fn set_ignores_case_itself(&mut self, itself: bool) {
        self.0.extras.ignores_case_itself = itself;
    }

    pub fn set_membership(&mut self, set: Option<&str>) {
        self.0.extras.set = set.map(Into::into);
        if let Some((script, set)) = self.0.extras.script.as_mut().zip(set) {
            *script = script.in_set(set);
        }
    }

    pub fn set_rank(&mut self, rank: Option<u32>) {
        self.0.rank = rank;
    }

    pub fn set_owner(&mut self, owner: &str) {
        self.0.owner = Some(owner.into());
    }

    pub fn add_clicks(&mut self, clicks: u64) {
        self.0.clicks = self.0.clicks.saturating_add(clicks);
    }

    /// Takes up to `wanted` of the clicks that its limit has left, and says how many it got.
    pub fn spend_clicks(&mut self, wanted: u32) -> u32 {
        let Some(most) = self.extras.max_clicks else { return wanted };
        let granted = wanted.min(most.saturating_sub(self.spent_clicks));
        self.0.spent_clicks += granted;
        granted
    }

    /// Unless it has a time of creation already.
    pub fn stamp(&mut self, now_ms: u64) {
        self.0.created_at_ms.get_or_insert(now_ms);
    }

    /// Takes over the owner and the history of the link whose place it takes.
    pub fn succeed(&mut self, old: &Self) {
        self.0.owner.clone_from(&old.owner);
        self.0.created_at_ms = old.created_at_ms;
        self.0.clicks = old.clicks;
        if self.extras.set.is_none() && !old.is_withdrawn() {
            self.set_membership(old.extras.set.as_deref());
        }
        if self.suspended != Some(Status::Deleted) {
            self.0.extras.signing_keys.clone_from(&old.extras.signing_keys);
            self.0.extras.last_key_number = old.extras.last_key_number;
            self.0.extras.only_signs |= old.extras.only_signs && self.status == Status::Gone;
        }
        // Stores have links from before this was noted.
        if self.ignore_case && old.ignore_case {
            self.0.extras.ignores_case_itself = old.extras.ignores_case_itself;
        }
        if self.extras.max_clicks.is_some() {
            self.0.spent_clicks = self.spent_clicks.max(old.spent_clicks);
        }
    }
}
