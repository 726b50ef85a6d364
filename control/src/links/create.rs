//! Making links whose values a caller gives one by one.

use super::{
    Gate, claim, destinations,
    gate::{self, Admitted, Way},
    loops::{CodeState, LoopingHosts, Outward},
    prefetch, quota,
    saver::{self, Saver},
    schemas,
    utm::Utm,
    values,
};
use crate::{
    Error,
    access::Caller,
    mint::{Minter, Stock, code},
    publisher::Publisher,
    store::{Expected, Stored, Tally, Tx},
};
use carom_link::{Draft, Extras, Key, PasswordHash, Preview, Routes, destination::Policy, key};
use carom_loader::source;
use serde::Deserialize;
use serde_json::Value;
use std::{collections::VecDeque, sync::Arc};

/// How many links of a long request the store is asked about at once.
const EXPECTED_AT_ONCE: usize = 250;

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewLink {
    /// Where a visitor goes whom no route takes. Only a rule with routes can do without it. Also
    /// `url` or `longUrl`.
    #[serde(alias = "url", alias = "longUrl")]
    #[schema(example = "https://example.org/a/long/page")]
    long_url: Option<String>,
    /// 1 to 50 characters, or a rule's pattern or expression. Also `customAlias`.
    #[serde(alias = "customAlias")]
    custom_alias: Option<String>,
    /// Without one, the link answers on every host.
    domain: Option<String>,
    /// Also `expiresAt` or `expiration_date`.
    #[serde(alias = "expiresAt", alias = "expiration_date")]
    #[schema(format = DateTime)]
    expires_at: Option<String>,
    /// 301, 302 (the default), 303, 307 or 308.
    redirect_status: Option<i64>,
    /// How long the answer may be cached.
    #[schema(format = Int64, maximum = 4294967295u32)]
    cache_seconds: Option<u32>,
    /// Pass a request's query on to the destination.
    forward_query: Option<bool>,
    /// What lists call it. Visitors never see it.
    title: Option<String>,
    /// Up to 50, to find and count links by.
    tags: Option<Vec<String>>,
    /// They are put into `long_url`, and into the destinations of the routes.
    utm: Option<Utm>,
    /// For an admin. By default it is the domain's owner, or else the caller's.
    owner: Option<String>,
    /// Other answers for some visitors. They need an API key.
    #[serde(default)]
    #[schema(value_type = Option<Vec<schemas::Route>>, max_items = 100)]
    routes: Value,
    /// Until then, the link answers as an unknown path does.
    #[schema(format = DateTime)]
    starts_at: Option<String>,
    /// Where the link leads after its expiry or its last click.
    expired_url: Option<String>,
    /// How many visitors it redirects in all.
    #[schema(minimum = 1, maximum = 4294967295u32)]
    max_clicks: Option<i64>,
    /// Every visitor gets a page with a button first.
    confirm: Option<bool>,
    /// 1 to 256 bytes. It needs an API key, and is never shown again.
    #[schema(write_only)]
    pub password: Option<String>,
    /// What a chat app shows for it.
    #[serde(default)]
    #[schema(value_type = Option<schemas::Preview>)]
    preview: Value,
    /// A forwarded parameter takes the place of the destination's own of that name.
    replace_query: Option<bool>,
    /// `custom_alias` is a regular expression. For admins, and on a domain of your own.
    regex: Option<bool>,
    /// `custom_alias` is a pattern, such as `blog/:year/*`. For admins, and on a domain of your own.
    pattern: Option<bool>,
    /// The rule matches in any letter case.
    ignore_case: Option<bool>,
    /// Answer 200 with the owner's existing link, if one has this destination and these settings.
    reuse: Option<bool>,
    /// Generate a code of 128 random bits.
    unguessable: Option<bool>,
    /// For a caller with no key, where control asks for a CAPTCHA.
    pub captcha_token: Option<String>,
}

enum Naming {
    Alias,
    /// [`Order::prepare`] has yet to mint its code. The transaction must not wait for a lease.
    Unminted,
    /// A failure to mint shows only where the code is needed, so a replay or a reuse still succeeds.
    Minted(Result<String, Error>),
    Unguessable,
}

