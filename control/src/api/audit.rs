//! `/api/v1/audit`

use super::{
    Shared,
    extract::{Paging, Query, Which},
};
use crate::{
    Error,
    access::Caller,
    links,
    store::{AuditEntry, Role},
};
use axum::{Json, extract::State};
use serde::{Deserialize, Serialize};

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct About {
    /// One link's history, which its owner may read. The whole trail is for admins.
    code: Option<String>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct AuditPage {
    /// The newest first.
    entries: Vec<AuditEntry>,
    /// It is null on the last page.
    next_cursor: Option<String>,
}

/// Read the audit trail, newest first
#[utoipa::path(get, path = "/audit", operation_id = "read_audit", tag = "store", security(("key" = ["reader"])), params(Paging, About, Which),
    responses((status = 200, description = "A page", body = AuditPage)))]
pub async fn list(
    State(app): Shared,
    caller: Caller,
    Query(paging): Query<Paging>,
    Query(about): Query<About>,
    Query(which): Query<Which>,
) -> Result<Json<AuditPage>, Error> {
    if about.code.is_none() {
        caller.needs(Role::Admin)?;
    }
    let key = about.code.map(|code| which.key(&code)).transpose()?;
    let page = app.store.read(move |db| {
        let id_of = |key| {
            links::lookup(db, &key)?
                .filter(|stored| caller.sees(stored))
                .map(|stored| stored.id)
                .ok_or(Error::NotFound("link"))
        };
        let link_id = key.map(id_of).transpose()?;
        let mut entries = db.audit_before(paging.before()?, link_id, paging.wanted()?)?;
        let next_cursor = paging.cut(&mut entries, |entry| entry.id)?;
        Ok(AuditPage { entries, next_cursor })
    });
    page.await.map(Json)
}
