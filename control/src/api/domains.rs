//! `/api/v1/domains`

use super::{
    Shared,
    extract::{self, Segment},
};
use crate::{
    Error,
    access::Caller,
    links::{
        case::{self, Conversion},
        loops,
    },
    store::{Db, Priority},
    threads::{to_its_end, while_wanted},
};
use axum::{Json, body::Body, extract::State};
use carom_link::{DomainDraft, DomainSettings};
use carom_loader::source;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

/// Stands for the links that have no domain, and for every host with no settings of its own.
const ANY_HOST: &str = "*";
/// Room for all pages and files at their longest, escaped as JSON.
const BODY_BYTES_MAX: usize = 2 << 20;

/// In a change, what is left out stays as it is, and an empty string clears a URL, a page or a
/// file.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The domain's links match in any letter case.
    ignore_case: Option<bool>,
    /// Where `/` goes, unless a link has it.
    root_url: Option<String>,
    /// HTML for `/`, where there is no `root_url`.
    root_page: Option<String>,
    unknown_url: Option<String>,
    /// HTML for the 404.
    unknown_page: Option<String>,
    /// Where expired, deleted and disabled links go.
    expired_url: Option<String>,
    /// HTML for the 410.
    expired_page: Option<String>,
    /// HTML for the 451.
    blocked_page: Option<String>,
    /// Served as `/robots.txt`.
    robots_txt: Option<String>,
    /// Served as `/.well-known/apple-app-site-association`: a JSON object, or a string of one.
    #[schema(value_type = Option<serde_json::Value>)]
    apple_app_site_association: Option<Box<RawValue>>,
    /// Served as `/.well-known/assetlinks.json`: a JSON array, or a string of one.
    #[schema(value_type = Option<serde_json::Value>)]
    assetlinks: Option<Box<RawValue>>,
}

/// What a string holds, or any other value as it was written.
fn json_file(given: &RawValue) -> String {
    serde_json::from_str(given.get()).unwrap_or_else(|_| given.get().into())
}

impl Settings {
    fn over(self, old: &DomainDraft) -> DomainDraft {
        let old = old.clone();
        let apple = self.apple_app_site_association.as_deref().map(json_file);
        DomainDraft {
            owner: old.owner,
            ignore_case: self.ignore_case.unwrap_or(old.ignore_case),
            root_url: self.root_url.or(old.root_url),
            root_page: self.root_page.or(old.root_page),
            unknown_url: self.unknown_url.or(old.unknown_url),
            unknown_page: self.unknown_page.or(old.unknown_page),
            expired_url: self.expired_url.or(old.expired_url),
            expired_page: self.expired_page.or(old.expired_page),
            blocked_page: self.blocked_page.or(old.blocked_page),
            robots_txt: self.robots_txt.or(old.robots_txt),
            apple_app_site_association: apple.or(old.apple_app_site_association),
            assetlinks: self.assetlinks.as_deref().map(json_file).or(old.assetlinks),
        }
    }
}

/// Its name, and the members of `Settings`.
#[derive(Serialize, ToSchema)]
pub struct Domain {
    name: String,
    #[serde(flatten)]
    #[schema(value_type = Object)]
    settings: DomainSettings,
}

impl From<(String, DomainSettings)> for Domain {
    fn from((name, settings): (String, DomainSettings)) -> Self {
        Self { name: if name.is_empty() { ANY_HOST.into() } else { name }, settings }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Domains {
    domains: Vec<Domain>,
}

/// List the domains that links can be made on
#[utoipa::path(get, path = "/domains", operation_id = "list_domains", tag = "domains", security(("key" = ["reader"])), responses((status = 200, description = "All domains", body = Domains)))]
pub async fn list(State(app): Shared) -> Result<Json<Domains>, Error> {
    Ok(Json(Domains {
        domains: app.store.read(|db| db.domains()).await?.into_iter().map(Into::into).collect(),
    }))
}

/// Add a domain, or change its settings
///
/// The name `*` stands for links with no domain, and for hosts with no settings of their own.
#[utoipa::path(patch, path = "/domains/{name}", operation_id = "set_domain", tag = "domains", security(("key" = ["admin"])), params(("name" = String, Path)),
    request_body = Settings, responses((status = 200, description = "The domain as it is now", body = Domain)))]
pub async fn set(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
    body: Body,
) -> Result<Json<Domain>, Error> {
    let changes: Settings = extract::parse(&extract::bytes(body, BODY_BYTES_MAX).await?)?;
    let name = if name == ANY_HOST { String::new() } else { source::domain(&name)? };
    let theirs = name.clone();
    let gate = app.gate.clone();
    // Judged once ahead of the links' conversion, and once more where it is saved.
    let judge = move |db: &Db| {
        let old = db.domain(&theirs)?.unwrap_or_default();
        let new = gate.admit_domain(changes.clone().over(&old), &old)?;
        loops::check_fallbacks(&gate.public_url, db, &theirs, &new, &old)?;
        Ok::<_, Error>((old, new))
    };
    let (old, new) = app.store.read(judge.clone()).await?;
    let mut conversion =
        (new.ignore_case != old.ignore_case).then(|| Conversion::new(&name, new.ignore_case));
    if new.ignore_case && !old.ignore_case {
        let (store, name) = (app.store.clone(), name.clone());
        while_wanted(move |interest| case::check(&store, &name, interest)).await?;
    }
    to_its_end(async move {
        // The setting comes after the links, so that a change that breaks off can be repeated.
        if let Some(conversion) = &mut conversion {
            conversion.catch_up(&app.publisher).await?;
        }
        let saved = app.publisher.change(Priority::Ordinary, move |tx| {
            let (_, new) = judge(tx)?;
            tx.save_domain(&name, &new)?;
            let domain = Domain::from((name, new));
            tx.audit(&caller.actor, "set domain", None, &domain.name).map(|()| domain)
        });
        let domain = saved.await?;
        if let Some(conversion) = &mut conversion {
            conversion.catch_up(&app.publisher).await?;
        }
        Ok(Json(domain))
    })
    .await
}
