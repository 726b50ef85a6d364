//! `/rest/v3/domains`. Shlink's default domain stands for the links that have none.

use super::Answer;
use crate::{
    Error,
    access::Caller,
    api::{App, Shared, domains, extract},
    links::values::present,
};
use axum::{Json, body::Body, extract::State};
use carom_link::DomainDraft;
use carom_loader::source;
use serde::Deserialize;
use serde_json::{Value, json};

const DEFAULT: &str = "DEFAULT";

/// The store's name for a domain that a client gives. That of the default domain is empty.
pub async fn stored_name(app: &App, given: Option<&str>) -> Result<Option<String>, Error> {
    let name = match given {
        None => return Ok(None),
        Some(DEFAULT) => String::new(),
        Some(given) => source::domain(given)?,
    };
    let asked = name.clone();
    let is_default = name == app.gate.public_url.host()
        && !app.store.read(move |db| db.has_domain(&asked)).await?;
    Ok(Some(if is_default { String::new() } else { name }))
}

fn redirects(settings: &DomainDraft) -> Value {
    json!({
        "baseUrlRedirect": settings.root_url,
        "regular404Redirect": settings.unknown_url,
        "invalidShortUrlRedirect": settings.unknown_url,
    })
}

pub async fn list(State(app): Shared, caller: Caller) -> Answer {
    let all = domains::visible(&app, &caller).await?;
    let any_host = all.iter().find(|domain| domain.name.is_empty());
    let defaults = redirects(&any_host.map(|domain| domain.settings.clone()).unwrap_or_default());
    let mut data = Vec::new();
    if caller.may_use("") {
        data.push(json!({"domain": app.gate.public_url.0.authority(), "isDefault": true, "redirects": defaults}));
    }
    for domain in all.iter().filter(|domain| !domain.name.is_empty()) {
        data.push(json!({"domain": domain.name, "isDefault": false, "redirects": redirects(&domain.settings)}));
    }
    Ok(Json(json!({"domains": {"data": data, "defaultRedirects": defaults}})))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Redirects {
    domain: String,
    #[serde(default, deserialize_with = "present")]
    base_url_redirect: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    regular_404_redirect: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    invalid_short_url_redirect: Option<Option<String>>,
}

pub async fn set_redirects(State(app): Shared, caller: Caller, body: Body) -> Answer {
    let given: Redirects = extract::json(body).await?;
    // An empty URL clears one.
    let [root_url, regular, invalid] =
        [given.base_url_redirect, given.regular_404_redirect, given.invalid_short_url_redirect]
            .map(|url| url.map(Option::unwrap_or_default));
    let unknown_url = match (regular, invalid) {
        (Some(one), Some(other)) if one != other && !one.is_empty() && !other.is_empty() => {
            let cause = "carom has one URL for all unknown paths, so regular404Redirect and invalidShortUrlRedirect cannot differ";
            return Err(Error::Refused(cause.into()).into());
        }
        // A URL wins over an empty one, and an empty one over one that is left out.
        (one, other) => one.max(other),
    };
    let name = stored_name(&app, Some(&given.domain)).await?.unwrap_or_default();
    let changes = extract::from_value(json!({"root_url": root_url, "unknown_url": unknown_url}))?;
    Ok(Json(redirects(&domains::change(app, caller, name, changes).await?.settings)))
}
