//! Text with variables: `${name}`, `${name|filter|filter}`, and `$$` for a dollar sign.

use super::filter::Filter;
use crate::{Refusal, quoted};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Something that a script can ask of a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    Scheme,
    /// `on` or `off`.
    Https,
    /// The scheme's usual one.
    Port,
    Host,
    Method,
    SentPath,
    SentQuery,
    Country,
    Language,
    Address,
    /// Its name, in lower case.
    Header(Box<[u8]>),
}

impl Fact {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "scheme" => Self::Scheme,
            "https" => Self::Https,
            "port" => Self::Port,
            "host" => Self::Host,
            "method" => Self::Method,
            "sent_path" => Self::SentPath,
            "sent_query" => Self::SentQuery,
            "country" => Self::Country,
            "language" => Self::Language,
            "address" => Self::Address,
            _ => Self::header(name.strip_prefix("header.")?),
        })
    }

    pub(super) fn header(name: &str) -> Self {
        Self::Header(name.to_ascii_lowercase().into_bytes().into())
    }

    /// Whether two visitors who ask for one URL can differ in it.
    pub(super) fn varies(&self) -> bool {
        matches!(self, Self::Country | Self::Language | Self::Address | Self::Header(_))
    }
}

/// A variable, known by a hash of its name so that rules can be compiled one by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name(u64);

impl Name {
    pub const PATH: Self = Self(0);
    pub const QUERY: Self = Self(1);

    pub fn new(name: &str) -> Result<Self, Refusal> {
        if name.is_empty() || name.contains(['|', '}']) || Fact::named(name).is_some() {
            return Err(Refusal::new(format!("{} cannot be a variable", quoted(name))));
        }
        Ok(match name {
            "path" => Self::PATH,
            "query" => Self::QUERY,
            _ => {
                let mut hasher = DefaultHasher::new();
                name.hash(&mut hasher);
                Self(hasher.finish())
            }
        })
    }
}

#[derive(Debug)]
pub enum Value {
    Text(Box<[u8]>),
    Variable(Name),
    Fact(Fact),
}

#[derive(Debug)]
pub struct Piece {
    pub value: Value,
    pub filters: Box<[Filter]>,
}

#[derive(Debug)]
pub struct Template(pub Box<[Piece]>);

impl Template {
    pub fn new(text: &str) -> Result<Self, Refusal> {
        let mut pieces = Vec::new();
        let mut literal = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            literal += before;
            if let Some(after) = after.strip_prefix('$') {
                literal.push('$');
                rest = after;
                continue;
            }
            let (inner, after) =
                after.strip_prefix('{').and_then(|it| it.split_once('}')).ok_or_else(|| {
                    Refusal::new(format!("a $ in {} starts no variable", quoted(text)))
                        .help("write ${name}, or $$ for a dollar sign")
                })?;
            pieces.extend(Piece::text(std::mem::take(&mut literal)));
            pieces.push(Piece::variable(inner)?);
            rest = after;
        }
        pieces.extend(Piece::text(literal + rest));
        Ok(Self(pieces.into()))
    }
}

impl Piece {
    fn text(text: String) -> Option<Self> {
        if text.is_empty() {
            return None;
        }
        Some(Self { value: Value::Text(text.into_bytes().into()), filters: Box::default() })
    }

    fn variable(written: &str) -> Result<Self, Refusal> {
        let mut words = written.split('|');
        let name = words.next().unwrap_or_default();
        let value = match Fact::named(name) {
            Some(fact) => Value::Fact(fact),
            None => Value::Variable(Name::new(name)?),
        };
        Ok(Self { value, filters: words.map(Filter::named).collect::<Result<_, _>>()? })
    }
}
