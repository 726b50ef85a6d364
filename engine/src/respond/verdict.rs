//! What the result of a lookup means for one request.

use crate::message::{Method, Response, Status};
use carom_table::{Found, Record, Stall, Status as LinkStatus};

/// What 301 and 308 may be cached for. Without a bound, browsers keep them for ever.
pub const PERMANENT_CACHE_S: u64 = 3600;

pub enum Verdict<'a, 't> {
    /// The link redirects, once its guards have been passed if it has any.
    Redirect(&'a Found<'t>),
    Refuse(Status),
    /// What a rule from a server's configuration answers in place of a redirect.
    Scripted(Status),
    WrongMethod {
        has_form: bool,
    },
    Absent,
    /// The link has expired, or has been deleted or disabled. Its domain may have a page for that.
    Dead,
    /// A row that says 410 means just that, whatever its domain does with dead links.
    Gone,
    Blocked,
    OnDisk(u64),
    Uncompiled,
}

impl<'a, 't> Verdict<'a, 't> {
    #[inline(always)]
    pub fn of(taken: &'a Result<Option<Found<'t>>, Stall>, method: Method, unix_ms: u64) -> Self {
        let found = match taken {
            Ok(found) => found.as_ref(),
            Err(stall) => return Self::stalled(*stall),
        };
        if !method.only_reads() && !found.is_some_and(|found| takes_method(found, method, unix_ms))
        {
            return Self::WrongMethod { has_form: found.is_some_and(has_form) };
        }
        let Some(found) = found else { return Self::Absent };
        match found.record.status_at(unix_ms) {
            status if status.redirects() => Self::Redirect(found),
            LinkStatus::Blocked => Self::Blocked,
            LinkStatus::Gone => found.refusal.map_or(Self::Gone, Self::scripted),
            _ => Self::Dead,
        }
    }

    #[cold]
    fn scripted(code: u16) -> Self {
        Self::Scripted(match code {
            403 => Status::Forbidden,
            404 => Status::NotFound,
            405 => Status::MethodNotAllowed,
            406 => Status::NotAcceptable,
            _ => Status::Unavailable,
        })
    }

    #[cold]
    fn stalled(stall: Stall) -> Self {
        match stall {
            Stall::OnDisk(hash) => Self::OnDisk(hash),
            Stall::Uncompiled => Self::Uncompiled,
            // The link may well exist, so a 404 would be a wrong answer.
            Stall::Damaged => Self::Refuse(Status::Unavailable),
            Stall::RulesTooCostly => Self::Refuse(Status::TargetTooLong),
            Stall::ConditionsTooCostly => Self::Refuse(Status::HeadTooLarge),
        }
    }
}

fn has_form(found: &Found<'_>) -> bool {
    found.choice.is_some_and(|choice| choice.extension.is_guarded())
}

/// Whether a link takes a method other than GET and HEAD.
#[cold]
fn takes_method(found: &Found<'_>, method: Method, unix_ms: u64) -> bool {
    if has_form(found) {
        return method == Method::Post;
    }
    // Other servers' rules hold for every method, unless they test it.
    if found.is_scripted() {
        return true;
    }
    // These two tell a client to repeat its method, so any method may ask.
    let status = found.record.status_at(unix_ms);
    matches!(status, LinkStatus::TemporaryRedirect | LinkStatus::PermanentRedirect)
}

/// The response for the record of a `Verdict::Redirect`. No cache keeps it beyond its expiry.
#[inline(always)]
pub fn redirect<'a>(record: &Record<'_>, location: &'a [u8], unix_ms: u64) -> Response<'a> {
    let (status, default_cache_s) = match record.status {
        LinkStatus::MovedPermanently => (Status::MovedPermanently, PERMANENT_CACHE_S),
        LinkStatus::PermanentRedirect => (Status::PermanentRedirect, PERMANENT_CACHE_S),
        LinkStatus::SeeOther => (Status::SeeOther, 0),
        LinkStatus::TemporaryRedirect => (Status::TemporaryRedirect, 0),
        _ => (Status::Found, 0),
    };
    let left_s = record.expires_at_ms.map_or(u64::MAX, |at_ms| (at_ms - unix_ms) / 1000);
    let max_age_s = record.cache_s.map_or(default_cache_s, u64::from).min(left_s);
    Response::redirect(status, location, max_age_s)
}
