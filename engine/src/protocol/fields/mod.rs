//! What HTTP/2 and HTTP/3 have in common: a message is a list of fields, under the same rules.

pub(super) mod coding;
mod huffman;
pub(super) mod request;
pub(super) mod response;

use crate::limits::HEADERS_MAX;

/// Where a field's name starts, and where its value starts and ends.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub name: usize,
    pub value: usize,
    pub end: usize,
}

/// The fields of the block that was decoded last. One serves all of a reactor's connections.
#[derive(Clone, Default)]
pub struct Fields {
    pub(super) bytes: Vec<u8>,
    spans: Vec<Span>,
    /// Browsers send each cookie as a field of its own. Joined, they count as one, as in HTTP/1.
    cookies: Vec<u8>,
    /// How many other fields came before the first cookie.
    cookies_at: Option<usize>,
    too_large: bool,
}

impl Fields {
    /// Each name with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let field =
            |span: &Span| (&self.bytes[span.name..span.value], &self.bytes[span.value..span.end]);
        let (before, after) = self.spans.split_at(self.cookies_at.unwrap_or(0));
        let cookies = self.cookies_at.map(|_| (&b"cookie"[..], &self.cookies[..]));
        before.iter().map(field).chain(cookies).chain(after.iter().map(field))
    }

    /// All fields but the cookies lie in it.
    pub fn text(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn size_bytes(&self) -> usize {
        self.bytes.len() + self.cookies.len()
    }

    /// Whether some were left out: a few bytes can name a long field many times.
    pub fn is_too_large(&self) -> bool {
        self.too_large
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.spans.clear();
        self.cookies.clear();
        self.cookies_at = None;
        self.too_large = false;
    }

    /// Takes in the field that has just been written to the end of `bytes`.
    pub(super) fn push(&mut self, span: Span, bytes_max: usize) {
        let is_cookie = &self.bytes[span.name..span.value] == b"cookie";
        let has_place = (is_cookie && self.cookies_at.is_some())
            || self.spans.len() + usize::from(self.cookies_at.is_some()) < HEADERS_MAX;
        self.too_large |= !has_place || self.size_bytes() > bytes_max;
        if self.too_large {
            self.bytes.truncate(span.name);
        } else if is_cookie {
            self.cookies_at.get_or_insert(self.spans.len());
            if !self.cookies.is_empty() && span.value < span.end {
                self.cookies.extend_from_slice(b"; ");
            }
            self.cookies.extend_from_slice(&self.bytes[span.value..]);
            self.bytes.truncate(span.name);
        } else {
            self.spans.push(span);
        }
    }
}
