//! The parts of a request that every version spells alike: its host, its path and its length.

use carom_table::Target;

/// The value of `Content-Length`.
pub fn content_length(digits: &[u8]) -> Option<u64> {
    // `parse` would take a leading `+`.
    if !digits.first()?.is_ascii_digit() {
        return None;
    }
    str::from_utf8(digits).ok()?.parse().ok()
}

/// RFC 3986's `reg-name`.
const IN_HOST: [bool; 256] = {
    let mut allowed = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        allowed[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(byte, b'-' | b'.' | b'_' | b'~' | b'!' | b'$'..=b',' | b';' | b'=');
        byte += 1;
    }
    allowed
};

/// The host of `host[:port]` without a final dot, or `None` if that is not its form.
#[inline(always)]
pub fn host_name(authority: &[u8]) -> Option<&[u8]> {
    let end = if let [b'[', inner @ ..] = authority {
        let length = inner
            .iter()
            .position(|&byte| !byte.is_ascii_hexdigit() && byte != b':' && byte != b'.')?;
        (inner[length] == b']').then_some(length + "[]".len())?
    } else {
        authority.iter().position(|&byte| !IN_HOST[usize::from(byte)]).unwrap_or(authority.len())
    };
    let (host, port) = authority.split_at(end);
    let valid = port.is_empty() || (port[0] == b':' && port[1..].iter().all(u8::is_ascii_digit));
    valid.then(|| host.strip_suffix(b".").unwrap_or(host))
}

#[inline(always)]
pub fn split<'a>(host: &'a [u8], after_slash: &'a [u8]) -> Target<'a> {
    let end = after_slash.iter().position(|&byte| byte == b'?' || byte == b'#');
    let (path, rest) = after_slash.split_at(end.unwrap_or(after_slash.len()));
    // No browser sends a fragment, but other clients leave it on.
    let query = rest.strip_prefix(b"?").and_then(|query| query.split(|&byte| byte == b'#').next());
    Target { host, path, query: query.unwrap_or_default() }
}

/// An absolute-form target's own host wins over the Host field.
#[cold]
pub fn absolute(text: &[u8]) -> Option<Target<'_>> {
    let (scheme, rest) = text.split_at(memchr::memchr(b':', text)?);
    if !scheme.eq_ignore_ascii_case(b"http") && !scheme.eq_ignore_ascii_case(b"https") {
        return None;
    }
    let rest = rest.strip_prefix(b"://")?;
    let (authority, rest) =
        rest.split_at(memchr::memchr3(b'/', b'?', b'#', rest).unwrap_or(rest.len()));
    let host = host_name(authority).filter(|host| !host.is_empty())?;
    Some(split(host, rest.strip_prefix(b"/").unwrap_or(rest)))
}
