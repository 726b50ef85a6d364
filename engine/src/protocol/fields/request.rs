//! From a stream's fields to a request, under the rules of RFC 9113, section 8, which
//! RFC 9114 repeats.

use super::Fields;
use crate::{
    limits::HEADERS_MAX,
    message::{Header, Method, Request, Status, names_html},
    target,
};

pub enum Parsed<'a> {
    Sound {
        request: Request<'a>,
        content_length: Option<u64>,
    },
    /// It is well formed, and gets the status that it would get over HTTP/1.
    Refused(Status),
    /// It breaks a rule of the protocol itself, so its stream is reset.
    Malformed,
}

/// The fields that decide what is asked for. Each but `accept` may come once.
#[derive(Default)]
struct Control<'a> {
    method: Option<&'a [u8]>,
    scheme: Option<&'a [u8]>,
    path: Option<&'a [u8]>,
    authority: Option<&'a [u8]>,
    host: Option<&'a [u8]>,
    content_length: Option<&'a [u8]>,
    accepts_html: bool,
}

pub fn parse<'a>(fields: &'a Fields, slots: &'a mut [Header<'a>; HEADERS_MAX]) -> Parsed<'a> {
    if fields.is_too_large() {
        return Parsed::Refused(Status::HeadTooLarge);
    }
    read(fields, slots).unwrap_or(Parsed::Malformed)
}

/// Gives `use_it` a sound request whose fields were kept until its form had come.
#[cold]
pub fn with_form(fields: &Fields, form: &[u8], use_it: impl FnOnce(&Request<'_>)) {
    let mut slots = [httparse::EMPTY_HEADER; HEADERS_MAX];
    let Parsed::Sound { request, .. } = parse(fields, &mut slots) else {
        unreachable!("the same fields have been parsed before");
    };
    use_it(&Request { form, ..request });
}

pub fn are_trailers(fields: &Fields) -> bool {
    has_valid_values(fields) && fields.iter().all(|(name, value)| is_regular(name, value))
}

fn read<'a>(fields: &'a Fields, slots: &'a mut [Header<'a>; HEADERS_MAX]) -> Option<Parsed<'a>> {
    if !has_valid_values(fields) {
        return None;
    }
    let mut control = Control::default();
    let mut header_count = 0;
    for (name, value) in fields.iter() {
        let is_pseudo = name.starts_with(b":");
        let is_allowed = if is_pseudo { header_count == 0 } else { is_regular(name, value) };
        if !is_allowed {
            return None;
        }
        if !is_pseudo {
            slots[header_count] =
                Header { name: str::from_utf8(name).ok()?, value: value.trim_ascii() };
            header_count += 1;
        }
        let slot = match name {
            b":method" => &mut control.method,
            b":scheme" => &mut control.scheme,
            b":path" => &mut control.path,
            b":authority" => &mut control.authority,
            b"host" => &mut control.host,
            b"content-length" => &mut control.content_length,
            b"accept" => {
                control.accepts_html |= names_html(value);
                continue;
            }
            _ if is_pseudo => return None,
            _ => continue,
        };
        if slot.replace(value).is_some() {
            return None;
        }
    }
    control.into_request(&slots[..header_count], fields.text())
}

impl<'a> Control<'a> {
    /// `None` if the request is malformed.
    fn into_request(self, headers: &'a [Header<'a>], text: &'a [u8]) -> Option<Parsed<'a>> {
        let method = self.method.filter(|method| is_token(method))?;
        if self.scheme.is_some_and(|scheme| !is_scheme(scheme)) {
            return None;
        }
        let after_slash = match (method, self.scheme, self.path) {
            (b"CONNECT", None, None) if self.authority.is_some() => None,
            (b"CONNECT", ..) => return None,
            (b"OPTIONS", Some(_), Some(b"*")) => None,
            (_, Some(_), Some([b'/', rest @ ..])) => Some(rest),
            _ => return None,
        };
        if let (Some(authority), Some(host)) = (self.authority, self.host)
            && !authority.eq_ignore_ascii_case(host)
        {
            return None;
        }
        let content_length = match self.content_length {
            Some(digits) => Some(target::content_length(digits)?),
            None => None,
        };
        let is_visible = |byte: &u8| *byte > b' ' && *byte != 0x7f;
        let host = self.authority.or(self.host).and_then(target::host_name);
        let Some(host) = host.filter(|_| after_slash.unwrap_or_default().iter().all(is_visible))
        else {
            return Some(Parsed::Refused(Status::BadRequest));
        };
        let target = after_slash.map(|rest| target::split(host, rest));
        let request = Request {
            method: Method::named(method),
            target,
            headers,
            text,
            form: &[],
            accepts_html: self.accepts_html,
        };
        Some(Parsed::Sound { request, content_length })
    }
}

/// Whether a field of this name is allowed, pseudo-headers aside.
fn is_regular(name: &[u8], value: &[u8]) -> bool {
    let is_allowed =
        |&byte: &u8| byte.is_ascii_graphic() && !byte.is_ascii_uppercase() && byte != b':';
    match name {
        // These mean something only to one HTTP/1 connection.
        b"connection" | b"keep-alive" | b"proxy-connection" | b"transfer-encoding" | b"upgrade" => {
            false
        }
        b"te" => value.eq_ignore_ascii_case(b"trailers"),
        _ => !name.is_empty() && name.iter().all(is_allowed),
    }
}

/// RFC 9110, section 5.6.2.
fn is_token(text: &[u8]) -> bool {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(byte);
    !text.is_empty() && text.iter().all(is_allowed)
}

/// RFC 3986, section 3.1.
fn is_scheme(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_alphabetic)
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
}

/// No value may hold a NUL, a carriage return or a line feed.
///
/// RFC 9113 also forbids white space at either end. Apps that build a header by hand send that,
/// and HTTP/1 allows it, so it is trimmed. A field that decides the answer fails its own check.
fn has_valid_values(fields: &Fields) -> bool {
    // No name may hold these bytes either, so one search serves for all fields.
    [fields.text(), &fields.cookies]
        .iter()
        .all(|text| memchr::memchr3(0, b'\r', b'\n', text).is_none())
}
