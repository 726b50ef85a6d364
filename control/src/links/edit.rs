//! Changing and deleting a link.

use super::{
    Gate, destinations,
    gate::{Admitted, Way},
    loops::{CodeState, Homeward, LoopingHosts, Outward},
    saver::Saver,
    schemas,
    utm::Utm,
    values::{self, present},
};
use crate::{
    Error,
    access::Caller,
    store::{Db, Expected, Stored, Tx},
};
use carom_link::{
    Destination, Draft, Extras, Key, PasswordHash, Preview, Routes, Status, destination::Policy,
};
use serde::Deserialize;
use serde_json::Value;

/// What is left out stays as it is, and a null clears a field.
#[derive(Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LinkPatch {
    /// Where a visitor goes whom no route takes. Also `url` or `longUrl`.
    #[serde(alias = "url", alias = "longUrl", deserialize_with = "present")]
    long_url: Option<Option<String>>,
    /// When it starts to answer 410. Also `expiresAt` or `expiration_date`.
    #[serde(alias = "expiresAt", alias = "expiration_date", deserialize_with = "present")]
    #[schema(format = DateTime)]
    expires_at: Option<Option<String>>,
    /// 301, 302, 303, 307 or 308.
    #[serde(deserialize_with = "present")]
    redirect_status: Option<Option<i64>>,
    /// How long the answer may be cached.
    #[serde(deserialize_with = "present")]
    #[schema(format = Int64, maximum = 4294967295u32)]
    cache_seconds: Option<Option<u32>>,
    /// Pass a request's query on to the destination.
    #[serde(deserialize_with = "present")]
    forward_query: Option<Option<bool>>,
    /// What lists call it.
    #[serde(deserialize_with = "present")]
    title: Option<Option<String>>,
    /// They take the place of all that the link has.
    #[serde(deserialize_with = "present")]
    tags: Option<Option<Vec<String>>>,
    /// Does not lift a block.
    #[serde(deserialize_with = "present")]
    is_disabled: Option<Option<bool>>,
    /// They take the place of all that the link has.
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<Vec<schemas::Route>>, max_items = 100)]
    routes: Option<Value>,
    /// Until then, the link answers as an unknown path does.
    #[serde(deserialize_with = "present")]
    #[schema(format = DateTime)]
    starts_at: Option<Option<String>>,
    /// Where the link leads after its expiry or its last click.
    #[serde(deserialize_with = "present")]
    expired_url: Option<Option<String>>,
    /// The total, so the clicks that are spent stay spent. A null also forgets their count.
    #[serde(deserialize_with = "present")]
    #[schema(minimum = 1, maximum = 4294967295u32)]
    max_clicks: Option<Option<i64>>,
    /// Every visitor gets a page with a button first.
    #[serde(deserialize_with = "present")]
    confirm: Option<Option<bool>>,
    /// 1 to 256 bytes, which visitors have to give.
    #[serde(deserialize_with = "present")]
    #[schema(write_only)]
    password: Option<Option<String>>,
    /// It takes the place of the whole preview.
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<schemas::Preview>)]
    preview: Option<Value>,
    /// A forwarded parameter takes the place of the destination's own of that name.
    #[serde(deserialize_with = "present")]
    replace_query: Option<Option<bool>>,
    /// They are put into `long_url`, and into the destinations of the routes. A null removes all five.
    #[serde(deserialize_with = "present")]
    utm: Option<Option<Utm>>,
    /// The version that the edit was made for. If the link has another, the answer is 409.
    pub version: Option<u64>,
}

/// A patch whose costly members have been read, so that the writer need not.
#[derive(Clone)]
pub struct Edit {
    patch: LinkPatch,
    /// The destinations and extras that the patch sets.
    given: Draft,
}

/// A disabled link answers 410, and a blocked one 451.
#[derive(Clone, Copy, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum NewStatus {
    Active,
    Disabled,
    Blocked,
}

/// The link that is to be changed.
pub struct Target {
    pub key: Key,
    /// The versions in `If-Match`, of which it must have one.
    pub versions: Option<Vec<u64>>,
}

impl From<Key> for Target {
    fn from(key: Key) -> Self {
        Self { key, versions: None }
    }
}

