//! Header compression (RFC 7541). We keep the table that a client fills, and fill none ourselves.

use crate::protocol::fields::{
    Fields, Span,
    coding::{put_number, put_text, take_number, take_text},
    response::Name,
};
use std::collections::VecDeque;

const TABLE_BYTES_MAX: usize = 4096;
/// What the RFC charges a field besides its name and value.
const FIELD_OVERHEAD_BYTES: usize = 32;
/// What a browser's first request puts into the table, so that it takes no reallocation.
const USUAL_ENTRIES: usize = 20;
const USUAL_TEXT_BYTES: usize = 768;

/// The static table from index 1. Only the first 16 entries have values.
const NAMES: [&str; 61] = [
    ":authority",
    ":method",
    ":method",
    ":path",
    ":path",
    ":scheme",
    ":scheme",
    ":status",
    ":status",
    ":status",
    ":status",
    ":status",
    ":status",
    ":status",
    "accept-charset",
    "accept-encoding",
    "accept-language",
    "accept-ranges",
    "accept",
    "access-control-allow-origin",
    "age",
    "allow",
    "authorization",
    "cache-control",
    "content-disposition",
    "content-encoding",
    "content-language",
    "content-length",
    "content-location",
    "content-range",
    "content-type",
    "cookie",
    "date",
    "etag",
    "expect",
    "expires",
    "from",
    "host",
    "if-match",
    "if-modified-since",
    "if-none-match",
    "if-range",
    "if-unmodified-since",
    "last-modified",
    "link",
    "location",
    "max-forwards",
    "proxy-authenticate",
    "proxy-authorization",
    "range",
    "referer",
    "refresh",
    "retry-after",
    "server",
    "set-cookie",
    "strict-transport-security",
    "transfer-encoding",
    "user-agent",
    "vary",
    "via",
    "www-authenticate",
];
const VALUES: [&str; 16] = [
    "",
    "GET",
    "POST",
    "/",
    "/index.html",
    "http",
    "https",
    "200",
    "204",
    "206",
    "304",
    "400",
    "404",
    "500",
    "",
    "gzip, deflate",
];

/// A field of the dynamic table. Its `start` counts from the first byte ever added, and wraps.
#[derive(Clone, Copy)]
struct Entry {
    start: u16,
    name_bytes: u16,
    value_bytes: u16,
}

pub struct Decoder {
    /// The dynamic table's names and values, oldest first, in one allocation.
    text: Vec<u8>,
    /// The `start` of the first byte of `text`.
    text_start: u16,
    /// Newest first.
    entries: VecDeque<Entry>,
    table_bytes_max: usize,
}

impl Default for Decoder {
    fn default() -> Self {
        Self {
            text: Vec::new(),
            text_start: 0,
            entries: VecDeque::new(),
            table_bytes_max: TABLE_BYTES_MAX,
        }
    }
}

impl Decoder {
    /// `None` if the block is invalid, after which the table cannot be trusted.
    pub fn decode(
        &mut self,
        mut block: &[u8],
        bytes_max: usize,
        fields: &mut Fields,
    ) -> Option<()> {
        fields.clear();
        // Updates of the table's size.
        while let Some(0x20..0x40) = block.first() {
            let wanted_bytes = take_number(&mut block, 5)?;
            if wanted_bytes > TABLE_BYTES_MAX {
                return None;
            }
            self.table_bytes_max = wanted_bytes;
            self.evict_for(0);
        }
        while let Some(&first) = block.first() {
            let span = match first {
                // A field from a table.
                0x80.. => {
                    let (name, value) = self.entry(take_number(&mut block, 7)?)?;
                    if fields.is_too_large() {
                        continue;
                    }
                    let start = fields.bytes.len();
                    fields.bytes.extend_from_slice(name);
                    fields.bytes.extend_from_slice(value);
                    Span { name: start, value: start + name.len(), end: fields.bytes.len() }
                }
                // A literal that enters the dynamic table.
                0x40.. => {
                    let span = self.take_literal(&mut block, 6, &mut fields.bytes)?;
                    self.insert(&fields.bytes[span.name..], span.value - span.name);
                    span
                }
                // The table's size may change only at the start of a block.
                0x20.. => return None,
                // A literal that enters no table.
                _ => self.take_literal(&mut block, 4, &mut fields.bytes)?,
            };
            fields.push(span, bytes_max);
        }
        Some(())
    }

    fn take_literal(&self, block: &mut &[u8], prefix_bits: u32, out: &mut Vec<u8>) -> Option<Span> {
        let name = out.len();
        match take_number(block, prefix_bits)? {
            0 => take_text(block, 7, out)?,
            index => out.extend_from_slice(self.entry(index)?.0),
        }
        let value = out.len();
        take_text(block, 7, out)?;
        Some(Span { name, value, end: out.len() })
    }

    fn entry(&self, index: usize) -> Option<(&[u8], &[u8])> {
        let at = index.checked_sub(1)?;
        if let Some(name) = NAMES.get(at) {
            return Some((name.as_bytes(), VALUES.get(at).unwrap_or(&"").as_bytes()));
        }
        let entry = self.entries.get(at - NAMES.len())?;
        let text = &self.text[entry.start.wrapping_sub(self.text_start).into()..];
        let (name, rest) = text.split_at(entry.name_bytes.into());
        Some((name, &rest[..entry.value_bytes.into()]))
    }

    fn insert(&mut self, field: &[u8], name_bytes: usize) {
        let charged_bytes = field.len() + FIELD_OVERHEAD_BYTES;
        self.evict_for(charged_bytes);
        if charged_bytes > self.table_bytes_max {
            return;
        }
        if self.entries.capacity() == 0 {
            self.entries.reserve(USUAL_ENTRIES);
            self.text.reserve(USUAL_TEXT_BYTES);
        }
        self.entries.push_front(Entry {
            start: self.text_start.wrapping_add(self.text.len() as u16),
            name_bytes: name_bytes as u16,
            value_bytes: (field.len() - name_bytes) as u16,
        });
        self.text.extend_from_slice(field);
    }

    /// Drops the oldest entries until `room_bytes` more would fit, or none is left.
    fn evict_for(&mut self, room_bytes: usize) {
        let mut evicted_bytes = 0;
        while self.text.len() - evicted_bytes
            + self.entries.len() * FIELD_OVERHEAD_BYTES
            + room_bytes
            > self.table_bytes_max
            && let Some(oldest) = self.entries.pop_back()
        {
            evicted_bytes += usize::from(oldest.name_bytes + oldest.value_bytes);
        }
        self.text.drain(..evicted_bytes);
        self.text_start = self.text_start.wrapping_add(evicted_bytes as u16);
    }
}

/// Says that our own table is empty, which a client that has set its size waits to hear.
pub const NO_TABLE: u8 = 0x20;

/// Writes a field that is not indexed, with a value in pieces.
#[inline]
pub fn encode(name: Name, value: &[&[u8]], out: &mut Vec<u8>) {
    let mut from_table = |index| put_number(0, index, 4, out);
    match name {
        Name::Status => from_table(8),
        Name::Allow => from_table(22),
        Name::CacheControl => from_table(24),
        Name::ContentLength => from_table(28),
        Name::ContentType => from_table(31),
        Name::Date => from_table(33),
        Name::Location => from_table(46),
        Name::RetryAfter => from_table(53),
        Name::StrictTransportSecurity => from_table(56),
        Name::AltSvc => {
            out.push(0);
            put_text(&[b"alt-svc"], out);
        }
    }
    put_text(value, out);
}
