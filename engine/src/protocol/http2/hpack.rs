//! Header compression (RFC 7541). We keep the table that a client fills, and fill none ourselves.

use crate::protocol::fields::{
    Fields, Span,
    coding::{put_number, take_number, take_text},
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

/// The places in the static table of the names that responses have.
pub mod name {
    pub const STATUS: usize = 8;
    pub const ALLOW: usize = 22;
    pub const CACHE_CONTROL: usize = 24;
    pub const CONTENT_LENGTH: usize = 28;
    pub const CONTENT_TYPE: usize = 31;
    pub const DATE: usize = 33;
    pub const LOCATION: usize = 46;
    pub const RETRY_AFTER: usize = 53;
    pub const STRICT_TRANSPORT_SECURITY: usize = 56;
}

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
        while let Some(0x20..0x40) = block.first() {
            let wanted_bytes = take_number(&mut block, 5)?;
            self.table_bytes_max = (wanted_bytes <= TABLE_BYTES_MAX).then_some(wanted_bytes)?;
            self.evict_for(0);
        }
        while let Some(&first) = block.first() {
            let span = match first {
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
                0x40.. => {
                    let span = self.take_literal(&mut block, 6, &mut fields.bytes)?;
                    self.insert(&fields.bytes[span.name..], span.value - span.name);
                    span
                }
                // The table's size may change only at the start of a block.
                0x20.. => return None,
                _ => self.take_literal(&mut block, 4, &mut fields.bytes)?,
            };
            fields.push(span, bytes_max);
        }
        Some(())
    }

    fn take_literal(&self, block: &mut &[u8], prefix_bits: u32, out: &mut Vec<u8>) -> Option<Span> {
        let name = out.len();
        match take_number(block, prefix_bits)? {
            0 => take_text(block, out)?,
            index => out.extend_from_slice(self.entry(index)?.0),
        }
        let value = out.len();
        take_text(block, out)?;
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

/// Writes a field that is not indexed, with one of the [`name`]s and a value in pieces.
pub fn encode(name: usize, value: &[&[u8]], out: &mut Vec<u8>) {
    put_number(name, 4, out);
    put_number(value.iter().map(|piece| piece.len()).sum(), 7, out);
    for piece in value {
        out.extend_from_slice(piece);
    }
}
