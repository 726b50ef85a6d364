//! Which database holds the store.

#[cfg(feature = "mysql")]
use super::mysql::{self, Mysql};
#[cfg(feature = "postgres")]
use super::postgres::{self, Postgres};
use super::{
    Db,
    driver::{Driver, Purpose, ServerDriver},
    sqlite::Sqlite,
};
use crate::Error;
use std::path::PathBuf;

#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    /// Several controls may share it.
    Server(Server),
}

#[derive(Clone)]
pub enum Server {
    #[cfg(feature = "mysql")]
    Mysql(mysql::Server),
    #[cfg(feature = "postgres")]
    Postgres(Box<postgres::Server>),
}

impl Server {
    fn name(&self) -> &'static str {
        match *self {
            #[cfg(feature = "mysql")]
            Self::Mysql(_) => "MySQL",
            #[cfg(feature = "postgres")]
            Self::Postgres(_) => "PostgreSQL",
        }
    }

    pub(super) fn driver(&self, purpose: Purpose) -> Box<dyn ServerDriver> {
        match *self {
            #[cfg(feature = "mysql")]
            Self::Mysql(ref server) => Box::new(Mysql::new(server, purpose)),
            #[cfg(feature = "postgres")]
            Self::Postgres(ref server) => Box::new(Postgres::new(server, purpose)),
        }
    }
}

impl Location {
    pub fn parse(url: &str) -> Result<Self, Error> {
        match url.split_once("://") {
            Some(("mysql", _)) => cfg_select! {
                feature = "mysql" => Ok(Self::Server(Server::Mysql(mysql::Server::parse(url)?))),
                _ => Err(Error::not_built("mysql")),
            },
            Some(("postgres" | "postgresql", _)) => cfg_select! {
                feature = "postgres" => {
                    Ok(Self::Server(Server::Postgres(Box::new(postgres::Server::parse(url)?))))
                }
                _ => Err(Error::not_built("postgres")),
            },
            _ => Err(Error::Refused(
                "it is no URL like mysql://user:password@host/database or postgres://user:password@host/database"
                    .into(),
            )),
        }
    }

    pub fn database_name(&self) -> &'static str {
        match self {
            Self::File(_) => "SQLite",
            Self::Server(server) => server.name(),
        }
    }

    /// It connects when it is first used.
    pub(super) fn db(&self, purpose: Purpose) -> Db {
        let driver: Box<dyn Driver> = match self {
            Self::File(path) => Box::new(Sqlite::new(path, purpose)),
            Self::Server(server) => server.driver(purpose),
        };
        Db::new(driver)
    }
}
