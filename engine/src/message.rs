//! A request and a response, in the terms that every version of HTTP shares.

use crate::limits::FORM_BYTES_MAX;
use carom_table::Target;
pub use httparse::Header;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Get,
    Head,
    Post,
    Other,
}

impl Method {
    #[inline(always)]
    pub fn named(name: &[u8]) -> Self {
        match name {
            b"GET" => Self::Get,
            b"HEAD" => Self::Head,
            b"POST" => Self::Post,
            _ => Self::Other,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Head => "HEAD",
            Self::Post => "POST",
            Self::Other => "OTHER",
        }
    }

    #[inline(always)]
    pub fn only_reads(self) -> bool {
        matches!(self, Self::Get | Self::Head)
    }
}

/// How a request has arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Channel {
    #[default]
    Plain,
    /// HTTP/1 over TLS.
    Tls,
    Http2,
    Http3,
}

/// A request that has passed its protocol's rules.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub method: Method,
    /// `None` for `OPTIONS *` and `CONNECT`, which name no link.
    pub target: Option<Target<'a>>,
    /// Their names may be in any letter case.
    pub headers: &'a [Header<'a>],
    /// The bytes that most or all of the headers lie in, so that one copy can keep them.
    pub text: &'a [u8],
    /// The body of a POST, if it is short and forms are being read. No other body is kept.
    pub form: &'a [u8],
    pub accepts_html: bool,
}

/// Whether the value of `Accept` asks for a page, as a browser's does.
#[inline(always)]
pub fn names_html(accept: &[u8]) -> bool {
    accept.starts_with(b"text/html") || accept.array_windows().any(|text| text == b"text/html")
}

/// Whether a header says that a browser asks ahead of time, for a page that nobody may open.
#[inline(always)]
pub fn is_prefetch(name: &[u8], value: &[u8]) -> bool {
    let is = |wanted: &[u8]| name.eq_ignore_ascii_case(wanted);
    (is(b"sec-purpose") || is(b"purpose") || is(b"x-purpose") || is(b"x-moz"))
        && value.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"pre"))
}

impl<'a> Request<'a> {
    /// Whether its body, which has `body_bytes` if that is known, may hold a password. Scripts often
    /// name no type, or the wrong one.
    pub fn may_be_form(&self, body_bytes: Option<u64>) -> bool {
        let is_form = |sent: &[u8]| {
            let sent = sent.split(|&byte| byte == b';').next().unwrap_or_default().trim_ascii();
            sent.eq_ignore_ascii_case(b"application/x-www-form-urlencoded")
                || sent.eq_ignore_ascii_case(b"text/plain")
        };
        self.method == Method::Post
            && body_bytes.is_none_or(|bytes| bytes <= FORM_BYTES_MAX as u64)
            && self.values("content-type").all(is_form)
    }

    /// The value of every header of this name, in the order in which they were sent.
    pub fn values(&self, name: &'a str) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.headers
            .iter()
            .filter(move |header| header.name.eq_ignore_ascii_case(name))
            .map(|header| header.value)
    }
}

/// Every status that an engine answers with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Found,
    MovedPermanently,
    SeeOther,
    TemporaryRedirect,
    PermanentRedirect,
    Gone,
    Blocked,
    NotFound,
    MethodNotAllowed,
    BadRequest,
    RequestTimeout,
    TargetTooLong,
    HeadTooLarge,
    Unavailable,
    VersionNotSupported,
    TooManyRequests,
    Ok,
    Forbidden,
    NoContent,
    NotAcceptable,
}

impl Status {
    /// In the order of their declaration, so that `status as usize` is a place here.
    pub const ALL: [Self; 20] = [
        Self::Found,
        Self::MovedPermanently,
        Self::SeeOther,
        Self::TemporaryRedirect,
        Self::PermanentRedirect,
        Self::Gone,
        Self::Blocked,
        Self::NotFound,
        Self::MethodNotAllowed,
        Self::BadRequest,
        Self::RequestTimeout,
        Self::TargetTooLong,
        Self::HeadTooLarge,
        Self::Unavailable,
        Self::VersionNotSupported,
        Self::TooManyRequests,
        Self::Ok,
        Self::Forbidden,
        Self::NoContent,
        Self::NotAcceptable,
    ];

