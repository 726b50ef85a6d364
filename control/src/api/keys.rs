//! `/api/v1/keys`

use super::{
    App, Shared,
    domain_view::{shown_name, stored_name},
    extract::{self, Segment},
};
use crate::{
    Error,
    access::{self, Caller},
    links::values::{self, present},
    store::{ApiKey, Expected, Priority, Role, Tx},
    threads::to_its_end,
};
use axum::{Json, body::Body, extract::State, http::StatusCode};
use carom_link::DomainSettings;
use carom_loader::dates::format_ms;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use utoipa::ToSchema;

const DOMAINS_MAX: usize = 100;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    /// What lists call it.
    name: String,
    /// What it may do.
    role: Role,
    /// Keys with one owner share their links. The name, by default.
    owner: Option<String>,
    /// Requests a minute; 0 is no limit. The server's default, if left out.
    #[schema(format = Int64, maximum = 4294967295u32)]
    rate_limit: Option<u32>,
    /// The only domains whose links it sees and makes. `*` stands for links with no domain.
    #[schema(min_items = 1, max_items = 100)]
    domains: Option<Vec<String>>,
    /// From then on it is refused.
    #[schema(format = DateTime)]
    expires_at: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Key)]
pub struct KeyView {
    /// What routes and the audit trail call it.
    id: String,
    /// The secret, shown only when the key is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    /// What lists call it.
    name: String,
    /// Whose links it works on.
    owner: String,
    /// What it may do.
    role: Role,
    /// Requests a minute; 0 is no limit, and null the server's default.
    rate_limit: Option<u32>,
    /// The only domains that it may use. It is null if there is no such limit.
    domains: Option<Vec<String>>,
    /// When it was made.
    #[schema(format = DateTime)]
    created_at: String,
    /// From then on it is refused.
    #[schema(format = DateTime)]
    expires_at: Option<String>,
    /// When it was revoked.
    #[schema(format = DateTime)]
    revoked_at: Option<String>,
}

impl From<ApiKey> for KeyView {
    fn from(key: ApiKey) -> Self {
        Self {
            id: key.id,
            key: None,
            name: key.name,
            owner: key.owner,
            role: key.role,
            rate_limit: key.rate_limit,
            domains: key.domains.map(|all| all.into_iter().map(shown_name).collect()),
            created_at: format_ms(key.created_at_ms),
            expires_at: key.expires_at_ms.map(format_ms),
            revoked_at: key.revoked_at_ms.map(format_ms),
        }
    }
}

/// The stored names of the domains that `key` is to be limited to.
fn check_domains(tx: &Tx<'_>, key: &ApiKey, given: Vec<String>) -> Result<Vec<String>, Error> {
    if !matches!(key.role, Role::Editor | Role::Reader) {
        return Err(Error::Refused(
            "only an editor's or a reader's key can be limited to domains".into(),
        ));
    }
    if !(1..=DOMAINS_MAX).contains(&given.len()) {
        return Err(Error::Refused(format!(
            "domains has 1 to {DOMAINS_MAX} names, or is null for no limit"
        )));
    }
    let mut names = Vec::new();
    for name in given {
        let name = stored_name(&name)?;
        let is_usable =
            |domain: DomainSettings| domain.owner.as_ref().is_none_or(|owner| *owner == key.owner);
        if !name.is_empty() && !tx.domain(&name)?.is_some_and(is_usable) {
            return Err(Error::Refused(format!(
                "{name} is no domain that the key's owner, {:?}, can use",
                key.owner
            )));
        }
        names.push(name);
    }
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

/// Saves the key that `make` gives and puts it in force, even if the caller hangs up.
async fn change(
    app: Arc<App>,
    caller: Caller,
    action: &'static str,
    make: impl FnOnce(&Tx<'_>) -> Result<ApiKey, Error> + Send + 'static,
) -> Result<KeyView, Error> {
    to_its_end(async move {
        let written = app.store.write_as(Priority::Urgent, Expected::default(), move |tx| {
            let key = make(tx)?;
            if key.id == caller.actor.key_id {
                return Err(Error::Conflict(
                    "a key cannot revoke or limit itself; use another admin key".into(),
                ));
            }
            tx.save_key(&key)?;
            tx.audit(&caller.actor, action, None, &format!("{} ({})", key.id, key.name))
                .map(|()| key)
        });
        let (key, _) = written.await?;
        app.keyring.reload(&app.store).await.map(|()| key.into())
    })
    .await
}

fn find(tx: &Tx<'_>, id: &str) -> Result<ApiKey, Error> {
    tx.keys()?.into_iter().find(|key| key.id == id).ok_or(Error::NotFound("key"))
}

/// Make an API key
#[utoipa::path(post, path = "/keys", operation_id = "create_key", tag = "keys", security(("key" = ["admin"])), request_body = NewKey,
    responses((status = 201, description = "The key, with its secret", body = KeyView)))]
