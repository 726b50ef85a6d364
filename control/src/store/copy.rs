//! Copying tables from one database to another, a page in each transaction.

use super::{
    Db,
    driver::{Access, Driver},
    tables::{self, Table, Values},
    value::params,
};
use crate::Error;

/// The tables that may be large. Rows that name a link come first, so that in a copy of a store
/// that is changing, none names a link that is not there.
pub static LARGE: [&Table; 5] =
    [&tables::IDEMPOTENCY, &tables::REPORTS, &tables::JOBS, &tables::AUDIT, &tables::LINKS];
static SMALL: [&Table; 10] = [
    &tables::LEASE,
    &tables::API_KEYS,
    &tables::DOMAINS,
    &tables::SETTINGS,
    &tables::TAKEDOWNS,
    &tables::OWNERS,
    &tables::WEBHOOKS,
    &tables::DELIVERIES,
    &tables::SESSIONS,
    &tables::CERTIFICATES,
];

/// `from` is in no transaction. Gives the key of the last row.
pub fn table(
    from: &Db,
    table: &Table,
    after: Option<Values>,
    insert: impl FnMut(&[Values]) -> Result<(), Error>,
) -> Result<Option<Values>, Error> {
    table.each_page(
        after,
        |after| from.transaction(Access::Read, || from.page(table, after)),
        insert,
    )
}

/// Copies the other tables, and of the feed and the events where they end. Both sides are in a transaction.
pub fn small_tables(from: &Db, to: &mut dyn Driver) -> Result<(), Error> {
    for table in SMALL {
        table.each_page(None, |after| from.page(table, after), |rows| to.insert(table, rows))?;
    }
    to.insert(&tables::EVENTS, &[from.end_of_events()?])?;
    let head = from.head()?;
    let entry = params![head.sequence, head.epoch, head.at_ms, b""[..]];
    to.insert(&tables::FEED, &[entry.iter().map(|value| value.clone().into_owned()).collect()])
}

/// Runs `fill` in a transaction of its own on tables that nobody else uses.
pub fn filling(
    to: &mut dyn Driver,
    fill: impl FnOnce(&mut dyn Driver) -> Result<(), Error>,
) -> Result<(), Error> {
    to.begin(Access::Fill)?;
    fill(to).and_then(|()| to.commit()).inspect_err(|_| to.roll_back())
}
