//! Choosing an answer and writing its bytes.

use super::head::{Method, Persistence};
use crate::clock::Clock;
use crate::metrics::{self, STATUS_CODES};
use carom_table::{Record, Rules, Status};

pub const HTML: &str = "text/html; charset=utf-8";
/// What 301 and 308 may be cached for. Without a bound, browsers keep them for ever.
const PERMANENT_CACHE_S: u64 = 3600;

/// An answer's place in `STATUS_CODES`.
pub type Answered = usize;

/// Every answer that is no redirect. The number is its place in `STATUS_CODES`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Gone = 5,
    Blocked,
    NotFound,
    Method,
    Malformed,
    Timeout,
    TargetTooLong,
    HeadTooLarge,
    Unavailable,
    Version,
    TooMany,
}

impl Refusal {
    fn reason(self) -> &'static str {
        match self {
            Self::Gone => "Gone",
            Self::Blocked => "Unavailable For Legal Reasons",
            Self::NotFound => "Not Found",
            Self::Method => "Method Not Allowed",
            Self::Malformed => "Bad Request",
            Self::Timeout => "Request Timeout",
            Self::TargetTooLong => "URI Too Long",
            Self::HeadTooLarge => "Request Header Fields Too Large",
            Self::Unavailable => "Service Unavailable",
            Self::Version => "HTTP Version Not Supported",
            Self::TooMany => "Too Many Requests",
        }
    }
}

/// Whether a lookup's result redirects this request, and if not, why.
#[inline(always)]
pub fn decide<'a>(
    found: Result<Record<'a>, Refusal>,
    rules: &Rules,
    method: Method,
    unix_ms: u64,
) -> Result<Record<'a>, Refusal> {
    let status = |record: Record<'_>| {
        if rules.takedowns.covers(record.destination) {
            Status::Blocked
        } else {
            record.status_at(unix_ms)
        }
    };
    match found.map(status) {
        Ok(Status::TemporaryRedirect | Status::PermanentRedirect) => found,
        _ if method == Method::Other => Err(Refusal::Method),
        Ok(Status::Blocked) => Err(Refusal::Blocked),
        Ok(status) if !status.redirects() => Err(Refusal::Gone),
        _ => found,
    }
}

/// One answer on its way into a connection's output.
pub struct Answer<'a> {
    pub out: &'a mut Vec<u8>,
    pub clock: &'a Clock,
    pub method: Method,
    pub persistence: Persistence,
}

impl Answer<'_> {
    #[inline(always)]
    pub fn redirect(
        mut self,
        record: &Record<'_>,
        write_location: impl FnOnce(&mut Vec<u8>),
    ) -> Answered {
        let mut default_cache_s = 0;
        match record.status {
            Status::MovedPermanently => {
                self.put(b"HTTP/1.1 301 Moved Permanently\r\nLocation: ");
                default_cache_s = PERMANENT_CACHE_S;
            }
            Status::PermanentRedirect => {
                self.put(b"HTTP/1.1 308 Permanent Redirect\r\nLocation: ");
                default_cache_s = PERMANENT_CACHE_S;
            }
            Status::SeeOther => self.put(b"HTTP/1.1 303 See Other\r\nLocation: "),
            Status::TemporaryRedirect => self.put(b"HTTP/1.1 307 Temporary Redirect\r\nLocation: "),
            _ => self.put(b"HTTP/1.1 302 Found\r\nLocation: "),
        }
        write_location(self.out);
        let left_s =
            record.expires_at_ms.map_or(u64::MAX, |at_ms| (at_ms - self.clock.now.unix_ms) / 1000);
        match record.cache_s.map_or(default_cache_s, u64::from).min(left_s) {
            0 if self.persistence == Persistence::Keep => {
                self.out.extend_from_slice(&self.clock.usual_ending);
                return record.status as usize;
            }
            0 => self.put(b"\r\nCache-Control: private, no-store"),
            cache_s => {
                self.put(b"\r\nCache-Control: public, max-age=");
                self.put_number(cache_s);
            }
        }
        self.put(b"\r\nContent-Length: 0\r\nDate: ");
        self.finish_head();
        record.status as usize
    }

    pub fn refuse(mut self, refusal: Refusal) -> Answered {
        let reason = refusal.reason().as_bytes();
        if refusal == Refusal::NotFound {
            // Scans make this the one refusal whose cost matters.
            self.put(b"HTTP/1.1 404 Not Found\r\nContent-Length: 10");
        } else {
            self.put(b"HTTP/1.1 ");
            self.put_number(STATUS_CODES[refusal as usize].into());
            self.put(b" ");
            self.put(reason);
            match refusal {
                Refusal::Method => self.put(b"\r\nAllow: GET, HEAD"),
                Refusal::TooMany => self.put(b"\r\nRetry-After: 60"),
                Refusal::Unavailable => self.put(b"\r\nRetry-After: 1"),
                _ => {}
            }
            self.put(b"\r\nContent-Length: ");
            self.put_number(reason.len() as u64 + 1);
        }
        self.put(b"\r\nContent-Type: text/plain\r\nCache-Control: no-store\r\nDate: ");
        self.finish_head();
        if self.method != Method::Head {
            self.put(reason);
            self.put(b"\n");
        }
        refusal as usize
    }

    /// A page with the status of `refusal`, or 200.
    pub fn page(mut self, refusal: Option<Refusal>, kind: &str, body: &[u8]) -> Answered {
        let answered = refusal.map_or(metrics::OK, |refusal| refusal as usize);
        self.put(b"HTTP/1.1 ");
        self.put_number(STATUS_CODES[answered].into());
        self.put(b" ");
        self.put(refusal.map_or("OK", Refusal::reason).as_bytes());
        self.put(b"\r\nContent-Length: ");
        self.put_number(body.len() as u64);
        self.put(b"\r\nContent-Type: ");
        self.put(kind.as_bytes());
        self.put(b"\r\nCache-Control: no-store\r\nDate: ");
        self.finish_head();
        if self.method != Method::Head {
            self.put(body);
        }
        answered
    }

    #[inline(always)]
    fn finish_head(&mut self) {
        self.out.extend_from_slice(self.clock.date());
        match self.persistence {
            Persistence::Keep => self.put(b"\r\n\r\n"),
            Persistence::KeepAndSay => self.put(b"\r\nConnection: keep-alive\r\n\r\n"),
            Persistence::Close => self.put(b"\r\nConnection: close\r\n\r\n"),
        }
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
    }

    fn put_number(&mut self, number: u64) {
        self.put(itoa::Buffer::new().format(number).as_bytes());
    }
}