    /// The code, a space, the reason and a line feed.
    #[inline(always)]
    const fn line(self) -> &'static str {
        match self {
            Self::Ok => "200 OK\n",
            Self::NoContent => "204 No Content\n",
            Self::MovedPermanently => "301 Moved Permanently\n",
            Self::Found => "302 Found\n",
            Self::SeeOther => "303 See Other\n",
            Self::TemporaryRedirect => "307 Temporary Redirect\n",
            Self::PermanentRedirect => "308 Permanent Redirect\n",
            Self::BadRequest => "400 Bad Request\n",
            Self::Forbidden => "403 Forbidden\n",
            Self::NotFound => "404 Not Found\n",
            Self::MethodNotAllowed => "405 Method Not Allowed\n",
            Self::NotAcceptable => "406 Not Acceptable\n",
            Self::RequestTimeout => "408 Request Timeout\n",
            Self::Gone => "410 Gone\n",
            Self::TargetTooLong => "414 URI Too Long\n",
            Self::TooManyRequests => "429 Too Many Requests\n",
            Self::HeadTooLarge => "431 Request Header Fields Too Large\n",
            Self::Blocked => "451 Unavailable For Legal Reasons\n",
            Self::Unavailable => "503 Service Unavailable\n",
            Self::VersionNotSupported => "505 HTTP Version Not Supported\n",
        }
    }

    /// The three digits.
    #[inline(always)]
    pub fn code(self) -> &'static str {
        &self.line()[..3]
    }

    /// As in `404 Not Found`.
    #[inline(always)]
    pub fn code_and_reason(self) -> &'static str {
        let line = self.line();
        &line[..line.len() - 1]
    }
}

const _: () = {
    let mut at = 0;
    while at < Status::ALL.len() {
        assert!(Status::ALL[at] as usize == at);
        at += 1;
    }
};

#[derive(Clone, Copy, Debug)]
pub struct Response<'a> {
    pub status: Status,
    pub content: Content<'a>,
    /// The `max-age` of `Strict-Transport-Security`.
    pub hsts_s: Option<u32>,
    /// The UDP port that `Alt-Svc` names.
    pub http3_port: Option<u16>,
    /// For a 405: the link has a form.
    pub allows_post: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// With a `max_age_s` of 0, no cache may keep it.
    Redirect { location: &'a [u8], max_age_s: u64 },
    /// No cache may keep it.
    Page { media_type: &'static str, body: &'a [u8] },
    /// For a 204, which may not even have a length. No cache may keep it.
    Nothing,
}

/// The value of `Alt-Svc`, before and after its port. A browser remembers it for a day.
pub const ALT_SVC: [&str; 2] = ["h3=\":", "\"; ma=86400"];

pub const HTML: &str = "text/html; charset=utf-8";
pub const TEXT: &str = "text/plain";
pub const TEXT_IN_UTF8: &str = "text/plain; charset=utf-8";
pub const JSON: &str = "application/json";

impl<'a> Response<'a> {
    #[inline(always)]
    pub fn redirect(status: Status, location: &'a [u8], max_age_s: u64) -> Self {
        Self {
            status,
            content: Content::Redirect { location, max_age_s },
            hsts_s: None,
            http3_port: None,
            allows_post: false,
        }
    }

    #[inline(always)]
    pub fn page(status: Status, media_type: &'static str, body: &'a [u8]) -> Self {
        Self {
            status,
            content: Content::Page { media_type, body },
            hsts_s: None,
            http3_port: None,
            allows_post: false,
        }
    }

    /// A status with its reason for a body.
    #[inline(always)]
    pub fn refusal(status: Status) -> Self {
        Self::page(status, TEXT, &status.line().as_bytes()["404 ".len()..])
    }

    /// Tells a proxy in front to pass the request on.
    pub fn pass() -> Self {
        Self { content: Content::Nothing, ..Self::refusal(Status::NoContent) }
    }

    /// The header, if any, that tells a refused client what to do.
    #[inline(always)]
    pub fn advice(&self) -> Option<Advice> {
        match self.status {
            Status::MethodNotAllowed if self.allows_post => Some(Advice::Allow("GET, HEAD, POST")),
            Status::MethodNotAllowed => Some(Advice::Allow("GET, HEAD")),
            Status::TooManyRequests => Some(Advice::RetryAfter("60")),
            Status::Unavailable => Some(Advice::RetryAfter("1")),
            _ => None,
        }
    }
}

pub enum Advice {
    Allow(&'static str),
    RetryAfter(&'static str),
}

/// What follows the bytes that have been read from a stream of QUIC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamEnd {
    NotYet,
    Finished,
    Reset,
}
