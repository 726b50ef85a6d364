//! What a check says when it fails.

use std::fmt;

/// Why one value cannot be taken, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub cause: String,
    pub help: Option<String>,
    /// It is worth saying, but nothing that the file means is lost.
    pub is_warning: bool,
}

impl Refusal {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { cause: cause.to_string(), help: None, is_warning: false }
    }

    pub fn warning(cause: impl fmt::Display) -> Self {
        Self { is_warning: true, ..Self::new(cause) }
    }

    /// Names the member that it is about.
    pub fn at(self, place: &str) -> Self {
        Self { cause: format!("{place}: {}", self.cause), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        if let Some(help) = &self.help {
            write!(f, "\n  help: {help}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Refusal {}

/// A value as a message shows it: quoted, escaped and of bounded length.
pub fn quoted(value: &str) -> String {
    const SHOWN_CHARS: usize = 80;
    match value.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{:?}…", &value[..end]),
        None => format!("{value:?}"),
    }
}
