//! A link's signing keys: adding and removing them, and choosing the one to sign with.
//!
//! Engines accept a key from the moment that they have it. It is used only once it is *active*: its
//! delay has passed, and every engine that control knows of has confirmed it.

use super::{Gate, claim, edit::check_unsealed, find, gate::Way, quota, saver};
use crate::{
    Error,
    access::{Caller, short_digest},
    mint::code::unguessable,
    publisher::Publisher,
    store::{Actor, Db, Priority, Stored, Tally, Tx},
};
use carom_link::{
    Draft, Extras, Key, Link, Status,
    signed::{KEYS_MAX, SigningKey},
};

/// How long any key but a link's first stays pending. The delay is for engines that follow another
/// control or a relay, since those confirm nothing here.
const DELAY_S_DEFAULT: u32 = 300;
/// An engine that has been silent for longer than this no longer holds a further key up.
const SILENCE_S_MAX: u64 = 300;
/// The same for a link's first key, without which nothing can be signed meanwhile.
const SILENCE_S_MAX_FOR_FIRST: u64 = 4;
const DEFAULT_CODE_CHARS: usize = 8;

/// Whoever has a secret can sign destinations that nothing has screened. On a shared domain, that
/// would put every other owner's links at risk.
pub fn may_see_secrets(db: &Db, caller: &Caller, link: &Link) -> Result<bool, Error> {
    Ok(caller.is_admin() || db.owner_of_domain(link.key.domain())?.is_some())
}

/// The link under which an owner's URLs are signed if no other is named. Nobody else can work its
/// code out, and so nobody can take it first.
pub fn default_key(db: &Db, caller: &Caller, domain: &str) -> Result<Key, Error> {
    let mut digest = format!("{:?} signs for {} on {domain}", db.code_key()?, caller.owner());
    loop {
        digest = short_digest(&digest);
        let key = Key::new(domain, &digest.as_bytes()[..DEFAULT_CODE_CHARS], "")?;
        // A deleted owner of the same name has left its code taken.
        if db.link(&key)?.is_none_or(|stored| stored.owner() == caller.owner()) {
            return Ok(key);
        }
    }
}

/// Makes the link of [`default_key`] and its first key, as far as they are missing.
pub fn make_default(
    gate: &Gate,
    tx: &mut Tx<'_>,
    caller: &Caller,
    key: Key,
) -> Result<Stored, Error> {
    let title = Some("Signed URLs".into());
    let extras = Extras { only_signs: true, ..Extras::default() };
    let draft = Draft { key: key.clone(), status: Status::Gone, title, extras, ..Draft::default() };
    let mut link = gate.admit(caller, draft.check()?, Way::Create)?;
    saver::follow_domain(tx, caller, &mut link)?;
    let stored = match claim::claim(tx, caller, &link)? {
        Some(living) if !living.is_deleted() => living,
        tombstone => {
            if let Some(old) = &tombstone {
                check_unsealed(caller, old)?;
            }
            quota::check_one(tx, caller, &link, Tally::default())?;
            let mut saver = saver::Saver::new(caller, "create");
            let stored = saver.save(tx, link, tombstone.as_ref())?;
            saver.finish(tx)?;
            stored
        }
    };
    match stored.link.extras.signing_keys[..] {
        [] => add_key(tx, caller, &key, None),
        _ => Ok(stored),
    }
}

/// The new key is the link's last.
pub fn add_key(
    tx: &mut Tx<'_>,
    caller: &Caller,
    key: &Key,
    delay_s: Option<u32>,
) -> Result<Stored, Error> {
    let old = find(tx, caller, key)?;
    check_unsealed(caller, &old)?;
    let keys = &old.link.extras.signing_keys;
    if keys.len() >= KEYS_MAX {
        let cause = format!("a link can have {KEYS_MAX} signing keys; remove an old one first");
        return Err(Error::Conflict(cause));
    }
    if keys.is_empty() {
        quota::check(tx, caller, old.owner(), Tally { links: 0, rules: 1 })?;
    }
    let delay_s = delay_s.unwrap_or(if keys.is_empty() { 0 } else { DELAY_S_DEFAULT });
    let new = SigningKey {
        number: old.link.extras.last_key_number + 1,
        secret: unguessable() + &unguessable(),
        created_at_ms: tx.now_ms,
        signs_from_ms: tx.now_ms + u64::from(delay_s) * 1000,
        is_active: false,
    };
    change_keys(tx, &caller.actor, "add signing key", &old, new.number, |keys| keys.push(new))
}

