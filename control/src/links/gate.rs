//! The one way in: all that this server asks of a link, as far as that needs no store.

use super::{
    PublicUrl, destinations,
    loops::{self, Homeward, LoopingHosts, Outward},
    public_url::host,
    values,
};
use crate::{Error, abuse::Screen, access::Caller};
use carom_link::{DomainDraft, DomainSettings, Draft, Key, Link, Status, destination::Policy};
use std::{ops::Deref, sync::Arc};

pub struct Gate {
    pub destinations: Policy,
    /// Refused as aliases, besides the built-in words.
    pub reserved: Vec<String>,
    /// The default for generated codes.
    pub unguessable: bool,
    pub public_url: PublicUrl,
    pub screen: Arc<Screen>,
}

/// How a link comes in.
#[derive(Clone, Copy)]
pub enum Way<'a> {
    /// With an alias, or with its code still to be generated.
    Create,
    /// What stays as it was in this link is not judged again.
    Edit(&'a Link),
    /// A file may hold relative destinations, any path, and rules.
    Import,
}

impl<'a> Way<'a> {
    /// The link as it was before an edit.
    fn old(self) -> Option<&'a Draft> {
        match self {
            Self::Edit(old) => Some(old),
            Self::Create | Self::Import => None,
        }
    }
}

/// A link that has passed [`Gate::admit`]. What can still be changed in it needs no check.
#[derive(Clone)]
pub struct Admitted {
    link: Link,
    /// An admin has said whose it is.
    pub(super) has_named_owner: bool,
    /// Why it is refused, unless the store says that its domain is the caller's own.
    pub(super) unless_own_domain: Option<Box<Error>>,
}

impl Deref for Admitted {
    type Target = Link;

    fn deref(&self) -> &Link {
        &self.link
    }
}

impl Admitted {
    pub fn into_link(self) -> Link {
        self.link
    }

    pub fn ignore_case(&mut self) {
        self.link.set_ignore_case(true);
    }

    pub fn set_owner(&mut self, owner: &str) {
        self.link.set_owner(owner);
    }

    pub fn join_set(&mut self, name: &str) {
        self.link.set_membership(Some(name));
    }

    pub fn succeed(&mut self, old: &Link) {
        self.link.succeed(old);
    }

    pub fn with_generated_code(self, key: Key) -> Result<Self, Error> {
        Ok(Self { link: self.link.edit(|draft| draft.key = key)?, ..self })
    }
}

impl Gate {
    pub fn policy_for_files(&self) -> Policy {
        Policy { relative: true, ..self.destinations.clone() }
    }

    /// For what the API is given for the link under `key`.
    pub fn policy_for(&self, caller: &Caller, key: &Key) -> Policy {
        Policy {
            relative: self.destinations.relative
                || (key.is_rule() && may_add_rules(caller, key.domain()).is_ok()),
            ..self.destinations.clone()
        }
    }

    /// A link that has come in with a relative destination may be given another.
    pub fn policy_for_edit(&self, caller: &Caller, old: &Draft) -> Policy {
        if self.stays_home(old) {
            self.policy_for_files()
        } else {
            self.policy_for(caller, &old.key)
        }
    }

    /// Whether it leads to its own host, as only a file can have made it do.
    fn stays_home(&self, link: &Draft) -> bool {
        let is_home =
            |url: url::Url| self.public_url.has_host_of(&url) || host(&url) == link.key.domain();
        link.urls().any(|url| url.starts_with(['/', '.']) || url.parse().is_ok_and(is_home))
    }

    pub fn admit(&self, caller: &Caller, mut link: Link, way: Way<'_>) -> Result<Admitted, Error> {
        values::details(link.title.as_deref(), &link.tags)?;
        let is_blocked = link.suspended == Some(Status::Blocked);
        if is_blocked && !caller.is_admin() {
            return Err(Error::Forbidden("only an admin can block a link".into()));
        }
        let old = way.old();
        // Scripts can piece a host together from variables, where no screening sees it.
        let has_new_script = link.extras.script.is_some()
            && old.is_none_or(|old| old.extras.script != link.extras.script);
        if has_new_script && !caller.is_admin() {
            let cause = "only an admin can add a rule that needs a script, even on your own domain";
            return Err(Error::Forbidden(cause.into()));
        }
        let unless_own_domain = match old {
            Some(_) => None,
            None => match self.check_key(caller, &link.key, way) {
                Err(refusal) if link.key.domain().is_empty() => return Err(refusal),
                checked => checked.err().map(Box::new),
            },
        };
        self.check_destinations(caller, &link, way)?;
        if is_rule_with_new_destinations(&link, old) {
            loops::check_rule(&self.public_url, &link)?;
        }
        if matches!(way, Way::Import) {
            link.set_ignores_case_itself(link.ignore_case);
        }
        if old.is_none()
            && let Some(owner) = &link.owner
        {
            values::name(owner)?;
        }
        let has_named_owner = link.owner.is_some() && caller.is_admin();
        if !has_named_owner {
            link.set_owner(caller.owner());
        }
        Ok(Admitted { link, has_named_owner, unless_own_domain })
    }

