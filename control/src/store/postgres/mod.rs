//! The store in PostgreSQL.

mod session;
mod statements;
mod tls;
mod url;

pub use url::Server;

use super::{
    driver::{
        Access, Driver, Purpose, STAGED, ServerDriver, Visit, missing_migrations, staging_prefix,
    },
    reconnect::{Reconnecting, unconfirmed},
    statements::Statements,
    tables::{self, Kind, Table, Values},
    value::{Row, Value},
};
use crate::Error;
use session::Session;
use std::{error::Error as _, time::Duration};

const MIGRATIONS: [&str; 3] = [
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
];
/// Each statement is written for an index, and is planned once. A plan that was made while a table
/// was small would otherwise go on reading all of it.
const PLANNING: &str = "
    SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL jit = off;
    SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off";
/// It is taken before the transaction's view, which therefore never predates a restore's tables.
const READERS_LOCK: &str = "LOCK TABLE feed IN ACCESS SHARE MODE";
const WRITERS_LOCK: &str = "LOCK TABLE carom IN EXCLUSIVE MODE";
/// Two controls may start at once on a database that has no table to lock. The number is "CARM".
const MIGRATION_LOCK: &str = "SELECT pg_advisory_xact_lock(1128354381)";

pub struct Postgres {
    server: Server,
    purpose: Purpose,
    session: Reconnecting<Session>,
    /// Ahead of the name of each table that is inserted into.
    prefix: String,
}

/// The client's errors keep their cause apart.
fn describe(error: &tokio_postgres::Error) -> String {
    let text = error.source().map_or(error.to_string(), |cause| format!("{error}: {cause}"));
    match text.contains("invalid peer certificate") {
        true => {
            format!("{text}; sslrootcert=FILE names the authority, or a server's own certificate")
        }
        false => text,
    }
}

/// Caught here, since the server's error would end the writes of a whole group.
fn refuse_nul<'a>(values: impl IntoIterator<Item = &'a Value<'a>>) -> Result<(), Error> {
    let has_nul = |value: &Value<'_>| matches!(value, Value::Text(text) if text.contains('\0'));
    if values.into_iter().any(has_nul) {
        return Err(Error::Refused("PostgreSQL cannot hold the character NUL in a text".into()));
    }
    Ok(())
}

impl Postgres {
    pub fn new(server: &Server, purpose: Purpose) -> Self {
        Self {
            server: server.clone(),
            purpose,
            session: Reconnecting::default(),
            prefix: "".into(),
        }
    }

    /// For what is safe to repeat, outside a transaction.
    fn call_afresh<T>(
        &mut self,
        call: impl Fn(&mut Session) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let timeout = Duration::from_secs(match self.purpose {
            Purpose::Reading => 30,
            Purpose::Writing => 10,
            Purpose::Maintenance => 3600,
        });
        self.session.call_afresh(|| Session::connect(&self.server, timeout), call)
    }

    /// The first column of a query that has no parameters.
    fn column<T: super::value::FromCell>(&mut self, sql: &str) -> Result<Vec<T>, Error> {
        let rows = self.session.call(|session| session.query(sql, &[] as &[i64]))?;
        rows.iter().map(|row| Row::new(row).take()).collect()
    }
}

