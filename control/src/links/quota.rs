//! The limits on how much one owner can have.

use crate::{
    Error,
    access::Caller,
    store::{Db, Tally},
};
use carom_link::Link;

/// Rules have a limit by default, since every engine compiles them and keeps them in memory. An
/// admin's requests are not held to it.
const RULES_MAX_DEFAULT: u32 = 1000;

/// Refuses if `owner` cannot have so many `more` links and rules.
pub fn check(db: &Db, caller: &Caller, owner: &str, more: Tally) -> Result<(), Error> {
    let (quotas, tally) = db.standing(owner)?;
    let max_rules = quotas.max_rules.or((!caller.is_admin()).then_some(RULES_MAX_DEFAULT));
    for (name, most, has, wants) in [
        ("max_links", quotas.max_links, tally.links, more.links),
        ("max_rules", max_rules, tally.rules, more.rules),
    ] {
        if let Some(most) = most.filter(|&most| wants > 0 && has + wants > most.into()) {
            return Err(Error::Forbidden(format!(
                "that would exceed the quota of {owner:?}, whose {name} is {most}; delete some, or ask an admin to raise it"
            )));
        }
    }
    Ok(())
}

/// The same for one link, on top of those that are `pending`.
pub fn check_one(db: &Db, caller: &Caller, link: &Link, mut pending: Tally) -> Result<(), Error> {
    // An owner who is over the quota of rules can still add a link that is no rule.
    if !link.key.is_rule() {
        pending.rules = 0;
    }
    pending.add(link, 1);
    check(db, caller, link.owner.as_deref().unwrap_or_default(), pending)
}

/// A deleted code takes room on every engine, and no quota counts it.
pub fn check_deleted_code(db: &Db, caller: &Caller) -> Result<(), Error> {
    if caller.is_admin() || db.standing(caller.owner())?.0.max_links.is_none() {
        return Ok(());
    }
    let cause = "an owner with a quota of links cannot import a deleted code; ask an admin";
    Err(Error::Forbidden(cause.into()))
}
