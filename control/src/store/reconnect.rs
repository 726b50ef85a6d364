//! A connection to a database server that is made again after it has been lost.

use crate::Error;
use std::time::{Duration, Instant};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// After a failure to connect, callers hear of it at once for this long.
const REMEMBER_FAILURE_FOR: Duration = Duration::from_millis(500);

pub struct Reconnecting<C> {
    connection: Option<C>,
    failure: Option<(Error, Instant)>,
}

impl<C> Default for Reconnecting<C> {
    fn default() -> Self {
        Self { connection: None, failure: None }
    }
}

impl<C> Reconnecting<C> {
    pub fn get(&self) -> Option<&C> {
        self.connection.as_ref()
    }

    pub fn disconnect(&mut self) {
        self.connection = None;
    }

    /// Any error ends the connection, and with it the transaction.
    pub fn call<T>(&mut self, call: impl FnOnce(&mut C) -> Result<T, Error>) -> Result<T, Error> {
        let Some(connection) = &mut self.connection else {
            return Err(Error::Unavailable("the connection to the store is lost".into()));
        };
        call(connection).inspect_err(|_| self.connection = None)
    }

    /// For the first call after a pause, during which the server may have closed the connection.
    pub fn call_afresh<T>(
        &mut self,
        connect: impl FnOnce() -> Result<C, Error>,
        call: impl Fn(&mut C) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if let Ok(result) = self.call(&call) {
            return Ok(result);
        }
        if let Some((error, _)) =
            self.failure.as_ref().filter(|(_, at)| at.elapsed() < REMEMBER_FAILURE_FOR)
        {
            return Err(error.clone());
        }
        let connected = connect();
        self.failure = connected.as_ref().err().map(|error| (error.clone(), Instant::now()));
        self.connection = Some(connected?);
        self.call(call)
    }
}

pub fn unconfirmed(cause: Error) -> Error {
    Error::Unavailable(format!(
        "a commit was not confirmed, and may or may not have happened: {cause}"
    ))
}
