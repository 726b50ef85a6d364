//! What can go wrong in the embedded sink. `damage` turns it into a message that names the file.

use super::file_name::FileName;
use crate::Error;
use rusqlite::ErrorCode;

pub enum Fault {
    DamagedDatabase(String),
    DamagedFile(FileName, String),
    /// A failure in the database that may be transient, such as a full disk.
    Database(rusqlite::Error),
    /// The same in the directory of raw events.
    Disk(std::io::Error),
    /// The caller's or the store's.
    Other(Error),
}

impl From<rusqlite::Error> for Fault {
    fn from(cause: rusqlite::Error) -> Self {
        let is_malformed = matches!(
            cause.sqlite_error_code(),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
        );
        let is_wrong_value = matches!(
            cause,
            rusqlite::Error::InvalidColumnType(..)
                | rusqlite::Error::IntegralValueOutOfRange(..)
                | rusqlite::Error::FromSqlConversionFailure(..)
        );
        if is_malformed || is_wrong_value {
            Self::DamagedDatabase(cause.to_string())
        } else {
            Self::Database(cause)
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(cause: std::io::Error) -> Self {
        Self::Disk(cause)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}
