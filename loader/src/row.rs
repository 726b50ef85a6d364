//! From a row's cells to a link.

use crate::{
    Link, Options, Refusal,
    columns::{FIELDS, Field},
    dates,
    error::quoted,
    source::{self, Source},
};
use carom_table::Status;

/// One row of any format: the text of each field, empty where the row has none.
#[derive(Clone, Copy, Default)]
pub struct Row<'a>(pub [&'a str; FIELDS]);

impl<'a> Row<'a> {
    fn text(&self, field: Field) -> &'a str {
        self.0[field as usize]
    }

    fn optional<T>(
        &self,
        field: Field,
        parse: impl FnOnce(&'a str) -> Result<T, Refusal>,
    ) -> Result<Option<T>, Refusal> {
        match self.text(field) {
            "" | "NULL" | "null" | "\\N" => Ok(None),
            text => parse(text).map(Some),
        }
    }

    /// The link, and whether its status is a default because the row gives none.
    pub fn link(&self, options: &Options) -> Result<(Link, bool), Refusal> {
        let mut source = Source::parse(self.text(Field::Source))?;
        if source.domain.is_empty() {
            source.domain = self
                .optional(Field::Domain, source::domain)?
                .or_else(|| options.domain.clone())
                .unwrap_or_default();
        }
        let (mut given, mut suspended) = (None, None);
        for field in [Field::Status, Field::State] {
            match self.optional(field, status)?.flatten() {
                Some(status @ (Status::Blocked | Status::Deleted | Status::Disabled)) => {
                    suspended = Some(status)
                }
                Some(status) => given = Some(status),
                None => {}
            }
        }
        let by_source = if source.rooted { Status::MovedPermanently } else { Status::Found };
        let status = given.or(options.status).unwrap_or(by_source);
        let destination = match self.text(Field::Destination) {
            "" | "-" if !suspended.unwrap_or(status).redirects() => String::new(),
            text => options.policy.clean(text)?,
        };
        let date = |text| dates::parse_ms(text, options.date_order);
        let tags =
            self.text(Field::Tags).split(['|', ',']).map(str::trim).filter(|tag| !tag.is_empty());
        let link = Link {
            key: source.key()?,
            ignore_case: self.optional(Field::IgnoreCase, flag)?.unwrap_or(options.ignore_case),
            destination,
            status,
            suspended,
            expires_at_ms: self.optional(Field::Expires, date)?,
            cache_s: self
                .optional(Field::Cache, count)?
                .map(|seconds| seconds.min(u32::MAX.into()) as u32),
            forward_query: self
                .optional(Field::ForwardQuery, flag)?
                .unwrap_or(options.forward_query),
            title: Some(self.text(Field::Title)).filter(|title| !title.is_empty()).map(Into::into),
            tags: tags.map(Into::into).collect(),
            created_at_ms: self.optional(Field::Created, date)?,
            owner: self.optional(Field::Owner, |owner| Ok(owner.into()))?,
            clicks: self.optional(Field::Clicks, count)?.unwrap_or(0),
        };
        Ok((link, given.is_none()))
    }
}

/// `None` for a word that only says that the link is live.
pub fn status(text: &str) -> Result<Option<Status>, Refusal> {
    let known = match &*text.to_ascii_lowercase() {
        "active" | "enabled" | "live" => return Ok(None),
        "permanent" => Some(Status::MovedPermanently),
        "temporary" | "temp" => Some(Status::Found),
        "seeother" => Some(Status::SeeOther),
        "gone" => Some(Status::Gone),
        "disabled" | "inactive" => Some(Status::Disabled),
        "deleted" => Some(Status::Deleted),
        "blocked" => Some(Status::Blocked),
        // As in `301 Moved Permanently`, or a spreadsheet's `301.0`.
        other => other
            .split([' ', '.', ','])
            .next()
            .and_then(|code| code.parse().ok())
            .and_then(Status::from_code),
    };
    let unknown = || {
        Refusal::new(format!("{} is not a status", quoted(text)))
            .help("use 301, 302, 303, 307, 308, 410 or 451")
    };
    known.map(Some).ok_or_else(unknown)
}

pub fn flag(text: &str) -> Result<bool, Refusal> {
    match &*text.to_ascii_lowercase() {
        "true" | "yes" | "y" | "on" | "1" | "1.0" => Ok(true),
        "false" | "no" | "n" | "off" | "0" | "0.0" => Ok(false),
        _ => Err(Refusal::new(format!("{} is neither true nor false", quoted(text)))),
    }
}

/// A count has no fraction, so a mark before three digits can only group thousands.
fn count(text: &str) -> Result<u64, Refusal> {
    let whole = [".0", ".00", ",0", ",00"]
        .iter()
        .find_map(|zeros| text.strip_suffix(zeros))
        .unwrap_or(text);
    let groups = || whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']);
    let number = groups()
        .skip(1)
        .all(|group| group.len() == 3)
        .then(|| groups().collect::<String>().parse::<i64>().ok());
    number
        .flatten()
        .and_then(|number| number.try_into().ok())
        .ok_or_else(|| Refusal::new(format!("{} is not a whole number", quoted(text))))
}