impl Target {
    fn find(&self, tx: &Tx<'_>, caller: &Caller) -> Result<Stored, Error> {
        let stored = super::find(tx, caller, &self.key)?;
        check_unsealed(caller, &stored)?;
        if self.versions.as_ref().is_some_and(|versions| !versions.contains(&stored.version)) {
            return Err(Error::PreconditionFailed(has_changed(&stored)));
        }
        Ok(stored)
    }
}

pub(super) fn check_unsealed(caller: &Caller, stored: &Stored) -> Result<(), Error> {
    if stored.sealed && !caller.is_admin() {
        let cause = "the link is blocked, and only an admin can change it";
        return Err(Error::Forbidden(cause.into()));
    }
    Ok(())
}

pub(super) fn has_changed(stored: &Stored) -> String {
    format!(
        "the link has been changed meanwhile, and has version {}; read it again",
        stored.version
    )
}

impl LinkPatch {
    pub fn new_password(&self) -> Option<String> {
        self.password.clone().flatten()
    }

    /// Whether [`LinkPatch::read`] may have to compile regular expressions.
    pub fn is_costly(&self) -> bool {
        self.routes.is_some()
    }

    /// `password` is the hash of its new one.
    pub fn read(self, gate: &Gate, password: Option<PasswordHash>) -> Result<Edit, Error> {
        let policy = gate.widest_policy();
        let text = |member: &Option<Option<String>>| member.clone().flatten();
        let expired_url = text(&self.expired_url).map(|url| values::expired_url(&url, &policy));
        let extras = Extras {
            routes: Routes::read(self.routes.as_ref().unwrap_or_default(), &policy)?,
            starts_at_ms: text(&self.starts_at).as_deref().map(values::start).transpose()?,
            expired_url: expired_url.transpose()?,
            max_clicks: self.max_clicks.flatten().map(values::max_clicks).transpose()?,
            confirm: self.confirm.flatten().unwrap_or(false),
            password,
            preview: Preview::read(self.preview.as_ref().unwrap_or_default())?,
            replace_query: self.replace_query.flatten().unwrap_or(false),
            ..Extras::default()
        };
        // A `long_url` that is no URL is refused later, unless the link has it already.
        let destination = text(&self.long_url).and_then(|url| policy.clean(&url).ok());
        let destination = destination.unwrap_or_default();
        Ok(Edit { patch: self, given: Draft { destination, extras, ..Draft::default() } })
    }

    fn apply_extras(&self, given: Extras, extras: &mut Extras) {
        if self.routes.is_some() {
            extras.routes = given.routes;
        }
        if self.starts_at.is_some() {
            extras.starts_at_ms = given.starts_at_ms;
        }
        if self.expired_url.is_some() {
            extras.expired_url = given.expired_url;
        }
        if self.max_clicks.is_some() {
            extras.max_clicks = given.max_clicks;
        }
        if self.confirm.is_some() {
            extras.confirm = given.confirm;
        }
        if self.password.is_some() {
            extras.password = given.password;
        }
        if self.preview.is_some() {
            extras.preview = given.preview;
        }
        if self.replace_query.is_some() {
            extras.replace_query = given.replace_query;
        }
    }

    fn apply(self, draft: &mut Draft, policy: &Policy, now_ms: u64) -> Result<(), Error> {
        if let Some(url) = self.long_url.filter(|url| url.as_deref() != Some(&draft.destination)) {
            let may_have_none = draft.key.is_rule() && !draft.extras.routes.is_empty();
            draft.destination = match url {
                None if may_have_none => Destination::default(),
                url => policy.clean(&url.unwrap_or_default())?,
            };
            if !draft.status.redirects() && !draft.destination.is_empty() {
                draft.status = Status::default();
            }
        }
        if let Some(text) = self.expires_at {
            draft.expires_at_ms = text.map(|text| values::expiry(&text, now_ms)).transpose()?;
        }
        if let Some(code) = self.redirect_status {
            draft.status = code.map(values::redirect_status).transpose()?.unwrap_or_default();
        }
        if let Some(disabled) = self.is_disabled
            && draft.suspended != Some(Status::Blocked)
        {
            draft.suspended = disabled.unwrap_or(false).then_some(Status::Disabled);
        }
        if let Some(cache_s) = self.cache_seconds {
            draft.cache_s = cache_s;
        }
        if let Some(forward_query) = self.forward_query {
            draft.forward_query = forward_query.unwrap_or(false);
        }
        if let Some(title) = self.title {
            draft.title = values::title(title);
        }
        if let Some(tags) = self.tags {
            draft.tags = tags.unwrap_or_default();
        }
        Ok(())
    }
}

