//! What a link with routes, limits or a regular expression carries in place of a destination.
//!
//! Its record has the status `Gone`, and the extension is printable text. An engine that knows no
//! extensions therefore keeps the record whole and answers 410. `docs/formats.md` draws the bytes.

mod fields;
mod read;
mod write;

pub(crate) use fields::{Fields, number};
pub(crate) use write::write;

use crate::Status;
use carom_link::script::Source;

pub const VERSION: u32 = 1;
/// No destination starts with it.
pub(crate) const MARKER: u8 = b'!';
const START: [u8; 2] = [MARKER, b'0' + VERSION as u8];

/// The first byte of each field.
pub(crate) mod tag {
    // Of a link, a route or a variant.
    pub const STATUS: u8 = b'S';
    pub const DESTINATION: u8 = b'D';
    pub const LABEL: u8 = b'N';
    pub const WEIGHT: u8 = b'W';
    pub const ROUTE: u8 = b'R';
    pub const VARIANT: u8 = b'V';
    // Of a link.
    pub const STARTS_AT: u8 = b'B';
    pub const EXPIRED_URL: u8 = b'E';
    pub const MAX_CLICKS: u8 = b'M';
    pub const CONFIRM: u8 = b'C';
    pub const PASSWORD: u8 = b'P';
    pub const REPLACE_QUERY: u8 = b'Q';
    pub const PREVIEW: u8 = b'O';
    pub const SCRIPT: u8 = b'X';
    // A route's conditions.
    pub const SCHEME: u8 = b's';
    pub const FROM: u8 = b'f';
    pub const UNTIL: u8 = b'u';
    pub const NETWORK: u8 = b'n';
    pub const LANGUAGE: u8 = b'l';
    pub const REFERRER: u8 = b'r';
    pub const DEVICE: u8 = b'd';
    pub const COUNTRY: u8 = b'c';
    pub const QUERY: u8 = b'q';
    pub const HEADER: u8 = b'h';
    pub const COOKIE: u8 = b'k';
    // Inside a condition or a preview.
    pub const VALUE: u8 = b'=';
    pub const IPV4: u8 = b'4';
    pub const IPV6: u8 = b'6';
    pub const PRESENT: u8 = b'+';
    pub const ABSENT: u8 = b'-';
    pub const MATCHES: u8 = b'~';
}

/// The bits of a scheme condition.
pub(crate) const HTTP: u64 = 1;
pub(crate) const HTTPS: u64 = 2;

/// The text is of a later version, or damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unreadable;

/// An extension whose own fields have been read. Its routes are read as they are tested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extension<'a> {
    pub status: Status,
    /// For a visit that no route takes. It may be empty.
    pub destination: &'a [u8],
    pub starts_at_ms: Option<u64>,
    pub expired_url: Option<&'a [u8]>,
    pub max_clicks: Option<u32>,
    pub confirm: bool,
    /// In the PHC format.
    pub password_hash: Option<&'a [u8]>,
    pub replace_query: bool,
    pub(crate) preview: Option<&'a [u8]>,
    /// Its JSON, percent-encoded.
    script: Option<&'a [u8]>,
    pub(crate) routes: &'a [u8],
}

impl<'a> Extension<'a> {
    #[inline]
    pub fn read(text: &'a [u8]) -> Result<Self, Unreadable> {
        let mut fields = Fields(text.strip_prefix(&START).ok_or(Unreadable)?);
        let mut extension = Self::default();
        while fields.0.first() != Some(&tag::ROUTE)
            && let Some((tag, value)) = fields.take()?
        {
            match tag {
                tag::STATUS => extension.status = status(value)?,
                tag::DESTINATION => extension.destination = value,
                tag::STARTS_AT => extension.starts_at_ms = Some(number(value)?),
                tag::EXPIRED_URL => extension.expired_url = Some(value),
                tag::MAX_CLICKS => extension.max_clicks = Some(number(value)? as u32),
                tag::CONFIRM => extension.confirm = true,
                tag::PASSWORD => extension.password_hash = Some(value),
                tag::REPLACE_QUERY => extension.replace_query = true,
                tag::PREVIEW => extension.preview = Some(value),
                tag::SCRIPT => extension.script = Some(value),
                _ => return Err(Unreadable),
            }
        }
        Ok(Self { routes: fields.0, ..extension })
    }

    /// Whether a visitor has to do or spend something to learn the destination.
    #[inline]
    pub fn is_guarded(&self) -> bool {
        self.max_clicks.is_some() || self.confirm || self.password_hash.is_some()
    }

    #[inline]
    pub fn has_preview(&self) -> bool {
        self.preview.is_some()
    }

    pub fn has_script(&self) -> bool {
        self.script.is_some()
    }

    pub fn script(&self) -> Result<Option<Source>, Unreadable> {
        let read = |encoded| {
            let json: Vec<u8> = percent_encoding::percent_decode(encoded).collect();
            serde_json::from_slice(&json).map_err(|_| Unreadable)
        };
        self.script.map(read).transpose()
    }

    /// Whether two visitors may get different answers at the same time.
    #[inline]
    pub fn depends_on_visitor(&self) -> bool {
        !self.routes.is_empty() || self.is_guarded() || self.has_preview()
    }

    /// The title, the description and the image's URL. A part that is not set is empty.
    pub fn preview(&self) -> [String; 3] {
        let mut parts = Fields(self.preview.unwrap_or_default());
        [(); 3].map(|()| {
            let (_, encoded) = parts.take().ok().flatten().unwrap_or_default();
            percent_encoding::percent_decode(encoded).decode_utf8_lossy().into()
        })
    }

    /// Lends everywhere that it can send a visitor.
    pub(crate) fn each_destination(
        &self,
        visit: &mut impl FnMut(&'a [u8]),
    ) -> Result<(), Unreadable> {
        if !self.destination.is_empty() {
            visit(self.destination);
        }
        if let Some(url) = self.expired_url {
            visit(url);
        }
        each_below(self.routes, &[tag::ROUTE, tag::VARIANT], tag::DESTINATION, visit)
    }

    /// Lends the regular expressions of its conditions, percent-encoded.
    pub(crate) fn each_expression(
        &self,
        visit: &mut impl FnMut(&'a [u8]),
    ) -> Result<(), Unreadable> {
        let parents = [tag::ROUTE, tag::QUERY, tag::HEADER, tag::COOKIE];
        each_below(self.routes, &parents, tag::MATCHES, visit)
    }
}

/// Lends the fields with the tag `wanted` that lie one or two levels down, within `parents`.
fn each_below<'a>(
    text: &'a [u8],
    parents: &[u8],
    wanted: u8,
    visit: &mut impl FnMut(&'a [u8]),
) -> Result<(), Unreadable> {
    let mut fields = Fields(text);
    while let Some((tag, value)) = fields.take()? {
        if tag == wanted {
            visit(value);
        } else if let Some(at) = parents.iter().position(|&parent| parent == tag) {
            each_below(value, &parents[at + 1..], wanted, visit)?;
        }
    }
    Ok(())
}

#[inline]
pub(crate) fn status(value: &[u8]) -> Result<Status, Unreadable> {
    let status = Status::ALL.get(number(value)? as usize).ok_or(Unreadable)?;
    let is_active = status.redirects() || matches!(status, Status::Gone | Status::Blocked);
    if is_active { Ok(*status) } else { Err(Unreadable) }
}
