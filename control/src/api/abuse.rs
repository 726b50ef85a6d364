//! `/api/v1/takedowns`

use super::{
    App, Shared,
    extract::{self, Segment},
};
use crate::{
    Error,
    access::Caller,
    links::values,
    store::{Priority, Takedown, Tx},
    threads::to_its_end,
};
use axum::{Json, body::Body, extract::State, http::StatusCode};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use url::Host;
use utoipa::ToSchema;

const REASON_CHARS_MAX: usize = 1000;
/// The longest name that DNS allows.
const HOST_BYTES_MAX: usize = 253;

pub fn reason(given: Option<String>) -> Result<String, Error> {
    let reason = given.unwrap_or_default();
    if reason.chars().count() > REASON_CHARS_MAX || reason.contains('\0') {
        return Err(Error::Refused(format!(
            "a reason has at most {REASON_CHARS_MAX} characters, and no NUL"
        )));
    }
    Ok(reason)
}

pub async fn change_takedowns(
    app: Arc<App>,
    work: impl FnOnce(&mut Tx<'_>) -> Result<(), Error> + Send + 'static,
) -> Result<StatusCode, Error> {
    to_its_end(async move {
        app.publisher.change(Priority::Urgent, work).await?;
        app.screen.reload_takedowns(&app.store).await.map(|()| StatusCode::NO_CONTENT)
    })
    .await
}

/// With no reason, lifts the takedown.
pub fn set(
    tx: &mut Tx<'_>,
    caller: &Caller,
    domain: &str,
    reason: Option<&str>,
) -> Result<(), Error> {
    let host = Host::parse(domain.trim_start_matches("*.").trim_end_matches('.'))
        .ok()
        .map(|host| host.to_string())
        // A stored takedown can be lifted even if its domain is no valid host name.
        .filter(|host| {
            host.len() <= HOST_BYTES_MAX && (reason.is_none() || values::is_host_name(host))
        });
    let host = host.ok_or_else(|| {
        Error::Refused(format!("{domain:.100?} is not a domain, such as bad.example"))
    })?;
    if !tx.set_takedown(&host, reason)? {
        return Err(Error::NotFound("takedown"));
    }
    let action = if reason.is_some() { "take down" } else { "lift takedown" };
    tx.audit(&caller.actor, action, None, &host)
}

#[derive(Serialize, ToSchema)]
pub struct Takedowns {
    /// By domain.
    takedowns: Vec<Takedown>,
}

/// List the destination domains that are taken down
#[utoipa::path(get, path = "/takedowns", operation_id = "list_takedowns", tag = "abuse", security(("key" = ["admin"])),
    responses((status = 200, description = "All of them", body = Takedowns)))]
pub async fn takedowns(State(app): Shared) -> Result<Json<Takedowns>, Error> {
    Ok(Json(Takedowns { takedowns: app.store.read(|db| db.takedowns()).await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTakedown {
    /// Why, for other admins.
    reason: Option<String>,
}

/// Take a destination domain down
///
/// Every link that leads to it or to a subdomain answers 451, and no new one can be made.
#[utoipa::path(put, path = "/takedowns/{domain}", operation_id = "take_down", tag = "abuse", security(("key" = ["admin"])), params(("domain" = String, Path, description = "A host that links lead to")), request_body = NewTakedown,
    responses((status = 204, description = "Taken down")))]
pub async fn take_down(
    State(app): Shared,
    caller: Caller,
    Segment(domain): Segment,
    body: Body,
) -> Result<StatusCode, Error> {
    let reason = reason(extract::json::<NewTakedown>(body).await?.reason)?;
    change_takedowns(app, move |tx| set(tx, &caller, &domain, Some(&reason))).await
}

/// Lift a domain's takedown
#[utoipa::path(delete, path = "/takedowns/{domain}", operation_id = "lift_takedown", tag = "abuse", security(("key" = ["admin"])), params(("domain" = String, Path, description = "A host that links lead to")),
    responses((status = 204, description = "Its links redirect again")))]
pub async fn lift(
    State(app): Shared,
    caller: Caller,
    Segment(domain): Segment,
) -> Result<StatusCode, Error> {
    change_takedowns(app, move |tx| set(tx, &caller, &domain, None)).await
}
