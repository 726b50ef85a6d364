//! The value of `Location`, where a request adds to it.

use crate::Record;

impl Record<'_> {
    /// `query` is the request's, as it was sent.
    #[inline(always)]
    pub fn write_location(&self, query: &[u8], out: &mut Vec<u8>) {
        if self.forward_query && !query.is_empty() {
            put_forwarded(out, self.destination, query);
        } else {
            out.extend_from_slice(self.destination);
        }
    }
}

/// Joins the request's query to the destination's own, ahead of its fragment.
fn put_forwarded(out: &mut Vec<u8>, destination: &[u8], query: &[u8]) {
    let (base, fragment) =
        destination.split_at(memchr::memchr(b'#', destination).unwrap_or(destination.len()));
    out.extend_from_slice(base);
    match (base.contains(&b'?'), base.last()) {
        (false, _) => out.push(b'?'),
        (true, Some(b'?' | b'&')) => {}
        (true, _) => out.push(b'&'),
    }
    for &byte in query {
        if byte.is_ascii_graphic() {
            out.push(byte);
        } else {
            out.extend_from_slice(percent_encoding::percent_encode_byte(byte).as_bytes());
        }
    }
    out.extend_from_slice(fragment);
}
