//! A connection to either database. Statements are written for SQLite, in words that MySQL has too.

use super::{
    mysql::{self, Mysql},
    param::Params,
};
use crate::Error;
use rusqlite::{Connection, params_from_iter, types::FromSql};
use std::{cell::RefCell, path::Path, time::Duration};

/// Each file of this module gives it the queries on one table.
pub struct Db(pub(super) Backend);

pub(super) enum Backend {
    Sqlite(Connection),
    Mysql(Box<RefCell<Mysql>>),
}

pub enum Row<'a> {
    Sqlite(&'a rusqlite::Row<'a>),
    Mysql(&'a ::mysql::Row),
}

impl Row<'_> {
    pub fn get<T: FromSql>(&self, column: usize) -> rusqlite::Result<T> {
        match self {
            Self::Sqlite(row) => row.get(column),
            Self::Mysql(row) => mysql::cell(row, column),
        }
    }
}

impl Db {
    pub(super) fn open_file(path: &Path) -> Result<Self, Error> {
        let connection = Connection::open(path)?;
        connection.busy_timeout(Duration::from_secs(5))?;
        connection.set_prepared_statement_cache_capacity(64);
        Ok(Self(Backend::Sqlite(connection)))
    }

    pub(super) fn sqlite(&self) -> Option<&Connection> {
        if let Backend::Sqlite(connection) = &self.0 { Some(connection) } else { None }
    }

    pub(super) fn mysql(&self) -> Option<std::cell::RefMut<'_, Mysql>> {
        if let Backend::Mysql(mysql) = &self.0 { Some(mysql.borrow_mut()) } else { None }
    }

    /// For the few statements that differ.
    pub(super) fn either<'a>(&self, sqlite: &'a str, mysql: &'a str) -> &'a str {
        if self.sqlite().is_some() { sqlite } else { mysql }
    }

    /// Gives the number of rows that it found to change.
    pub(super) fn run(&self, sql: &str, params: Params<'_>) -> Result<usize, Error> {
        match &self.0 {
            Backend::Sqlite(connection) => Ok(connection
                .prepare_cached(sql)?
                .execute(params_from_iter(params.iter().map(|param| param.value())))?),
            Backend::Mysql(mysql) => mysql.borrow_mut().run(sql, params),
        }
    }

    /// An `INSERT` of one whole row that no constraint can refuse. MySQL gets many at a time.
    pub(super) fn insert(&self, sql: &str, params: Params<'_>) -> Result<(), Error> {
        match self.mysql() {
            Some(mut mysql) => mysql.defer(sql, params),
            None => self.run(sql, params).map(drop),
        }
    }

    pub(super) fn each(
        &self,
        sql: &str,
        params: Params<'_>,
        visit: impl FnMut(&Row<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.mysql().map_or(Ok(()), |mut mysql| mysql.flush())?;
        self.each_sent(sql, params, visit)
    }

    /// Does not see the rows that [`Db::insert`] holds back.
    pub(super) fn each_sent(
        &self,
        sql: &str,
        params: Params<'_>,
        mut visit: impl FnMut(&Row<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let connection = match &self.0 {
            Backend::Sqlite(connection) => connection,
            Backend::Mysql(mysql) => return mysql.borrow_mut().each(sql, params, &mut visit),
        };
        let mut statement = connection.prepare_cached(sql)?;
        let mut rows =
            statement.query(params_from_iter(params.iter().map(|param| param.value())))?;
        while let Some(row) = rows.next()? {
            visit(&Row::Sqlite(row))?;
        }
        Ok(())
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: Params<'_>,
        mut read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        let mut all = Vec::new();
        self.each(sql, params, |row| Ok(read(row).map(|item| all.push(item))?)).map(|()| all)
    }

    /// For a query that gives one row at most.
    pub(super) fn first<T>(
        &self,
        sql: &str,
        params: Params<'_>,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>, Error> {
        Ok(self.all(sql, params, read)?.pop())
    }

    pub(super) fn only<T>(
        &self,
        sql: &str,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        Ok(self.first(sql, &[], read)?.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// One that is `writing` has the store to itself, among all controls.
    pub(super) fn begin(&self, writing: bool) -> Result<(), Error> {
        match self.mysql() {
            Some(mut mysql) => mysql.begin(writing),
            None => self.run(if writing { "BEGIN IMMEDIATE" } else { "BEGIN" }, &[]).map(drop),
        }
    }

    /// Commits after a success, and otherwise rolls back.
    pub(super) fn end<T>(&self, outcome: Result<T, Error>) -> Result<T, Error> {
        let committed = outcome.and_then(|result| match self.mysql() {
            Some(mut mysql) => mysql.commit().map(|()| result),
            None => self.run("COMMIT", &[]).map(|_| result),
        });
        committed.inspect_err(|_| match self.mysql() {
            Some(mut mysql) => mysql.roll_back(),
            None => _ = self.run("ROLLBACK", &[]),
        })
    }

    pub(super) fn transaction<T>(
        &self,
        writing: bool,
        work: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.end(self.begin(writing).and_then(|()| work()))
    }

    /// Begins one write of a group.
    pub(super) fn save_point(&self) -> Result<(), Error> {
        match self.mysql() {
            Some(mut mysql) => mysql.save_point(),
            None => self.run("SAVEPOINT one", &[]).map(drop),
        }
    }

    /// Keeps that write, or undoes it after a `failure`. An error ends the whole group.
    pub(super) fn settle(&self, failure: Option<Error>) -> Result<(), Error> {
        match (&self.0, failure) {
            (Backend::Mysql(mysql), failure) => mysql.borrow_mut().settle(failure),
            // After some errors, such as a full disk, SQLite has rolled everything back.
            (Backend::Sqlite(connection), Some(error)) if connection.is_autocommit() => Err(error),
            (Backend::Sqlite(connection), Some(_)) => {
                Ok(connection.execute_batch("ROLLBACK TO one; RELEASE one")?)
            }
            (Backend::Sqlite(_), None) => self.run("RELEASE one", &[]).map(drop),
        }
    }
}