impl Driver for Postgres {
    fn statements(&self) -> &'static Statements {
        &statements::STATEMENTS
    }

    fn migrate(&mut self) -> Result<(), Error> {
        self.call_afresh(|session| session.command(&format!("BEGIN; {MIGRATION_LOCK}")))?;
        let encoding = self.column::<String>("SHOW server_encoding")?.concat();
        if !["UTF8", "SQL_ASCII"].contains(&&*encoding) {
            return Err(Error::Refused(format!(
                "the database has the encoding {encoding}, which cannot hold every title; make it with ENCODING 'UTF8'"
            )));
        }
        let mut done = None;
        if self.column("SELECT to_regclass('carom') IS NOT NULL")?.contains(&true) {
            done = self.column("SELECT version FROM carom")?.pop();
        }
        let missing = missing_migrations(&MIGRATIONS, done.unwrap_or(0))?;
        if !missing.is_empty() {
            self.command(&missing.concat())?;
            self.command(&format!("UPDATE carom SET version = {}", MIGRATIONS.len()))?;
        }
        self.commit()
    }

    fn begin(&mut self, access: Access) -> Result<(), Error> {
        // A control that is paused or cut off in a transaction loses the lock after this long.
        let idle_s = if self.purpose == Purpose::Writing { 4 } else { 30 };
        let (mode, lock) = match access {
            Access::Read => ("REPEATABLE READ READ ONLY", READERS_LOCK),
            Access::Write => ("READ COMMITTED", WRITERS_LOCK),
            Access::Fill => ("READ COMMITTED", ""),
        };
        self.call_afresh(|session| {
            let durable =
                if session.commits_early { "SET LOCAL synchronous_commit = on;" } else { "" };
            session.command(&format!(
                "BEGIN ISOLATION LEVEL {mode}; {PLANNING}; {durable}
                SET LOCAL idle_in_transaction_session_timeout = '{idle_s}s';
                SET LOCAL statement_timeout = {}; {lock}",
                session.timeout.as_millis()
            ))
        })
    }

    fn commit(&mut self) -> Result<(), Error> {
        self.command("COMMIT").map_err(unconfirmed)
    }

    fn roll_back(&mut self) {
        let _ = self.command("ROLLBACK");
    }

    fn is_in_transaction(&self) -> bool {
        self.session.get().is_some()
    }

    fn disconnect(&mut self) {
        self.session.disconnect();
    }

    fn command(&mut self, sql: &str) -> Result<(), Error> {
        self.session.call(|session| session.command(sql))
    }

    fn execute(&mut self, sql: &str, params: &[Value<'_>]) -> Result<usize, Error> {
        refuse_nul(params)?;
        self.session.call(|session| session.execute(sql, params))
    }

    fn query(&mut self, sql: &str, params: &[Value<'_>], visit: Visit<'_>) -> Result<(), Error> {
        refuse_nul(params)?;
        let rows = self.session.call(|session| session.query(sql, params))?;
        rows.iter().try_for_each(|row| visit(&mut Row::new(row)))
    }

    fn query_many(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        let rows = self.session.call(|session| session.query(sql, &[values]))?;
        rows.iter().try_for_each(|row| visit(&mut Row::new(row)))
    }

    /// Sends an array for each column, so that one prepared statement serves any number of rows.
    fn insert(&mut self, table: &Table, rows: &[Values]) -> Result<(), Error> {
        let columns = table.list(|_, name, _| name.into());
        let arrays = table.list(|at, _, kind| {
            let kind = match kind {
                Kind::Integer => "bigint",
                Kind::Text => "text",
                Kind::Bytes => "bytea",
            };
            format!("${}::{kind}[]", at + 1)
        });
        let name = [&*self.prefix, table.name].concat();
        let sql = format!("INSERT INTO {name} ({columns}) SELECT * FROM unnest({arrays})");
        let column = |at: usize| rows.iter().map(|row| &row[at]).collect::<Vec<_>>();
        let params: Vec<_> = (0..table.columns.len()).map(column).collect();
        self.session.call(|session| session.execute(&sql, &params)).map(drop)
    }

    fn page(
        &mut self,
        table: &Table,
        after: Option<&[Value<'_>]>,
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        let key = table.list_key(|_, name, _| name.into());
        let mut sql = format!("SELECT {}", table.list(|_, name, _| name.into()));
        sql += &format!(" FROM {}", table.name);
        if after.is_some() {
            let marks = table.list_key(|at, _, _| format!("${}", at + 1));
            sql += &format!(" WHERE ({key}) > ({marks})");
        }
        sql += &format!(" ORDER BY {key} LIMIT {}", table.page_rows);
        self.query(&sql, after.unwrap_or_default(), visit)
    }

    fn server_id(&self) -> u64 {
        self.session.get().map_or(0, |session| session.timeline)
    }
}

impl ServerDriver for Postgres {
    fn stage(&mut self) -> Result<(), Error> {
        self.drop_staged()?;
        self.prefix = staging_prefix();
        let creations = tables::ALL.map(|Table { name, .. }| {
            format!("CREATE TABLE {}{name} (LIKE {name} INCLUDING ALL);", self.prefix)
        });
        self.command(&creations.concat())
    }

    /// The statements of one command share a transaction. The feed is the first table, and every
    /// reader locks it first, so the two cannot deadlock.
    fn swap_staged(&mut self) -> Result<(), Error> {
        let prefix = std::mem::take(&mut self.prefix);
        let renames = tables::ALL.map(|Table { name, .. }| {
            format!(
                "ALTER TABLE {name} RENAME TO {prefix}old_{name};
                ALTER TABLE {prefix}{name} RENAME TO {name};"
            )
        });
        self.command(&format!("SET LOCAL lock_timeout = '5s'; {}", renames.concat()))
    }

    fn drop_staged(&mut self) -> Result<(), Error> {
        self.call_afresh(|session| session.command(""))?;
        let staged = self.column::<String>(&format!(
            "SELECT quote_ident(tablename) FROM pg_tables
            WHERE schemaname = current_schema() AND starts_with(tablename, '{STAGED}')"
        ))?;
        staged.iter().try_for_each(|name| self.command(&format!("DROP TABLE IF EXISTS {name}")))
    }
}
