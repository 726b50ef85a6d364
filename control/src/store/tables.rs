//! The tables and the columns that are written, which are the same in every database.

use super::value::{Row, Value};
use crate::Error;
use Kind::{Bytes, Integer, Text};

#[derive(Clone, Copy)]
pub enum Kind {
    Integer,
    Text,
    Bytes,
}

pub struct Table {
    pub name: &'static str,
    pub columns: &'static [(&'static str, Kind)],
    /// How many of the first columns tell a row from all others.
    pub key_columns: usize,
    /// How many rows are read at once: few enough that ordinary ones stay well within 16 MiB.
    pub page_rows: usize,
}

/// The values of a table's columns, in their order.
pub type Values = Vec<Value<'static>>;

fn list(columns: &[(&str, Kind)], write: impl Fn(usize, &str, Kind) -> String) -> String {
    let columns = columns.iter().enumerate();
    columns.map(|(at, (name, kind))| write(at, name, *kind)).collect::<Vec<_>>().join(", ")
}

impl Table {
    /// All columns, each as `write` has it from its place, name and kind, with commas between them.
    pub fn list(&self, write: impl Fn(usize, &str, Kind) -> String) -> String {
        list(self.columns, write)
    }

    /// The same for the columns of the key.
    pub fn list_key(&self, write: impl Fn(usize, &str, Kind) -> String) -> String {
        list(&self.columns[..self.key_columns], write)
    }

    pub fn values(&self, row: &mut Row<'_>) -> Result<Values, Error> {
        let read = |(_, kind): &(_, Kind)| {
            let value = match kind {
                Integer => row.take::<Option<i64>>()?.map(Value::Integer),
                Text => row.take::<Option<String>>()?.map(|text| Value::Text(text.into())),
                Bytes => row.take::<Option<Vec<u8>>>()?.map(|bytes| Value::Bytes(bytes.into())),
            };
            Ok(value.unwrap_or(Value::Null))
        };
        self.columns.iter().map(read).collect()
    }