/// A link whose values are checked. Unless it has an alias, its key holds only its domain.
pub struct Wanted {
    link: Admitted,
    outward: Outward,
    looping_hosts: LoopingHosts,
    naming: Naming,
    reuse: bool,
}

impl NewLink {
    /// For what serde cannot tell: `long_url` is required of all but some rules.
    pub fn check_form(self) -> Result<Self, Error> {
        if self.long_url.is_none() && self.routes.is_null() && !self.is_rule() {
            let cause = "the body is not what this route takes: missing field `long_url`";
            return Err(Error::Malformed(cause.into()));
        }
        Ok(self)
    }

    /// Whether [`NewLink::check`] may have to compile regular expressions.
    pub fn is_costly(&self) -> bool {
        self.is_rule() || !self.routes.is_null()
    }

    /// Whether it is going to get a code from the [`Minter`].
    pub fn is_minted(&self, gate: &Gate) -> bool {
        self.custom_alias.is_none() && !self.unguessable.unwrap_or(gate.unguessable)
    }

    fn is_rule(&self) -> bool {
        self.regex == Some(true) || self.pattern == Some(true)
    }

    /// `password` is the hash of its own, which is made elsewhere.
    pub fn check(
        mut self,
        gate: &Gate,
        caller: &Caller,
        password: Option<PasswordHash>,
    ) -> Result<Wanted, Error> {
        self.domain = self.domain.or_else(|| caller.sole_domain().map(Into::into));
        self.check_caller(caller)?;
        let naming = match self.custom_alias {
            Some(_) => Naming::Alias,
            None if self.is_minted(gate) => Naming::Unminted,
            None => Naming::Unguessable,
        };
        let key = if self.is_rule() { self.rule_key()? } else { self.exact_key()? };
        let policy = gate.policy_for(caller, &key);
        let status = self.redirect_status.map(values::redirect_status).transpose()?;
        let expires_at = self.expires_at.as_ref().map(|text| values::expiry(text, crate::now_ms()));
        let destination = self.long_url.as_ref().map(|url| policy.clean(url)).transpose()?;
        let mut draft = Draft {
            key,
            ignore_case: self.ignore_case.unwrap_or(false),
            destination: destination.unwrap_or_default(),
            status: status.unwrap_or_default(),
            expires_at_ms: expires_at.transpose()?,
            cache_s: self.cache_seconds,
            forward_query: self.forward_query.unwrap_or(false),
            extras: self.extras(&policy, password)?,
            title: values::title(self.title),
            tags: self.tags.unwrap_or_default(),
            owner: self.owner,
            ..Draft::default()
        };
        if let Some(utm) = self.utm {
            destinations::rewrite(&mut draft, &policy, |url| utm.put_in(url))?;
        }
        let link = gate.admit(caller, draft.check()?, Way::Create)?;
        let outward = gate.outward(caller, &link, None);
        let looping_hosts = gate.looping_hosts(&link, None)?;
        let reuse = self.reuse.unwrap_or(false) && link.extras.is_empty();
        Ok(Wanted { link, outward, looping_hosts, naming, reuse })
    }

    /// It comes first, so that nothing is compiled for a caller who may not ask for that.
    fn check_caller(&self, caller: &Caller) -> Result<(), Error> {
        if caller.is_anonymous() && (self.custom_alias.is_some() || self.domain.is_some()) {
            return Err(Error::Forbidden("choosing an alias or a domain needs an API key".into()));
        }
        if caller.is_anonymous() && self.routes.get(0).is_some() {
            return Err(Error::Forbidden("a link with routes needs an API key".into()));
        }
        caller.scope(self.owner.clone())?;
        if self.is_rule() {
            gate::may_add_rules(caller, self.domain.as_deref().unwrap_or_default())
        } else {
            Ok(())
        }
    }

