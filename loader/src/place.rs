//! A place in a server's configuration.

use std::{io, rc::Rc};

/// Where a directive stands.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub file: Rc<str>,
    pub line: u64,
    /// What the sink knows the line by, among all the files of one input.
    pub number: u64,
}

impl Place {
    /// Another line of the same file.
    pub fn at(&self, line: u64) -> Self {
        Self { file: self.file.clone(), line, number: self.number - self.line + line }
    }

    /// A mistake here that fails the whole input.
    pub fn error(&self, what: &str) -> io::Error {
        io::Error::other(format!("{}, line {}: {what}", self.file, self.line))
    }
}