pub async fn create(
    State(app): Shared,
    caller: Caller,
    body: Body,
) -> Result<(StatusCode, Json<KeyView>), Error> {
    let NewKey { name, role, owner, rate_limit, domains, expires_at } = extract::json(body).await?;
    let owner = owner.unwrap_or_else(|| name.clone());
    values::name(&name)?;
    values::owner(&owner)?;
    let secret = access::new_secret();
    let rate_limit = rate_limit.or((role == Role::Engine).then_some(0));
    let mut key = access::new_key(&secret, &name, &owner, role, rate_limit);
    let made = change(app, caller, "create key", move |tx| {
        key.domains = domains.map(|given| check_domains(tx, &key, given)).transpose()?;
        key.expires_at_ms = expires_at.map(|text| values::expiry(&text, tx.now_ms)).transpose()?;
        Ok(key)
    });
    Ok((StatusCode::CREATED, Json(KeyView { key: Some(secret), ..made.await? })))
}

#[derive(Serialize, ToSchema)]
pub struct Keys {
    /// The oldest first, revoked ones too.
    keys: Vec<KeyView>,
}

/// List API keys
#[utoipa::path(get, path = "/keys", operation_id = "list_keys", tag = "keys", security(("key" = ["admin"])), responses((status = 200, description = "All keys", body = Keys)))]
pub async fn list(State(app): Shared) -> Result<Json<Keys>, Error> {
    Ok(Json(Keys {
        keys: app.store.read(|db| db.keys()).await?.into_iter().map(Into::into).collect(),
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyPatch {
    /// Requests a minute; 0 is no limit, and null the server's default.
    #[serde(default, deserialize_with = "present")]
    #[schema(format = Int64, maximum = 4294967295u32)]
    rate_limit: Option<Option<u32>>,
    /// The only domains that it may use. A null lifts that limit.
    #[serde(default, deserialize_with = "present")]
    #[schema(min_items = 1, max_items = 100)]
    domains: Option<Option<Vec<String>>>,
    /// From then on it is refused. With a null it never is.
    #[serde(default, deserialize_with = "present")]
    #[schema(format = DateTime)]
    expires_at: Option<Option<String>>,
}

/// Change a key's rate limit, domains or expiry
#[utoipa::path(patch, path = "/keys/{id}", operation_id = "edit_key", tag = "keys", security(("key" = ["admin"])), params(("id" = String, Path, description = "The key's id")), request_body = KeyPatch,
    responses((status = 200, description = "The key as it is now", body = KeyView)))]
pub async fn edit(
    State(app): Shared,
    caller: Caller,
    Segment(id): Segment,
    body: Body,
) -> Result<Json<KeyView>, Error> {
    let KeyPatch { rate_limit, domains, expires_at } = extract::json(body).await?;
    let edited = change(app, caller, "edit key", move |tx| {
        let mut key = find(tx, &id)?;
        key.rate_limit = rate_limit.unwrap_or(key.rate_limit);
        if let Some(domains) = domains {
            key.domains = domains.map(|given| check_domains(tx, &key, given)).transpose()?;
        }
        if let Some(text) = expires_at {
            key.expires_at_ms = text.map(|text| values::expiry(&text, tx.now_ms)).transpose()?;
        }
        Ok(key)
    });
    edited.await.map(Json)
}

/// Revoke a key
///
/// A key cannot revoke itself, so an admin key always remains.
#[utoipa::path(delete, path = "/keys/{id}", operation_id = "revoke_key", tag = "keys", security(("key" = ["admin"])), params(("id" = String, Path, description = "The key's id")),
    responses((status = 204, description = "Revoked")))]
pub async fn revoke(
    State(app): Shared,
    caller: Caller,
    Segment(id): Segment,
) -> Result<StatusCode, Error> {
    let revoked = move |tx: &Tx<'_>| {
        find(tx, &id)
            .map(|key| ApiKey { revoked_at_ms: key.revoked_at_ms.or(Some(tx.now_ms)), ..key })
    };
    change(app, caller, "revoke key", revoked).await.map(|_| StatusCode::NO_CONTENT)
}