    fn exact_key(&self) -> Result<Key, Error> {
        if self.ignore_case == Some(true) {
            let cause = "ignore_case is for rules; any other link follows its domain's setting";
            return Err(Error::Refused(cause.into()));
        }
        let domain = self.domain.as_deref().map(source::domain).transpose()?;
        values::alias_key(&domain.unwrap_or_default(), self.custom_alias.as_deref())
    }

    fn rule_key(&self) -> Result<Key, Error> {
        let Some(text) = self.custom_alias.as_deref().filter(|text| !text.is_empty()) else {
            let cause = "a rule needs its pattern or its expression as custom_alias";
            return Err(Error::Refused(cause.into()));
        };
        let domain = self.domain.as_deref().map(source::domain_or_wildcard).transpose()?;
        let domain = domain.unwrap_or_default();
        match (self.regex, self.pattern) {
            (Some(true), Some(true)) => Err(values::regex_and_pattern()),
            (Some(true), _) => Ok(Key::regex(&domain, text)?),
            _ => Ok(Key::pattern(&domain, text.strip_prefix('/').unwrap_or(text))?),
        }
    }

    fn extras(&self, policy: &Policy, password: Option<PasswordHash>) -> Result<Extras, Error> {
        let expired_url = self.expired_url.as_ref().map(|url| values::expired_url(url, policy));
        Ok(Extras {
            routes: Routes::read(&self.routes, policy)?,
            starts_at_ms: self.starts_at.as_deref().map(values::start).transpose()?,
            expired_url: expired_url.transpose()?,
            max_clicks: self.max_clicks.map(values::max_clicks).transpose()?,
            confirm: self.confirm.unwrap_or(false),
            password,
            preview: Preview::read(&self.preview)?,
            replace_query: self.replace_query.unwrap_or(false),
            ..Extras::default()
        })
    }
}

impl Wanted {
    pub fn link(&self) -> &Draft {
        &self.link
    }

    fn expect(&self, expected: &mut Expected) {
        expected.add_domain(self.link.key.domain());
        self.outward.expect(expected);
        match &self.naming {
            Naming::Alias => claim::expect(expected, &self.link.key),
            Naming::Minted(Ok(code)) => expected.stems.push(key::stem_of(code.as_bytes())),
            Naming::Unminted | Naming::Minted(Err(_)) | Naming::Unguessable => {}
        }
    }
}

fn ran_out() -> Error {
    Error::Unavailable("the leased codes ran out; try again".into())
}

pub enum Created {
    New(Stored),
    Reused(Stored),
}

/// Links that are ready to be made, or refused already, in the order of their request.
pub struct Order {
    wanted: VecDeque<Result<Wanted, Error>>,
    caller: Caller,
    minter: Arc<Minter>,
}

