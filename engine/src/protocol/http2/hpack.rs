//! Header compression (RFC 7541). Decoding allocates only for a field that the client indexes.

use super::huffman;
use crate::limits::HEADERS_MAX;
use std::collections::VecDeque;

const TABLE_BYTES_MAX: usize = 4096;
/// What the RFC charges a field besides its name and value.
const FIELD_OVERHEAD_BYTES: usize = 32;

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

/// The fields of the block that was decoded last. One serves all of a reactor's connections.
#[derive(Default)]
pub struct Fields {
    bytes: Vec<u8>,
    /// Where each name starts, and where its value starts and ends.
    spans: Vec<[usize; 3]>,
    /// Some were left out: a few bytes can name a long field many times.
    pub too_large: bool,
}

impl Fields {
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.spans
            .iter()
            .map(|&[name, value, end]| (&self.bytes[name..value], &self.bytes[value..end]))
    }
}

pub struct Decoder {
    /// Newest first: a name and its value, and the name's length.
    table: VecDeque<(Box<[u8]>, usize)>,
    bytes: usize,
    bytes_max: usize,
}

impl Default for Decoder {
    fn default() -> Self {
        Self { table: VecDeque::new(), bytes: 0, bytes_max: TABLE_BYTES_MAX }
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
        fields.bytes.clear();
        fields.spans.clear();
        fields.too_large = false;
        while let Some(&first) = block.first() {
            let (prefix_bits, whole, to_index) = match first {
                0x80.. => (7, true, false),
                0x40.. => (6, false, true),
                0x20.. if fields.spans.is_empty() => {
                    self.bytes_max =
                        take_number(&mut block, 5).filter(|&bytes| bytes <= TABLE_BYTES_MAX)?;
                    self.evict();
                    continue;
                }
                0x20.. => return None,
                _ => (4, false, false),
            };
            let (start, out) = (fields.bytes.len(), &mut fields.bytes);
            let mut known_value = &[][..];
            match take_number(&mut block, prefix_bits)? {
                0 if !whole => take_text(&mut block, out)?,
                index => {
                    let name;
                    (name, known_value) = self.entry(index)?;
                    if fields.too_large && whole {
                        continue;
                    }
                    out.extend_from_slice(name);
                }
            }
            let middle = out.len();
            if whole {
                out.extend_from_slice(known_value)
            } else {
                take_text(&mut block, out)?
            }
            if to_index {
                self.bytes += out.len() - start + FIELD_OVERHEAD_BYTES;
                self.table.push_front((out[start..].into(), middle - start));
                self.evict();
            }
            fields.too_large |= out.len() > bytes_max || fields.spans.len() == HEADERS_MAX;
            if fields.too_large {
                out.truncate(start)
            } else {
                fields.spans.push([start, middle, out.len()])
            }
        }
        Some(())
    }

    fn entry(&self, index: usize) -> Option<(&[u8], &[u8])> {
        let at = index.checked_sub(1)?;
        match NAMES.get(at) {
            Some(name) => Some((name.as_bytes(), VALUES.get(at).unwrap_or(&"").as_bytes())),
            None => self.table.get(at - NAMES.len()).map(|(field, middle)| field.split_at(*middle)),
        }
    }

    fn evict(&mut self) {
        while self.bytes > self.bytes_max
            && let Some((oldest, _)) = self.table.pop_back()
        {
            self.bytes -= oldest.len() + FIELD_OVERHEAD_BYTES;
        }
    }
}

fn take_number(block: &mut &[u8], prefix_bits: u32) -> Option<usize> {
    let mask = (1 << prefix_bits) - 1;
    let mut number = usize::from(*block.split_off_first()?) & mask;
    if number < mask {
        return Some(number);
    }
    for shift in [0, 7, 14, 21] {
        let byte = *block.split_off_first()?;
        number += usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

fn take_text(block: &mut &[u8], out: &mut Vec<u8>) -> Option<()> {
    let coded = *block.first()? >= 0x80;
    let bytes = take_number(block, 7)?;
    let text = block.split_off(..bytes)?;
    if coded {
        return huffman::decode(text, out);
    }
    out.extend_from_slice(text);
    Some(())
}

/// Says that our own table is empty, which a client that has set its size waits to hear.
pub const NO_TABLE: u8 = 0x20;

/// Writes a field that is not indexed. `name` may be in any letter case.
pub fn encode(name: &[u8], value: &[u8], out: &mut Vec<u8>) {
    match NAMES.iter().position(|known| known.as_bytes().eq_ignore_ascii_case(name)) {
        Some(at) => put_number(at + 1, 4, out),
        None => {
            out.push(0);
            put_number(name.len(), 7, out);
            out.extend(name.iter().map(u8::to_ascii_lowercase));
        }
    }
    put_number(value.len(), 7, out);
    out.extend_from_slice(value);
}

fn put_number(number: usize, prefix_bits: u32, out: &mut Vec<u8>) {
    let mask = (1 << prefix_bits) - 1;
    out.push(number.min(mask) as u8);
    let Some(mut rest) = number.checked_sub(mask) else { return };
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}
