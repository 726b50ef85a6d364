use std::io;

/// Why the engine could not start or take a new table.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The operator's settings are at fault.
    #[error("{0}")]
    Setup(String),
    /// A snapshot or the feed is at fault.
    #[error("{name}: {cause}")]
    Table { name: String, cause: carom_table::Error },
    /// Control is out of reach, or refuses.
    #[error("{0}")]
    Control(String),
    /// The machine is at fault.
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: io::Error },
}

/// Says what was being done when a result failed.
pub(crate) trait Doing<T> {
    fn doing(self, what: impl std::fmt::Display) -> Result<T, Error>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: impl std::fmt::Display) -> Result<T, Error> {
        self.map_err(|cause| Error::Io { action: action.to_string(), cause })
    }
}

impl<T> Doing<T> for Result<T, carom_table::Error> {
    fn doing(self, name: impl std::fmt::Display) -> Result<T, Error> {
        self.map_err(|cause| Error::Table { name: name.to_string(), cause })
    }
}

impl Error {
    pub(crate) fn lent() -> Self {
        Self::Setup("another engine is taking over from this one".into())
    }
}
