//! A request's head: httparse's syntax, then RFC 9112's rules on framing, Host and the target.

use super::response::Refusal;
use crate::limits::HEADERS_MAX;
use carom_table::Target;
use std::mem::MaybeUninit;

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Method {
    #[default]
    Get,
    Head,
    Other,
}

impl Method {
    #[inline(always)]
    pub fn named(name: &[u8]) -> Self {
        match name {
            b"GET" => Self::Get,
            b"HEAD" => Self::Head,
            _ => Self::Other,
        }
    }
}

/// What becomes of the connection after the answer.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Persistence {
    #[default]
    Keep,
    /// HTTP/1.0 keeps a connection only when both sides say so.
    KeepAndSay,
    Close,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    Length(u64),
    Chunked,
}

pub struct Head<'a> {
    pub bytes: usize,
    pub method: Method,
    /// `None` for `OPTIONS *` and `CONNECT`, which name no link.
    pub target: Option<Target<'a>>,
    pub framing: Framing,
    pub persistence: Persistence,
    /// The client may hold its body back, so what follows on the connection is unknown.
    pub expects_continue: bool,
}

/// `Ok(None)` means that more bytes are needed. `on_fields` sees those of a sound request.
#[inline(always)]
pub fn parse<'a>(
    input: &'a [u8],
    head_bytes_max: usize,
    on_fields: impl FnOnce(Method, &[httparse::Header<'_>]),
) -> Result<Option<Head<'a>>, Refusal> {
    let input = &input[..input.len().min(head_bytes_max)];
    let mut headers = [const { MaybeUninit::uninit() }; HEADERS_MAX];
    let mut request = httparse::Request::new(&mut []);
    let bytes = match request.parse_with_uninit_headers(input, &mut headers) {
        Ok(httparse::Status::Complete(bytes)) => bytes,
        Ok(httparse::Status::Partial) if input.len() < head_bytes_max => return Ok(None),
        Ok(httparse::Status::Partial) if request.path.is_none() => {
            return Err(Refusal::TargetTooLong);
        }
        Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
            return Err(Refusal::HeadTooLarge);
        }
        Err(httparse::Error::Version) => return unknown_version(input, head_bytes_max),
        Err(_) => return Err(Refusal::Malformed),
    };
    let old = request.version == Some(0);
    let fields = Fields::read(request.headers).ok_or(Refusal::Malformed)?;
    let host = match fields.host {
        None if old => &[],
        host => host.and_then(host_name).ok_or(Refusal::Malformed)?,
    };
    let framing = match (fields.length, fields.chunked_last) {
        (length, None) => Framing::Length(length.unwrap_or(0)),
        (None, Some(true)) if !old => Framing::Chunked,
        _ => return Err(Refusal::Malformed),
    };
    let (name, text) = (request.method.unwrap_or_default(), request.path.unwrap_or_default());
    let target = match (name, text.as_bytes()) {
        (_, [b'/', rest @ ..]) => Some(split_target(host, rest)),
        ("OPTIONS", b"*") | ("CONNECT", _) => None,
        (_, absolute) => Some(absolute_target(absolute).ok_or(Refusal::Malformed)?),
    };
    let method = Method::named(name.as_bytes());
    on_fields(method, request.headers);
    let persistence = match (fields.close, old) {
        (false, false) => Persistence::Keep,
        (false, true) if fields.keep_alive => Persistence::KeepAndSay,
        _ => Persistence::Close,
    };
    Ok(Some(Head { bytes, method, target, framing, persistence, expects_continue: fields.expect }))
}

/// Waits for the whole line, so that the answer does not depend on how it was split.
#[cold]
fn unknown_version<T>(input: &[u8], head_bytes_max: usize) -> Result<Option<T>, Refusal> {
    let Some(end) = memchr::memchr(b'\n', input) else {
        return if input.len() < head_bytes_max { Ok(None) } else { Err(Refusal::Malformed) };
    };
    match input[..end].trim_ascii_end().splitn(3, |&byte| byte == b' ').nth(2) {
        Some([b'H', b'T', b'T', b'P', b'/', b'0'..=b'9', b'.', b'0'..=b'9']) => {
            Err(Refusal::Version)
        }
        _ => Err(Refusal::Malformed),
    }
}

