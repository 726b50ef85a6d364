//! `/api/v1/domains`

use super::{Shared, extract::Segment};
use crate::{Error, access::Caller, store::Role};
use axum::{Json, extract::State};
use serde::Serialize;

#[derive(Serialize, utoipa::ToSchema)]
pub struct Domain {
    name: String,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct Domains {
    domains: Vec<Domain>,
}

/// List the domains that links can be made on
#[utoipa::path(get, path = "/domains", operation_id = "list_domains", tag = "domains", responses((status = 200, description = "All domains", body = Domains)))]
pub async fn list(State(app): Shared, caller: Caller) -> Result<Json<Domains>, Error> {
    caller.needs(Role::Reader)?;
    Ok(Json(Domains {
        domains: app
            .store
            .read(|db| db.domains())
            .await?
            .into_iter()
            .map(|name| Domain { name })
            .collect(),
    }))
}

/// Add a domain
#[utoipa::path(put, path = "/domains/{name}", operation_id = "set_domain", tag = "domains", params(("name" = String, Path)),
    responses((status = 200, description = "The domain", body = Domain)))]
pub async fn set(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
) -> Result<Json<Domain>, Error> {
    caller.needs(Role::Admin)?;
    let name = carom_loader::source::domain(&name)?;
    app.change(move |_, tx| {
        tx.add_domain(&name)
            .and(tx.audit(&caller.actor, "add domain", None, &name))
            .map(|()| Json(Domain { name }))
    })
    .await
}