    /// Has `read` give one page after another, from the row after the key `after` to the end.
    /// Gives the key of the last row.
    pub fn each_page(
        &self,
        mut after: Option<Values>,
        mut read: impl FnMut(Option<&[Value<'_>]>) -> Result<Vec<Values>, Error>,
        mut visit: impl FnMut(&[Values]) -> Result<(), Error>,
    ) -> Result<Option<Values>, Error> {
        loop {
            let rows = read(after.as_deref())?;
            let Some(last) = rows.last() else { return Ok(after) };
            after = Some(last[..self.key_columns].into());
            visit(&rows)?;
            if rows.len() < self.page_rows {
                return Ok(after);
            }
        }
    }
}

pub static ALL: [&Table; 20] = [
    &FEED,
    &FEED_LINKS,
    &LINKS,
    &REUSABLE,
    &REUSE_MARK,
    &LEASE,
    &API_KEYS,
    &DOMAINS,
    &AUDIT,
    &IDEMPOTENCY,
    &JOBS,
    &SETTINGS,
    &REPORTS,
    &TAKEDOWNS,
    &OWNERS,
    &EVENTS,
    &WEBHOOKS,
    &DELIVERIES,
    &SESSIONS,
    &CERTIFICATES,
];

pub static LINKS: Table = Table {
    name: "links",
    columns: &[
        ("id", Integer),
        ("stem", Bytes),
        ("owner", Text),
        ("key", Bytes),
        ("spelling", Bytes),
        ("destination", Text),
        ("status", Integer),
        ("suspended", Integer),
        ("sealed", Integer),
        ("expires_at_ms", Integer),
        ("cache_s", Integer),
        ("forward_query", Integer),
        ("rank", Integer),
        ("title", Text),
        ("tags", Text),
        ("imported_clicks", Integer),
        ("created_at_ms", Integer),
        ("updated_at_ms", Integer),
        ("extras", Bytes),
        ("spent_clicks", Integer),
        ("diverts_at_ms", Integer),
        ("version", Integer),
    ],
    key_columns: 1,
    page_rows: 250,
};

pub static FEED: Table = Table {
    name: "feed",
    columns: &[("sequence", Integer), ("epoch", Integer), ("at_ms", Integer), ("records", Bytes)],
    key_columns: 1,
    page_rows: 16,
};

pub static FEED_LINKS: Table = Table {
    name: "feed_links",
    columns: &[("sequence", Integer), ("bucket", Integer)],
    key_columns: 2,
    page_rows: 5000,
};

pub static REUSABLE: Table = Table {
    name: "reusable",
    columns: &[("fingerprint", Integer), ("link_id", Integer)],
    key_columns: 2,
    page_rows: 5000,
};

pub static REUSE_MARK: Table =
    Table { name: "reuse_mark", columns: &[("link_id", Integer)], key_columns: 1, page_rows: 2 };

pub static LEASE: Table = Table {
    name: "lease",
    columns: &[
        ("code_key", Bytes),
        ("next_id", Integer),
        ("allowance", Integer),
        ("at_ms", Integer),
    ],
    key_columns: 1,
    page_rows: 2,
};

pub static API_KEYS: Table = Table {
    name: "api_keys",
    columns: &[
        ("id", Text),
        ("sha256", Bytes),
        ("name", Text),
        ("owner", Text),
        ("role", Text),
        ("rate_limit", Integer),
        ("created_at_ms", Integer),
        ("revoked_at_ms", Integer),
        ("domains", Text),
        ("expires_at_ms", Integer),
    ],
    key_columns: 1,
    page_rows: 5000,
};

pub static DOMAINS: Table = Table {
    name: "domains",
    columns: &[("name", Text), ("settings", Text), ("owner", Text)],
    key_columns: 1,
    page_rows: 20,
};

pub static AUDIT: Table = Table {
    name: "audit",
    columns: &[
        ("id", Integer),
        ("at_ms", Integer),
        ("key_id", Text),
        ("action", Text),
        ("link_id", Integer),
        ("last_link_id", Integer),
        ("detail", Text),
        ("trace_id", Text),
        ("person", Text),
    ],
    key_columns: 1,
    page_rows: 1000,
};

pub static IDEMPOTENCY: Table = Table {
    name: "idempotency",
    columns: &[
        ("key_id", Text),
        ("name", Bytes),
        ("request_sha256", Bytes),
        ("status", Integer),
        ("answer", Bytes),
        ("at_ms", Integer),
    ],
    key_columns: 2,
    page_rows: 25,
};

pub static JOBS: Table = Table {
    name: "jobs",
    columns: &[("name", Text), ("due_at_ms", Integer)],
    key_columns: 1,
    page_rows: 5000,
};

pub static SETTINGS: Table = Table {
    name: "settings",
    columns: &[("name", Text), ("value", Bytes)],
    key_columns: 1,
    page_rows: 16,
};

pub static REPORTS: Table = Table {
    name: "reports",
    columns: &[("link_id", Integer), ("count", Integer), ("reason", Text), ("at_ms", Integer)],
    key_columns: 1,
    page_rows: 1000,
};

pub static TAKEDOWNS: Table = Table {
    name: "takedowns",
    columns: &[("domain", Text), ("reason", Text), ("at_ms", Integer)],
    key_columns: 1,
    page_rows: 1000,
};

pub static OWNERS: Table = Table {
    name: "owners",
    columns: &[
        ("name", Text),
        ("link_count", Integer),
        ("rule_count", Integer),
        ("created_at_ms", Integer),
        ("quotas", Text),
        ("events_dropped_to", Integer),
    ],
    key_columns: 1,
    page_rows: 1000,
};

pub static EVENTS: Table = Table {
    name: "events",
    columns: &[
        ("end_offset", Integer),
        ("owner", Text),
        ("at_ms", Integer),
        ("event_count", Integer),
        ("body", Bytes),
    ],
    key_columns: 1,
    page_rows: 100,
};

pub static WEBHOOKS: Table = Table {
    name: "webhooks",
    columns: &[("id", Text), ("owner", Text), ("settings", Text), ("progress", Text)],
    key_columns: 1,
    page_rows: 1000,
};

pub static DELIVERIES: Table = Table {
    name: "deliveries",
    columns: &[("webhook_id", Text), ("number", Integer), ("attempt", Text)],
    key_columns: 2,
    page_rows: 1000,
};

pub static SESSIONS: Table = Table {
    name: "sessions",
    columns: &[
        ("sha256", Bytes),
        ("holder_id", Text),
        ("holder", Text),
        ("expires_at_ms", Integer),
    ],
    key_columns: 1,
    page_rows: 1000,
};

pub static CERTIFICATES: Table = Table {
    name: "certificates",
    columns: &[
        ("domain", Text),
        ("revision", Integer),
        ("is_owned", Integer),
        ("due_at_ms", Integer),
        ("state", Text),
        ("chain", Text),
        ("private_key", Text),
    ],
    key_columns: 1,
    page_rows: 250,
};
