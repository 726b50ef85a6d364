//! A request's head: httparse's syntax, then RFC 9112's rules on framing, Host and the target.

use crate::{
    limits::HEADERS_MAX,
    message::{Header, Method, Request, Status, names_html},
    target,
};
use std::mem::MaybeUninit;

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
    pub request: Request<'a>,
    pub framing: Framing,
    pub persistence: Persistence,
    /// The client may hold its body back, so what follows on the connection is unknown.
    pub expects_continue: bool,
}

impl Head<'_> {
    /// For `parse` to fill.
    pub const BLANK: Self = Self {
        request: Request {
            method: Method::Get,
            target: None,
            headers: &[],
            text: &[],
            form: &[],
            accepts_html: false,
        },
        framing: Framing::Length(0),
        persistence: Persistence::Keep,
        expects_continue: false,
    };
}

#[derive(PartialEq, Eq)]
pub enum Parsed {
    Whole,
    Partial,
    Refused(Status),
}

/// Where `parse` puts the headers.
pub type HeaderSlots<'a> = [MaybeUninit<Header<'a>>; HEADERS_MAX];

/// `head` must be blank, and means nothing unless the result is `Whole`. It is filled where it lies:
/// a processor stalls when it copies what it has just written field by field.
#[inline(always)]
pub fn parse<'a>(
    input: &'a [u8],
    head_bytes_max: usize,
    slots: &'a mut HeaderSlots<'a>,
    head: &mut Head<'a>,
) -> Parsed {
    use httparse::Status::{Complete, Partial};
    let input = &input[..input.len().min(head_bytes_max)];
    let mut syntax = httparse::Request::new(&mut []);
    match syntax.parse_with_uninit_headers(input, slots) {
        Ok(Complete(bytes)) => check(syntax, &input[..bytes], head)
            .map_or(Parsed::Refused(Status::BadRequest), |()| Parsed::Whole),
        Ok(Partial) if input.len() < head_bytes_max => Parsed::Partial,
        Ok(Partial) if syntax.path.is_none() => Parsed::Refused(Status::TargetTooLong),
        Ok(Partial) | Err(httparse::Error::TooManyHeaders) => Parsed::Refused(Status::HeadTooLarge),
        Err(httparse::Error::Version) => unknown_version(input, head_bytes_max),
        Err(_) => Parsed::Refused(Status::BadRequest),
    }
}

/// `None` if the head breaks a rule.
#[inline(always)]
fn check<'a>(syntax: httparse::Request<'a, 'a>, text: &'a [u8], head: &mut Head<'a>) -> Option<()> {
    let is_http_1_0 = syntax.version == Some(0);
    let fields = Fields::read(syntax.headers)?;
    let host = match fields.host {
        None if is_http_1_0 => &[],
        host => target::host_name(host?)?,
    };
    head.framing = match (fields.length, fields.chunked_last) {
        (length, None) => Framing::Length(length.unwrap_or(0)),
        (None, Some(true)) if !is_http_1_0 => Framing::Chunked,
        _ => return None,
    };
    let method = syntax.method?;
    let request = &mut head.request;
    match (method, syntax.path?.as_bytes()) {
        (_, [b'/', rest @ ..]) => request.target = Some(target::split(host, rest)),
        ("OPTIONS", b"*") | ("CONNECT", _) => request.target = None,
        (_, absolute) => request.target = Some(target::absolute(absolute)?),
    }
    request.method = Method::named(method.as_bytes());
    request.headers = syntax.headers;
    request.text = text;
    request.accepts_html = fields.accepts_html;
    head.persistence = match (fields.close, is_http_1_0) {
        (false, false) => Persistence::Keep,
        (false, true) if fields.keep_alive => Persistence::KeepAndSay,
        _ => Persistence::Close,
    };
    head.expects_continue = fields.expect && !is_http_1_0;
    Some(())
}

/// Waits for the whole line, so that the answer does not depend on how it was split.
#[cold]
fn unknown_version(input: &[u8], head_bytes_max: usize) -> Parsed {
    let Some(end) = memchr::memchr(b'\n', input) else {
        let may_go_on = input.len() < head_bytes_max;
        return if may_go_on { Parsed::Partial } else { Parsed::Refused(Status::BadRequest) };
    };
    match input[..end].trim_ascii_end().splitn(3, |&byte| byte == b' ').nth(2) {
        Some([b'H', b'T', b'T', b'P', b'/', b'0'..=b'9', b'.', b'0'..=b'9']) => {
            Parsed::Refused(Status::VersionNotSupported)
        }
        _ => Parsed::Refused(Status::BadRequest),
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
    accepts_html: bool,
}

impl<'a> Fields<'a> {
    /// `None` if a field is invalid, or repeated where that is ambiguous.
    #[inline(always)]
    fn read(headers: &[Header<'a>]) -> Option<Self> {
        let mut fields = Self::default();
        for &Header { name, value } in headers {
            let is = |wanted: &str| name.eq_ignore_ascii_case(wanted);
            // Its length rules most names out, without a look at their bytes.
            match name.len() {
                4 if is("host") => {
                    if fields.host.is_some() {
                        return None;
                    }
                    fields.host = Some(value);
                }
                6 if is("accept") => fields.accepts_html |= names_html(value),
                6 if is("expect") => fields.expect = true,
                10 if is("connection") => {
                    for option in list(value) {
                        fields.close |= option.eq_ignore_ascii_case(b"close");
                        fields.keep_alive |= option.eq_ignore_ascii_case(b"keep-alive");
                    }
                }
                14 if is("content-length") => {
                    if fields.length.is_some() {
                        return None;
                    }
                    fields.length = Some(target::content_length(value)?);
                }
                17 if is("transfer-encoding") => {
                    let chunked_last = fields.chunked_last.get_or_insert(false);
                    for coding in list(value) {
                        // No coding may follow `chunked`.
                        if *chunked_last {
                            return None;
                        }
                        *chunked_last = coding.eq_ignore_ascii_case(b"chunked");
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