impl Order {
    /// Does ahead of the transaction all that could hold it up.
    pub async fn prepare(
        mut wanted: Vec<Result<Wanted, Error>>,
        caller: &Caller,
        stock: &mut Stock,
        publisher: &Publisher,
    ) -> Result<Self, Error> {
        let needs_index = |wanted: &Wanted| wanted.reuse && !matches!(wanted.naming, Naming::Alias);
        if wanted.iter().flatten().any(needs_index)
            && !publisher.store.read(|db| db.is_nearly_indexed_for_reuse()).await?
        {
            publisher.in_slices((), |tx, ()| Ok(!tx.index_for_reuse()?)).await?;
        }
        let namings = wanted.iter_mut().flatten().map(|wanted| &mut wanted.naming);
        let unminted: Vec<_> = namings.filter(|it| matches!(it, Naming::Unminted)).collect();
        let mut minted = stock.take(unminted.len()).await.map(Vec::into_iter);
        for naming in unminted {
            *naming = Naming::Minted(match &mut minted {
                Ok(minted) => minted.next().ok_or_else(ran_out),
                Err(error) => Err(error.clone()),
            });
        }
        Ok(Self { wanted: wanted.into(), caller: caller.clone(), minter: stock.minter.clone() })
    }

    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty()
    }

    /// Passes over links that an earlier request has made.
    pub fn skip(&mut self, count: usize) {
        self.wanted.drain(..count.min(self.wanted.len()));
    }

    /// What the next links are going to ask the store.
    pub fn expected(&self) -> Expected {
        let mut expected = Expected::default();
        for wanted in self.wanted.iter().take(EXPECTED_AT_ONCE).flatten() {
            wanted.expect(&mut expected);
        }
        expected
    }

    /// Makes as many links as the transaction has room for, and at least one. `report` hears of each.
    pub fn make_some(
        &mut self,
        gate: &Gate,
        tx: &mut Tx<'_>,
        mut report: impl FnMut(Result<Created, Error>),
    ) -> Result<(), Error> {
        let mut saver = Saver::new(&self.caller, "create");
        for done in 1usize.. {
            let Some(wanted) = self.wanted.pop_front() else { break };
            prefetch::next_links(&self.wanted, |wanted| Some(&wanted.as_ref().ok()?.link));
            let outcome = wanted.and_then(|wanted| self.make(gate, tx, wanted, &mut saver));
            report(Error::of_one(outcome)?);
            if tx.is_full() {
                break;
            }
            if done.is_multiple_of(EXPECTED_AT_ONCE) {
                tx.expect(self.expected())?;
            }
        }
        saver.finish(tx)
    }

    /// For an order of one link.
    pub fn make_one(&mut self, gate: &Gate, tx: &mut Tx<'_>) -> Result<Created, Error> {
        let mut only = None;
        self.make_some(gate, tx, |outcome| only = Some(outcome))?;
        only.expect("the order has a link")
    }

    fn make(
        &self,
        gate: &Gate,
        tx: &mut Tx<'_>,
        wanted: Wanted,
        saver: &mut Saver,
    ) -> Result<Created, Error> {
        let Wanted { mut link, outward, looping_hosts, naming, reuse } = wanted;
        saver::follow_domain(tx, &self.caller, &mut link)?;
        let code_state =
            if matches!(naming, Naming::Alias) { CodeState::Given } else { CodeState::Awaited };
        outward.check(&gate.public_url, tx, &link, code_state)?;
        looping_hosts.check(tx, &link)?;
        let unguessable = matches!(naming, Naming::Unguessable);
        if reuse
            && !matches!(naming, Naming::Alias)
            && let Some(existing) = tx.reusable(&link, unguessable)?
        {
            return Ok(Created::Reused(existing));
        }
        let mut tombstone = None;
        match naming {
            Naming::Alias => match claim::claim(tx, &self.caller, &link)? {
                None => {}
                Some(old) if reuse && old.link.key == link.key && old.can_stand_for(&link) => {
                    return Ok(Created::Reused(old));
                }
                Some(old) if self.may_take_over(&old, &link) => tombstone = Some(old),
                Some(_) => return Err(claim::taken(&link)),
            },
            Naming::Unminted => unreachable!("an order has all its codes"),
            Naming::Minted(first) => {
                let more = std::iter::repeat_with(|| self.minter.try_next().ok_or_else(ran_out));
                link = with_free_code(tx, link, [first].into_iter().chain(more))?;
            }
            Naming::Unguessable => {
                link =
                    with_free_code(tx, link, std::iter::repeat_with(|| Ok(code::unguessable())))?;
            }
        }
        quota::check_one(tx, &self.caller, &link, Tally::default())?;
        saver.save(tx, link, tombstone.as_ref()).map(Created::New)
    }

    fn may_take_over(&self, old: &Stored, link: &Draft) -> bool {
        old.is_deleted() && old.link.owner == link.owner && (!old.sealed || self.caller.is_admin())
    }
}

/// Takes the first code that no link has or had, on any domain and in any spelling.
fn with_free_code(
    tx: &Tx<'_>,
    link: Admitted,
    codes: impl Iterator<Item = Result<String, Error>>,
) -> Result<Admitted, Error> {
    for code in codes {
        let key = Key::new(link.key.domain(), code?.as_bytes(), "")?;
        if !tx.has_stem(&key.stem())? {
            return link.with_generated_code(key);
        }
    }
    Err(ran_out())
}