impl Edit {
    /// For Safe Browsing, which is asked ahead of the transaction.
    pub fn given(&self) -> &Draft {
        &self.given
    }

    /// What it makes of `old`.
    pub(super) fn draft(self, gate: &Gate, caller: &Caller, old: &Stored) -> Result<Draft, Error> {
        let Self { mut patch, given } = self;
        let mut draft = old.link.clone().into_draft();
        let utm = patch.utm.take().map(|utm| utm.unwrap_or_else(Utm::none));
        patch.apply_extras(given.extras, &mut draft.extras);
        patch.apply(&mut draft, &gate.policy_for_edit(caller, &old.link), crate::now_ms())?;
        if let Some(utm) = utm {
            destinations::rewrite(&mut draft, &gate.widest_policy(), |url| utm.put_in(url))?;
        }
        Ok(draft)
    }

    pub fn apply(
        self,
        gate: &Gate,
        tx: &mut Tx<'_>,
        caller: &Caller,
        target: &Target,
    ) -> Result<Stored, Error> {
        let old = target.find(tx, caller)?;
        if self.patch.version.is_some_and(|version| version != old.version) {
            return Err(Error::Conflict(has_changed(&old)));
        }
        let draft = self.draft(gate, caller, &old)?;
        Edited::new(gate, caller, old, draft)?.save(gate, tx, Saver::new(caller, "edit"))
    }
}

pub fn set_status(
    gate: &Gate,
    tx: &mut Tx<'_>,
    caller: &Caller,
    target: &Target,
    status: NewStatus,
) -> Result<Stored, Error> {
    let old = target.find(tx, caller)?;
    let (suspended, action) = match status {
        NewStatus::Active => (None, "activate"),
        NewStatus::Disabled => (Some(Status::Disabled), "disable"),
        // Nothing else about the link may stand in the way of this.
        NewStatus::Blocked if caller.is_admin() => return super::block(tx, &caller.actor, &old),
        NewStatus::Blocked => (Some(Status::Blocked), "block"),
    };
    let draft = Draft { suspended, ..old.link.clone().into_draft() };
    Edited::new(gate, caller, old, draft)?.save(gate, tx, Saver::new(caller, action))
}

/// A link's new state, which has passed the checks that need no store.
pub(super) struct Edited {
    pub old: Stored,
    pub link: Admitted,
    outward: Outward,
    looping_hosts: LoopingHosts,
    homeward: Option<Homeward>,
}

impl Edited {
    pub fn new(gate: &Gate, caller: &Caller, old: Stored, draft: Draft) -> Result<Self, Error> {
        if old.unreadable_extras.is_some() {
            return Err(Error::Conflict(
                "the link's routes and limits cannot be read from the store, so it stays blocked; \
                 restore a backup, or delete the link and make it again"
                    .into(),
            ));
        }
        let link = gate.admit(caller, draft.check()?, Way::Edit(&old.link))?;
        let outward = gate.outward(caller, &link, Some(&old.link));
        let looping_hosts = gate.looping_hosts(&link, Some(&old.link))?;
        let homeward = gate.homeward(&link, &old.link);
        Ok(Self { old, link, outward, looping_hosts, homeward })
    }

    pub fn check(&self, gate: &Gate, db: &Db) -> Result<(), Error> {
        let mut expected = Expected::default();
        self.outward.expect(&mut expected);
        db.expect(expected)?;
        self.outward.check(&gate.public_url, db, &self.link, CodeState::Given)?;
        self.looping_hosts.check(db, &self.link)?;
        if let Some(homeward) = &self.homeward {
            homeward.check(&gate.public_url, db, &self.link)?;
        }
        Ok(())
    }

    pub fn save(self, gate: &Gate, tx: &mut Tx<'_>, mut saver: Saver) -> Result<Stored, Error> {
        self.check(gate, tx)?;
        saver.save(tx, self.link, Some(&self.old))
    }
}

pub fn delete(tx: &mut Tx<'_>, caller: &Caller, target: &Target) -> Result<(), Error> {
    let old = target.find(tx, caller)?;
    super::delete(tx, &caller.actor, "delete", &old)
}
