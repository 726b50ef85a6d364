//! A response in HTTP/1.1's text.

use super::Persistence;
use crate::{
    clock::Date,
    message::{ALT_SVC, Advice, Content, Method, Response, Status},
};

/// Appends the response to a request that had this `method`.
#[inline(always)]
pub fn encode(
    response: &Response<'_>,
    method: Method,
    persistence: Persistence,
    date: &Date,
    out: &mut Vec<u8>,
) {
    // The usual answer takes four copies, three of them of a size that the compiler knows.
    if let Content::Redirect { location, max_age_s: 0 } = response.content
        && response.status == Status::Found
        && response.hsts_s.is_none()
        && response.http3_port.is_none()
        && persistence == Persistence::Keep
    {
        out.extend_from_slice(b"HTTP/1.1 302 Found\r\nLocation: ");
        out.extend_from_slice(location);
        out.extend_from_slice(USUAL_ENDING);
        let date_at = out.len() - date.len() - "\r\n\r\n".len();
        out[date_at..][..date.len()].copy_from_slice(date);
    } else {
        encode_any(response, method, persistence, date, out);
    }
}

const USUAL_ENDING: &[u8; 94] = b"\r\nCache-Control: private, no-store\r\nContent-Length: 0\r\nDate: Thu, 01 Jan 1970 00:00:00 GMT\r\n\r\n";

fn encode_any(
    response: &Response<'_>,
    method: Method,
    persistence: Persistence,
    date: &Date,
    out: &mut Vec<u8>,
) {
    let mut text = Text(out);
    text.put("HTTP/1.1 ").put(response.status.code_and_reason());
    if let Some(hsts_s) = response.hsts_s {
        text.put("\r\nStrict-Transport-Security: max-age=").put_number(hsts_s.into());
    }
    if let Some(port) = response.http3_port {
        let [before, after] = ALT_SVC;
        text.put("\r\nAlt-Svc: ").put(before).put_number(port.into()).put(after);
    }
    match response.advice() {
        Some(Advice::Allow(methods)) => text.put("\r\nAllow: ").put(methods),
        Some(Advice::RetryAfter(seconds)) => text.put("\r\nRetry-After: ").put(seconds),
        None => &mut text,
    };
    match response.content {
        Content::Redirect { location, max_age_s } => {
            text.put("\r\nLocation: ").put(location);
            match max_age_s {
                0 => text.put("\r\nCache-Control: private, no-store"),
                _ => text.put("\r\nCache-Control: public, max-age=").put_number(max_age_s),
            };
            text.put("\r\nContent-Length: 0\r\nDate: ");
        }
        Content::Page { media_type, body } => {
            text.put("\r\nContent-Length: ").put_number(body.len() as u64);
            text.put("\r\nContent-Type: ").put(media_type);
            text.put("\r\nCache-Control: no-store\r\nDate: ");
        }
        Content::Nothing => _ = text.put("\r\nCache-Control: no-store\r\nDate: "),
    }
    text.put(date);
    match persistence {
        Persistence::Keep => text.put("\r\n\r\n"),
        Persistence::KeepAndSay => text.put("\r\nConnection: keep-alive\r\n\r\n"),
        Persistence::Close => text.put("\r\nConnection: close\r\n\r\n"),
    };
    if let Content::Page { body, .. } = response.content
        && method != Method::Head
    {
        text.put(body);
    }
}

struct Text<'a>(&'a mut Vec<u8>);

impl Text<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend_from_slice(bytes.as_ref());
        self
    }

    fn put_number(&mut self, number: u64) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }
}