pub fn remove_key(tx: &mut Tx<'_>, caller: &Caller, key: &Key, number: u32) -> Result<(), Error> {
    let old = find(tx, caller, key)?;
    check_unsealed(caller, &old)?;
    let place = old.link.extras.signing_keys.iter().position(|key| key.number == number);
    let place = place.ok_or(Error::NotFound("signing key"))?;
    let remove = |keys: &mut Vec<SigningKey>| _ = keys.remove(place);
    change_keys(tx, &caller.actor, "remove signing key", &old, number, remove).map(drop)
}

/// A rollback would bring the link back, but not its keys, nor the URLs that they have signed.
pub fn check_withdrawal(link: &Link) -> Result<(), Error> {
    if link.extras.signing_keys.is_empty() {
        return Ok(());
    }
    Err(Error::Conflict(format!(
        "{:?} has signing keys, which a rollback cannot restore; keep its row, or remove its keys first",
        link.key.to_string()
    )))
}

fn change_keys(
    tx: &mut Tx<'_>,
    actor: &Actor,
    action: &str,
    old: &Stored,
    number: u32,
    change: impl FnOnce(&mut Vec<SigningKey>),
) -> Result<Stored, Error> {
    let link = old.link.clone().edit(|Draft { extras, .. }| {
        change(&mut extras.signing_keys);
        extras.last_key_number = extras.last_key_number.max(number);
    })?;
    let new = tx.replace(old, link)?;
    tx.audit(actor, action, Some(new.id..=new.id), &format!("number {number}"))?;
    Ok(new)
}

/// A link, once those of its keys that can be active are.
pub struct Settled {
    pub stored: Stored,
    /// An engine that keeps a key from being active, though its delay has passed.
    pub awaited_engine: Option<String>,
}

impl Settled {
    pub async fn new(publisher: &Publisher, stored: Stored) -> Result<Self, Error> {
        let keys = &stored.link.extras.signing_keys;
        let is_due = |key: &&SigningKey| !key.is_active && key.signs_from_ms <= crate::now_ms();
        let due: Vec<_> = keys.iter().filter(is_due).cloned().collect();
        if due.is_empty() {
            return Ok(Self { stored, awaited_engine: None });
        }
        let is_first = !keys.iter().any(|key| key.is_active);
        let silence_s_max = if is_first { SILENCE_S_MAX_FOR_FIRST } else { SILENCE_S_MAX };
        // The link was read before this, so an engine that has come so far has its keys.
        let sequence = publisher.store.read(|db| db.head()).await?.sequence;
        publisher.engines.wait_for(sequence, publisher.engine_wait).await;
        let awaited = publisher.engines.states(sequence).into_iter().find(|engine| {
            engine.seconds_since_contact <= silence_s_max
                && (engine.lag > 0 || engine.extensions == 0)
        });
        if let Some(engine) = awaited {
            return Ok(Self { stored, awaited_engine: Some(engine.place) });
        }
        let id = stored.id;
        let stored = publisher.change(Priority::Ordinary, move |tx| activate(tx, id, &due)).await?;
        Ok(Self { stored, awaited_engine: None })
    }

    /// The newest that is active.
    pub fn key_in_use(&self) -> Option<&SigningKey> {
        self.stored.link.extras.signing_keys.iter().rfind(|key| key.is_active)
    }
}

fn activate(tx: &mut Tx<'_>, link_id: i64, due: &[SigningKey]) -> Result<Stored, Error> {
    let mut stored = tx.link_by_id(link_id)?.ok_or(Error::NotFound("link"))?;
    for key in due {
        // Another request may have activated or removed it meanwhile.
        if let Some(place) = stored.link.extras.signing_keys.iter().position(|it| it == key) {
            let set = |keys: &mut Vec<SigningKey>| keys[place].is_active = true;
            let actor = Actor::job("signing");
            stored = change_keys(tx, &actor, "activate signing key", &stored, key.number, set)?;
        }
    }
    Ok(stored)
}
