//! The store in MySQL or MariaDB.

mod statements;
mod url;

pub use url::Server;

use super::{
    driver::{
        Access, Driver, Purpose, ROWS_OF_A_CUT_QUERY, STAGED, ServerDriver, Visit,
        missing_migrations, staging_prefix,
    },
    reconnect::{Reconnecting, unconfirmed},
    statements::Statements,
    tables::{self, Table, Values},
    value::{Cell, Cells, Row, Value},
};
use crate::Error;
use mysql::{Conn, DriverError, OptsBuilder, prelude::Queryable};
use std::{fmt::Write, time::Duration};

/// MySQL cannot undo these, so each statement must be safe to repeat.
const MIGRATIONS: [&str; 4] = [
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    include_str!("migrations/4.sql"),
];
/// What a repeated `ALTER TABLE` fails with: a column or an index is there already, or is gone.
const DONE_ALREADY: [u16; 3] = [1060, 1061, 1091];
const STATEMENT_BYTES_ENOUGH: usize = 1 << 20;

struct Session {
    connection: Conn,
    server_id: u64,
}

pub struct Mysql {
    server: Server,
    purpose: Purpose,
    session: Reconnecting<Session>,
    /// Ahead of the name of each table that is inserted into.
    prefix: String,
}

fn connect(server: &Server, purpose: Purpose) -> mysql::Result<Session> {
    let (timeout_s, settings) = match purpose {
        Purpose::Reading => (30, None),
        // A control that is paused or cut off in a transaction loses the lock after 4 s.
        Purpose::Writing => {
            (10, Some("SET SESSION wait_timeout = 4, innodb_lock_wait_timeout = 8"))
        }
        Purpose::Maintenance => (3600, Some("SET SESSION wait_timeout = 30")),
    };
    let mut init = vec!["SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"];
    init.extend(settings);
    let timeout = Some(Duration::from_secs(timeout_s));
    let options = OptsBuilder::from_opts(server.options.clone())
        .read_timeout(timeout)
        .write_timeout(timeout)
        .init(init);
    let mut connection = match Conn::new(options.clone()) {
        Err(mysql::Error::DriverError(DriverError::TlsNotSupported)) if server.is_tls_optional => {
            Conn::new(options.ssl_opts(None))?
        }
        connected => connected?,
    };
    let server_id = connection.query_first("SELECT @@server_id")?.unwrap_or(0);
    Ok(Session { connection, server_id })
}

fn failed(cause: mysql::Error) -> Error {
    Error::Unavailable(match cause {
        mysql::Error::MySqlError(refusal) => format!("MySQL refuses: {refusal}"),
        other => format!("MySQL is out of reach: {other}"),
    })
}

impl Mysql {
    pub fn new(server: &Server, purpose: Purpose) -> Self {
        Self {
            server: server.clone(),
            purpose,
            session: Reconnecting::default(),
            prefix: "".into(),
        }
    }

    fn call<T>(&mut self, call: impl FnOnce(&mut Conn) -> mysql::Result<T>) -> Result<T, Error> {
        self.session.call(|session| call(&mut session.connection).map_err(failed))
    }

    /// For what is safe to repeat, outside a transaction.
    fn call_afresh<T>(&mut self, call: impl Fn(&mut Conn) -> mysql::Result<T>) -> Result<T, Error> {
        self.session.call_afresh(
            || connect(&self.server, self.purpose).map_err(failed),
            |session| call(&mut session.connection).map_err(failed),
        )
    }

    fn tables_like(&mut self, pattern: &str) -> Result<Vec<String>, Error> {
        self.call_afresh(|connection| connection.query(format!("SHOW TABLES LIKE '{pattern}'")))
    }
}