    /// Holds the link's new destinations to the policy, and screens them.
    fn check_destinations(&self, caller: &Caller, link: &Link, way: Way<'_>) -> Result<(), Error> {
        let policy = match way {
            Way::Create => self.policy_for(caller, &link.key),
            Way::Edit(old) => self.policy_for_edit(caller, old),
            Way::Import => self.policy_for_files(),
        };
        // An export holds the links that are blocked, and they have to come back as such.
        let skips_screening = matches!(way, Way::Import) && link.suspended == Some(Status::Blocked);
        for (member, destination) in destinations::added(link, way.old()) {
            policy.allows(destination).map_err(|refusal| member.refuse(refusal))?;
            if !skips_screening {
                let screened = self.screen.check(caller, &link.url_of(destination));
                screened.map_err(|refusal| member.refuse(refusal))?;
            }
        }
        Ok(())
    }

    /// What the API has yet to check of a link's new destinations in the store.
    pub fn outward(&self, caller: &Caller, link: &Link, old: Option<&Draft>) -> Outward {
        // An admin's rule may lead to any host of ours, as one from a file may.
        if (link.key.is_rule() && caller.is_admin()) || old.is_some_and(|old| self.stays_home(old))
        {
            return Outward::unchecked();
        }
        Outward::of(&self.public_url, link, old)
    }

    /// What the API has yet to check of a rule in the store. A file is spared this, since its later
    /// rows may give a shared domain links of its own.
    pub fn looping_hosts(&self, link: &Link, old: Option<&Draft>) -> Result<LoopingHosts, Error> {
        if is_rule_with_new_destinations(link, old) {
            LoopingHosts::of(&self.public_url, link)
        } else {
            Ok(LoopingHosts::default())
        }
    }

    /// An edit may keep a destination on our own hosts that an import has brought, and take away
    /// the route that kept it from looping.
    pub fn homeward(&self, link: &Link, old: &Draft) -> Option<Homeward> {
        if leads_alike(old, link) {
            return None;
        }
        Homeward::of(&self.public_url, link)
    }

    /// For reading an edit, which may repeat what the link has already. [`Gate::admit`] holds what
    /// is new to the real policy.
    pub fn widest_policy(&self) -> Policy {
        Policy { any_scheme: true, ..self.policy_for_files() }
    }

    /// Whether the caller could have this key on a domain that is shared.
    fn check_key(&self, caller: &Caller, key: &Key, way: Way<'_>) -> Result<(), Error> {
        let is_import = matches!(way, Way::Import);
        if key.is_rule() || (is_import && key.bare_path().is_empty()) {
            return may_add_rules(caller, "");
        }
        if is_import && caller.is_admin() {
            return Ok(());
        }
        self.check_not_reserved(key)
    }

    fn check_not_reserved(&self, key: &Key) -> Result<(), Error> {
        match key.path() {
            b"" => Ok(()),
            path => values::not_reserved(&String::from_utf8_lossy(path), &self.reserved),
        }
    }

    /// A URL that stays as it was in `old` is not judged again.
    pub fn admit_domain(
        &self,
        caller: &Caller,
        draft: DomainDraft,
        old: &DomainSettings,
    ) -> Result<DomainSettings, Error> {
        let new = draft.check(&self.destinations)?;
        let changed = new.urls().into_iter().zip(old.urls()).filter(|(url, old)| url != old);
        for url in changed.filter_map(|(url, _)| url) {
            if self.screen.is_taken_down(url) {
                return Err(Error::Refused(
                    "the destination is on a domain that has been taken down".into(),
                ));
            }
            if !caller.is_admin() {
                self.screen.check(caller, url)?;
            }
        }
        Ok(new)
    }
}

/// As far as that needs no store: a domain that is named may be the caller's own.
pub fn may_add_rules(caller: &Caller, domain: &str) -> Result<(), Error> {
    if caller.is_admin() || !domain.is_empty() {
        return Ok(());
    }
    let cause = "only an admin can add a rule or redirect the root, unless the domain is your own";
    Err(Error::Forbidden(cause.into()))
}

fn leads_alike(one: &Draft, other: &Draft) -> bool {
    one.destination == other.destination
        && one.extras.routes == other.extras.routes
        && one.extras.expired_url == other.extras.expired_url
}

/// Where a script leads is left to `carom check`.
fn is_rule_with_new_destinations(link: &Draft, old: Option<&Draft>) -> bool {
    link.key.is_rule()
        && link.extras.script.is_none()
        && old.is_none_or(|old| !leads_alike(old, link))
}