#[derive(Default)]
struct Fields<'a> {
    host: Option<&'a [u8]>,
    length: Option<u64>,
    /// Set if there is a `Transfer-Encoding`: whether its last coding is `chunked`.
    chunked_last: Option<bool>,
    close: bool,
    keep_alive: bool,
    expect: bool,
}

impl<'a> Fields<'a> {
    /// `None` if a field is invalid, or repeated where that is ambiguous.
    #[inline(always)]
    fn read(headers: &[httparse::Header<'a>]) -> Option<Self> {
        let mut fields = Self::default();
        for &httparse::Header { name, value } in headers {
            let is = |wanted: &str| name.eq_ignore_ascii_case(wanted);
            match name.len() {
                4 if is("host") => fields.host.replace(value).is_none().then_some(())?,
                6 if is("expect") => fields.expect = true,
                10 if is("connection") => {
                    for option in list(value) {
                        fields.close |= option.eq_ignore_ascii_case(b"close");
                        fields.keep_alive |= option.eq_ignore_ascii_case(b"keep-alive");
                    }
                }
                14 if is("content-length") => {
                    fields.length.replace(decimal(value)?).is_none().then_some(())?
                }
                17 if is("transfer-encoding") => {
                    let chunked_last = fields.chunked_last.get_or_insert(false);
                    for coding in list(value) {
                        let after_chunked = std::mem::replace(
                            chunked_last,
                            coding.eq_ignore_ascii_case(b"chunked"),
                        );
                        (!after_chunked).then_some(())?;
                    }
                }
                _ => {}
            }
        }
        Some(fields)
    }
}

fn list(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    value.split(|&byte| byte == b',').map(<[u8]>::trim_ascii).filter(|item| !item.is_empty())
}

fn decimal(digits: &[u8]) -> Option<u64> {
    digits.first().filter(|first| first.is_ascii_digit())?;
    str::from_utf8(digits).ok()?.parse().ok()
}

/// RFC 3986's `reg-name`.
const IN_HOST: [bool; 256] = {
    let (mut allowed, mut byte) = ([false; 256], 0u8);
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
        (inner[length] == b']').then_some(length + 2)?
    } else {
        authority.iter().position(|&byte| !IN_HOST[usize::from(byte)]).unwrap_or(authority.len())
    };
    let (host, port) = authority.split_at(end);
    let valid = port.is_empty() || (port[0] == b':' && port[1..].iter().all(u8::is_ascii_digit));
    valid.then(|| host.strip_suffix(b".").unwrap_or(host))
}

#[inline(always)]
pub fn split_target<'a>(host: &'a [u8], after_slash: &'a [u8]) -> Target<'a> {
    let end = after_slash.iter().position(|&byte| byte == b'?' || byte == b'#');
    let (path, rest) = after_slash.split_at(end.unwrap_or(after_slash.len()));
    // No browser sends a fragment, but other clients leave it on.
    let query = rest.strip_prefix(b"?").and_then(|query| query.split(|&byte| byte == b'#').next());
    Target { host, path, query: query.unwrap_or_default() }
}

/// An absolute-form target's own host wins over the Host field.
#[cold]
fn absolute_target(text: &[u8]) -> Option<Target<'_>> {
    let (scheme, rest) = text.split_at(memchr::memchr(b':', text)?);
    (scheme.eq_ignore_ascii_case(b"http") || scheme.eq_ignore_ascii_case(b"https")).then_some(())?;
    let rest = rest.strip_prefix(b"://")?;
    let (authority, rest) =
        rest.split_at(memchr::memchr3(b'/', b'?', b'#', rest).unwrap_or(rest.len()));
    let host = host_name(authority).filter(|host| !host.is_empty())?;
    Some(split_target(host, rest.strip_prefix(b"/").unwrap_or(rest)))
}
