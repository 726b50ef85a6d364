//! The value of `Location`, where a request adds to it.

/// Joins the request's query to the destination's own, ahead of its fragment.
pub(crate) fn put_forwarded(out: &mut Vec<u8>, destination: &[u8], query: &[u8]) {
    let (base, fragment) =
        destination.split_at(memchr::memchr(b'#', destination).unwrap_or(destination.len()));
    out.extend_from_slice(base);
    match (base.contains(&b'?'), base.last()) {
        (false, _) => out.push(b'?'),
        (true, Some(b'?' | b'&')) => {}
        (true, _) => out.push(b'&'),
    }
    put_escaped(out, query, b"");
    out.extend_from_slice(fragment);
}

/// Percent-encodes what cannot stand in a header, and the bytes in `also`.
pub(crate) fn put_escaped(out: &mut Vec<u8>, sent: &[u8], also: &[u8]) {
    for &byte in sent {
        if byte.is_ascii_graphic() && !also.contains(&byte) {
            out.push(byte);
        } else {
            out.extend_from_slice(percent_encoding::percent_encode_byte(byte).as_bytes());
        }
    }
}