impl Driver for Mysql {
    fn statements(&self) -> &'static Statements {
        &statements::STATEMENTS
    }

    fn migrate(&mut self) -> Result<(), Error> {
        // With the short timeout first, or a port that speaks no MySQL would be waited on for long.
        let present = Self::new(&self.server, Purpose::Writing).tables_like("%")?;
        let has = |name: &str| present.iter().any(|table| table == name);
        // The table `carom` is made first, so a store that is half made has it.
        let mut done = None;
        if has("carom") {
            done =
                self.call_afresh(|connection| connection.query_first("SELECT version FROM carom"))?;
        } else if let Some(Table { name, .. }) =
            tables::ALL.into_iter().find(|table| has(table.name))
        {
            return Err(Error::Refused(format!(
                "the database has a table {name} that is not carom's; give carom an empty database"
            )));
        }
        self.call_afresh(|connection| connection.ping())?;
        let missing = missing_migrations(&MIGRATIONS, done.unwrap_or(0))?;
        if missing.is_empty() {
            return Ok(());
        }
        for statement in missing.iter().flat_map(|migration| migration.split_terminator(";\n")) {
            self.call(|connection| match connection.query_drop(statement) {
                Err(mysql::Error::MySqlError(error)) if DONE_ALREADY.contains(&error.code) => {
                    Ok(())
                }
                outcome => outcome,
            })?;
        }
        self.command(&format!(
            "UPDATE carom SET version = greatest(version, {})",
            MIGRATIONS.len()
        ))?;
        // In case the server's default is not to commit each statement.
        self.command("COMMIT")
    }

    fn begin(&mut self, access: Access) -> Result<(), Error> {
        self.call_afresh(|connection| connection.query_drop("BEGIN"))?;
        if access == Access::Write {
            // The transaction's view is taken after the lock, at its first plain read.
            self.command("SELECT id FROM carom WHERE id = 1 FOR UPDATE")?;
        }
        Ok(())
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
        self.call(|connection| connection.query_drop(sql))
    }

    fn execute(&mut self, sql: &str, params: &[Value<'_>]) -> Result<usize, Error> {
        self.call(|connection| {
            connection.exec_drop(sql, bound(params))?;
            Ok(connection.affected_rows() as usize)
        })
    }

    fn query(&mut self, sql: &str, params: &[Value<'_>], visit: Visit<'_>) -> Result<(), Error> {
        let rows: Vec<mysql::Row> = self.call(|connection| connection.exec(sql, bound(params)))?;
        rows.iter().try_for_each(|row| visit(&mut Row::new(row)))
    }

    fn query_many(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        // Few lengths make few prepared statements.
        let count = values.len().next_power_of_two();
        let padded: Vec<_> = values.iter().cycle().take(count).cloned().collect();
        let (start, list) = sql.split_once(" IN (").expect("it ends in a list of one item");
        let items = vec![&list[..list.len() - 1]; count].join(", ");
        self.query(&format!("{start} IN ({items}) LIMIT {ROWS_OF_A_CUT_QUERY}"), &padded, visit)
    }

    fn insert(&mut self, table: &Table, rows: &[Values]) -> Result<(), Error> {
        let columns = table.list(|_, name, _| format!("`{name}`"));
        let start = format!("INSERT INTO {}{} ({columns}) VALUES ", self.prefix, table.name);
        let mut rows = rows.iter().peekable();
        while rows.peek().is_some() {
            let mut sql = start.clone();
            while let Some(row) = rows.next_if(|_| sql.len() < STATEMENT_BYTES_ENOUGH) {
                write_row(&mut sql, row);
            }
            self.command(sql.trim_end_matches(','))?;
        }
        Ok(())
    }

    fn page(
        &mut self,
        table: &Table,
        after: Option<&[Value<'_>]>,
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        let columns = table.list(|_, name, _| format!("`{name}`"));
        let key = table.list_key(|_, name, _| format!("`{name}`"));
        // MySQL makes no range of an index from a comparison of rows.
        let (filter, params) = match (after, table.columns) {
            (None, _) => (String::new(), Vec::new()),
            (Some([one, two]), [(first, _), (second, _), ..]) => (
                format!("WHERE `{first}` > ? OR (`{first}` = ? AND `{second}` > ?)"),
                vec![one.clone(), one.clone(), two.clone()],
            ),
            (Some(after), _) => (format!("WHERE {key} > ?"), after.to_vec()),
        };
        let Table { name, page_rows, .. } = table;
        let sql = format!("SELECT {columns} FROM {name} {filter} ORDER BY {key} LIMIT {page_rows}");
        self.query(&sql, &params, visit)
    }

    fn server_id(&self) -> u64 {
        self.session.get().map_or(0, |session| session.server_id)
    }
}

impl ServerDriver for Mysql {
    fn stage(&mut self) -> Result<(), Error> {
        self.drop_staged()?;
        self.prefix = staging_prefix();
        for Table { name, .. } in tables::ALL {
            self.command(&format!("CREATE TABLE {}{name} LIKE {name}", self.prefix))?;
        }
        Ok(())
    }

    fn swap_staged(&mut self) -> Result<(), Error> {
        let prefix = std::mem::take(&mut self.prefix);
        let renames = tables::ALL.map(|Table { name, .. }| {
            format!("{name} TO {prefix}old_{name}, {prefix}{name} TO {name}")
        });
        self.command(&format!("RENAME TABLE {}", renames.join(", ")))
    }

    fn drop_staged(&mut self) -> Result<(), Error> {
        for name in self.tables_like(&format!("{STAGED}%"))? {
            self.command(&format!("DROP TABLE IF EXISTS `{name}`"))?;
        }
        Ok(())
    }
}

fn bound(params: &[Value<'_>]) -> Vec<mysql::Value> {
    let convert = |param: &Value<'_>| match param {
        Value::Null => mysql::Value::NULL,
        Value::Integer(number) => mysql::Value::Int(*number),
        Value::Text(text) => mysql::Value::Bytes(text.as_bytes().into()),
        Value::Bytes(bytes) => mysql::Value::Bytes(bytes.to_vec()),
    };
    params.iter().map(convert).collect()
}

/// Appends `(…),`.
fn write_row(sql: &mut String, row: &[Value<'_>]) {
    for (at, value) in row.iter().enumerate() {
        sql.push(if at == 0 { '(' } else { ',' });
        match value {
            Value::Null => sql.push_str("NULL"),
            Value::Integer(number) => write!(sql, "{number}").expect("a string takes any text"),
            Value::Text(text) => write_hex(sql, text.as_bytes()),
            Value::Bytes(bytes) => write_hex(sql, bytes),
        }
    }
    sql.push_str("),");
}

/// In hex, no setting of the server can change how the bytes are read.
fn write_hex(sql: &mut String, bytes: &[u8]) {
    let digit = |value: u8| char::from(b"0123456789abcdef"[usize::from(value)]);
    sql.push_str("x'");
    sql.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
    sql.push('\'');
}

impl Cells for mysql::Row {
    fn cell(&self, column: usize) -> Option<Cell<'_>> {
        match self.as_ref(column)? {
            mysql::Value::NULL => Some(Cell::Null),
            mysql::Value::Int(number) => Some(Cell::Integer(*number)),
            mysql::Value::UInt(number) => i64::try_from(*number).ok().map(Cell::Integer),
            mysql::Value::Bytes(bytes) => Some(Cell::Bytes(bytes)),
            _ => None,
        }
    }
}
