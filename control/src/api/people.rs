//! `/api/v1/people`

use super::{Shared, authentication, extract::Segment};
use crate::{
    Error,
    access::Caller,
    people::Member,
    store::{Expected, Holder, Person, Priority, Role},
};
use axum::{Json, extract::State, http::StatusCode};
use serde::Serialize;
use std::collections::BTreeMap;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct SignedIn {
    /// As the audit trail has it in `key_id`.
    id: String,
    /// Who it is.
    person: Person,
    /// The highest that their groups give. It is null if they give none any more.
    role: Option<Role>,
    /// Whose links that role is for.
    owner: Option<String>,
    /// In how many browsers they are signed in.
    sessions: usize,
}

#[derive(Serialize, ToSchema)]
pub struct People {
    /// Each of them once.
    people: Vec<SignedIn>,
}

/// List the people who are signed in through OpenID Connect
#[utoipa::path(get, path = "/people", operation_id = "list_people", tag = "keys", security(("key" = ["admin"])),
    responses((status = 200, description = "All of them", body = People)))]
pub async fn list(State(app): Shared) -> Result<Json<People>, Error> {
    let mut sessions = app.store.read(|db| db.sessions()).await?;
    sessions.sort_by_key(|session| std::cmp::Reverse(session.expires_at_ms));
    let mut people = BTreeMap::new();
    for session in sessions {
        let Holder::Person { person, groups } = session.holder else { continue };
        let member = Member { person, groups };
        let rights = authentication::rights_of(&app, &member, None).ok();
        let (role, owner) = rights.map(|rights| (rights.role, rights.owner)).unzip();
        let latest = SignedIn {
            id: session.holder_id.clone(),
            person: member.person,
            role,
            owner,
            sessions: 0,
        };
        people.entry(session.holder_id).or_insert(latest).sessions += 1;
    }
    Ok(Json(People { people: people.into_values().collect() }))
}

/// Sign a person out everywhere
///
/// Their next sign-in takes their groups from the provider anew.
#[utoipa::path(delete, path = "/people/{id}/sessions", operation_id = "sign_person_out", tag = "keys", security(("key" = ["admin"])),
    params(("id" = String, Path, description = "The person's id")), responses((status = 204, description = "Their sessions have ended")))]
pub async fn sign_out(
    State(app): Shared,
    caller: Caller,
    Segment(id): Segment,
) -> Result<StatusCode, Error> {
    let ended = app.store.write_as(Priority::Urgent, Expected::default(), move |tx| {
        if id.contains('\0') || tx.end_sessions_of(&id, 0)? == 0 {
            return Err(Error::NotFound("person who is signed in"));
        }
        tx.audit(&caller.actor, "sign out", None, &id)
    });
    ended.await.map(|_| StatusCode::NO_CONTENT)
}
