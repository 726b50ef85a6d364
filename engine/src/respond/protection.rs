//! What stands between a visitor and the destination of a link with a password, a confirmation or a
//! limit on clicks.

use super::{html, visitor::Requester};
use crate::{
    errand::{Finding, Guess},
    message::{Method, Response, Status},
};
use carom_table::{Visitor, extension::Extension, form_decoded};

pub enum Step {
    Show(Response<'static>),
    CheckPassword(Guess),
    /// With an agent, only if that is no bot's.
    SpendClick {
        agent: Option<Vec<u8>>,
    },
    Redirect,
}

/// `finding` is what the request's last errand has brought.
pub fn next_step(
    link: &Extension<'_>,
    method: Method,
    requester: &Requester<'_>,
    finding: Option<&Finding>,
) -> Step {
    if let Some(hash) = link.password_hash {
        let is_passed = matches!(finding, Some(Finding::RightPassword(right)) if right == hash);
        if method != Method::Post {
            return Step::Show(html::page(Status::Ok, html::PASSWORD));
        }
        if !is_passed {
            return match password_in(requester.form()) {
                Some(password) => Step::CheckPassword(Guess {
                    hash: hash.into(),
                    password,
                    address: requester.address(),
                }),
                None => Step::Show(html::page(Status::Forbidden, html::WRONG_PASSWORD)),
            };
        }
    }
    // Nothing posts by itself, so a POST is always a person's.
    let agent = match method {
        Method::Post => None,
        _ if link.confirm || method == Method::Head || requester.is_prefetching() => {
            return Step::Show(html::page(Status::Ok, html::CONFIRM));
        }
        _ => requester.header(b"user-agent").map(Vec::from),
    };
    if link.max_clicks.is_some() { Step::SpendClick { agent } } else { Step::Redirect }
}

/// The answer that follows from an errand alone, whatever the link is like by now.
pub fn conclusion(finding: &Finding, accepts_html: bool) -> Option<Response<'_>> {
    match finding {
        Finding::Granted(redirect) => {
            Some(Response::redirect(redirect.status, &redirect.location, 0))
        }
        _ => page_for(finding, accepts_html),
    }
}

pub fn page_for(finding: &Finding, accepts_html: bool) -> Option<Response<'static>> {
    Some(match finding {
        Finding::WrongPassword => html::page(Status::Forbidden, html::WRONG_PASSWORD),
        Finding::TooManyGuesses => html::page(Status::TooManyRequests, html::TOO_MANY_GUESSES),
        Finding::Bot => html::page(Status::Ok, html::CONFIRM),
        Finding::Unavailable => html::refusal(Status::Unavailable, accepts_html),
        Finding::Granted(_) | Finding::RightPassword(_) | Finding::NoClickLeft => return None,
    })
}

fn password_in(form: &[u8]) -> Option<Vec<u8>> {
    let mut fields = form.trim_ascii_end().split(|&byte| byte == b'&');
    let value = fields.find_map(|field| field.strip_prefix(b"password="))?;
    (!value.is_empty()).then(|| form_decoded(value).collect())
}
