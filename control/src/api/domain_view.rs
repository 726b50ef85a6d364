//! A domain as the API names and shows it.

use super::App;
use crate::{
    Error,
    access::Caller,
    links::ownership::manages,
    store::{CertificateState, ListedDomain},
};
use carom_link::DomainDraft;
use carom_loader::{dates::format_ms, source};
use serde::Serialize;
use utoipa::ToSchema;

/// Stands for the links that have no domain, and for every host with no settings of its own.
pub const ANY_HOST: &str = "*";

pub fn stored_name(given: &str) -> Result<String, Error> {
    if given == ANY_HOST { Ok(String::new()) } else { Ok(source::domain(given)?) }
}

pub fn shown_name(stored: String) -> String {
    if stored.is_empty() { ANY_HOST.into() } else { stored }
}

/// `pending`: its first attempt is to come or under way. `waiting`: its name does not lead to an
/// engine yet, or a limit is used up. `failed`: the authority has refused, or is out of reach.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = CertificateState)]
enum Progress {
    Pending,
    Waiting,
    Failed,
    Issued,
    Expired,
}

#[derive(Serialize, ToSchema)]
pub struct CertificateStatus {
    /// It stays `issued` while a renewal fails, until the certificate expires.
    state: Progress,
    /// That of the certificate in use.
    #[schema(format = DateTime)]
    expires_at: Option<String>,
    /// When it is next tried or renewed, at the latest.
    #[schema(format = DateTime)]
    next_attempt_at: Option<String>,
    /// Why the last attempt has failed, in the authority's words if it was asked.
    error: Option<String>,
}

impl CertificateStatus {
    fn new(state: CertificateState, due_at_ms: Option<u64>) -> Self {
        let now_ms = crate::now_ms();
        let expires_at_ms = state.issued.map(|issued| issued.expires_at_ms);
        let progress = match expires_at_ms {
            Some(at_ms) if now_ms < at_ms => Progress::Issued,
            Some(_) => Progress::Expired,
            None if state.waiting_since_ms.is_some() => Progress::Waiting,
            None if state.error.is_some() => Progress::Failed,
            None => Progress::Pending,
        };
        Self {
            state: progress,
            expires_at: expires_at_ms.map(format_ms),
            next_attempt_at: due_at_ms.map(|at_ms| format_ms(at_ms.max(now_ms))),
            error: state.error,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Domain {
    /// `*` stands for links with no domain, and for hosts with no settings of their own.
    name: String,
    /// It is null for a domain that all owners share.
    owner: Option<String>,
    /// For its owner and for admins, if control obtains one for it.
    certificate: Option<CertificateStatus>,
    /// Its links match in any letter case.
    ignore_case: bool,
    /// Where `/` goes, unless a link has it.
    root_url: Option<String>,
    /// HTML for `/`, where there is no `root_url`.
    root_page: Option<String>,
    /// Where an unknown path goes.
    unknown_url: Option<String>,
    /// HTML for the 404.
    unknown_page: Option<String>,
    /// Where expired, deleted and disabled links go.
    expired_url: Option<String>,
    /// HTML for the 410.
    expired_page: Option<String>,
    /// HTML for the 451.
    blocked_page: Option<String>,
    /// The text of `/robots.txt`.
    robots_txt: Option<String>,
    /// The text of `/.well-known/apple-app-site-association`.
    apple_app_site_association: Option<String>,
    /// The text of `/.well-known/assetlinks.json`.
    assetlinks: Option<String>,
}

impl Domain {
    pub fn new(app: &App, caller: &Caller, domain: ListedDomain) -> Self {
        let ListedDomain { name, settings, certificate, certificate_due_at_ms } = domain;
        let is_covered = app.config.acme.as_ref().is_some_and(|acme| acme.covers(&name));
        let shows_certificate = is_covered && manages(caller, &name, &settings);
        let settings = DomainDraft::clone(&settings);
        Self {
            name: shown_name(name),
            owner: settings.owner,
            certificate: shows_certificate
                .then(|| CertificateStatus::new(certificate, certificate_due_at_ms)),
            ignore_case: settings.ignore_case,
            root_url: settings.root_url,
            root_page: settings.root_page,
            unknown_url: settings.unknown_url,
            unknown_page: settings.unknown_page,
            expired_url: settings.expired_url,
            expired_page: settings.expired_page,
            blocked_page: settings.blocked_page,
            robots_txt: settings.robots_txt,
            apple_app_site_association: settings.apple_app_site_association,
            assetlinks: settings.assetlinks,
        }
    }
}
