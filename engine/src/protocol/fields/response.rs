//! A response's fields and its body.

use crate::{
    clock::Date,
    message::{ALT_SVC, Advice, Content, Method, Response},
};

/// Every field that a response can have.
#[derive(Clone, Copy)]
pub enum Name {
    Status,
    Allow,
    AltSvc,
    CacheControl,
    ContentLength,
    ContentType,
    Date,
    Location,
    RetryAfter,
    StrictTransportSecurity,
}

/// What follows the fields, for a request that had this `method`.
pub fn body<'a>(response: &Response<'a>, method: Method) -> &'a [u8] {
    match response.content {
        Content::Page { body, .. } if method != Method::Head => body,
        _ => &[],
    }
}

/// Gives `put` each field, with its value in pieces.
#[inline(always)]
pub fn for_each_field(response: &Response<'_>, date: &Date, mut put: impl FnMut(Name, &[&[u8]])) {
    let mut digits = itoa::Buffer::new();
    put(Name::Status, &[response.status.code().as_bytes()]);
    if let Some(hsts_s) = response.hsts_s {
        put(Name::StrictTransportSecurity, &[b"max-age=", digits.format(hsts_s).as_bytes()]);
    }
    if let Some(port) = response.http3_port {
        let [before, after] = ALT_SVC.map(str::as_bytes);
        put(Name::AltSvc, &[before, digits.format(port).as_bytes(), after]);
    }
    match response.advice() {
        Some(Advice::Allow(methods)) => put(Name::Allow, &[methods.as_bytes()]),
        Some(Advice::RetryAfter(seconds)) => put(Name::RetryAfter, &[seconds.as_bytes()]),
        None => {}
    }
    match response.content {
        Content::Redirect { location, max_age_s } => {
            put(Name::Location, &[location]);
            if max_age_s == 0 {
                put(Name::CacheControl, &[b"private, no-store"]);
            } else {
                let seconds = digits.format(max_age_s).as_bytes();
                put(Name::CacheControl, &[b"public, max-age=", seconds]);
            }
            put(Name::ContentLength, &[b"0"]);
        }
        Content::Page { media_type, body } => {
            put(Name::ContentLength, &[digits.format(body.len()).as_bytes()]);
            put(Name::ContentType, &[media_type.as_bytes()]);
            put(Name::CacheControl, &[b"no-store"]);
        }
        Content::Nothing => put(Name::CacheControl, &[b"no-store"]),
    }
    put(Name::Date, &[date]);
}
