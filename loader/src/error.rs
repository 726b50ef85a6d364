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

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl std::error::Error for Refusal {}

/// A refused row.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{file}, line {line}: {refusal}")]
pub struct Problem {
    pub file: String,
    pub line: u64,
    pub refusal: Refusal,
}

/// Why a whole file, or a whole build, has failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {file}: {cause}")]
    Read { file: String, cause: std::io::Error },
    #[error("cannot write {file}: {cause}")]
    Write { file: String, cause: carom_table::Error },
    #[error(
        "nothing was written, because of the rows above\n  help: mend them, or pass --skip-bad to keep the rest"
    )]
    BadRows,
}

/// A value as a message shows it: quoted, escaped and of bounded length.
pub(crate) fn quoted(value: &str) -> String {
    const SHOWN_CHARS: usize = 80;
    match value.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{:?}…", &value[..end]),
        None => format!("{value:?}"),
    }
}
