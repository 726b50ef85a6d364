//! `/api/v1/owners`

use super::{
    App, Shared, domains,
    extract::{self, Paging, Query, Segment},
    privacy,
};
use crate::{
    Error,
    access::{Caller, FIRST_OWNER},
    analytics::Period,
    links::{
        erase::Subject,
        ownership,
        values::{self, present},
    },
    store::{ApiKey, Db, Owner, Priority, Quotas, Tx},
    threads::to_its_end,
};
use axum::{Json, body::Body, extract::State, http::StatusCode};
use carom_loader::dates::format_ms;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
#[schema(as = Owner)]
pub struct OwnerView {
    /// It never changes.
    name: String,
    /// How many links it has now, rules included.
    links: i64,
    /// How many of them are rules.
    rules: i64,
    /// The most links that it may have. With a null there is no limit.
    max_links: Option<u32>,
    /// The most rules. A null is 1,000, or any number where an admin adds them.
    max_rules: Option<u32>,
    /// The most webhooks. A null is 10.
    max_webhooks: Option<u32>,
    /// When it was made, or got its first key, link or domain.
    #[schema(format = DateTime)]
    created_at: String,
}

impl From<Owner> for OwnerView {
    fn from(Owner { name, tally, quotas, created_at_ms, .. }: Owner) -> Self {
        let Quotas { max_links, max_rules, max_webhooks } = quotas;
        Self {
            name,
            links: tally.links,
            rules: tally.rules,
            max_links,
            max_rules,
            max_webhooks,
            created_at: format_ms(created_at_ms),
        }
    }
}

fn find(db: &Db, caller: &Caller, name: &str) -> Result<Owner, Error> {
    let is_possible = caller.speaks_for(name) && values::name(name).is_ok();
    let found = if is_possible { db.owner(name)? } else { None };
    found.ok_or(Error::NotFound("owner"))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOwner {
    /// 1 to 100 characters. It cannot be changed later.
    name: String,
    /// The most links that it may have, rules included. No limit, by default.
    #[schema(format = Int64, maximum = 4294967295u32)]
    max_links: Option<u32>,
    /// The most rules; 1,000 by default.
    #[schema(format = Int64, maximum = 4294967295u32)]
    max_rules: Option<u32>,
    /// The most webhooks; 10 by default.
    #[schema(format = Int64, maximum = 4294967295u32)]
    max_webhooks: Option<u32>,
}

/// Add an owner
///
/// An owner also comes to be with its first key, link or domain.
#[utoipa::path(post, path = "/owners", operation_id = "create_owner", tag = "owners", security(("key" = ["admin"])), request_body = NewOwner,
    responses((status = 201, description = "The owner", body = OwnerView)))]
pub async fn create(
    State(app): Shared,
    caller: Caller,
    body: Body,
) -> Result<(StatusCode, Json<OwnerView>), Error> {
    let NewOwner { name, max_links, max_rules, max_webhooks } = extract::json(body).await?;
    values::name(&name)?;
    let made = app.store.write(move |tx| {
        if tx.owner(&name)?.is_some() {
            return Err(Error::Conflict(format!("there is an owner {name:?} already")));
        }
        tx.set_quotas(&name, Quotas { max_links, max_rules, max_webhooks })?;
        tx.audit(&caller.actor, "create owner", None, &name)?;
        find(tx, &caller, &name)
    });
    Ok((StatusCode::CREATED, Json(made.await?.0.into())))
}

#[derive(Serialize, ToSchema)]
pub struct OwnerPage {
    /// By name.
    owners: Vec<OwnerView>,
    /// It is null on the last page.
    next_cursor: Option<String>,
}

/// List owners
#[utoipa::path(get, path = "/owners", operation_id = "list_owners", tag = "owners", security(("key" = ["admin"])), params(Paging),
    responses((status = 200, description = "A page", body = OwnerPage)))]
pub async fn list(
    State(app): Shared,
    Query(paging): Query<Paging>,
) -> Result<Json<OwnerPage>, Error> {
    let limit = paging.limit()?;
    let after = paging
        .cursor(|name| values::name(name).ok().map(|()| name.to_owned()))?
        .unwrap_or_default();
    let read = app.store.read(move |db| {
        let (mut owners, mut has_more) = db.owners_after(&after)?;
        while let Some(last) = owners.last().filter(|_| has_more && owners.len() <= limit) {
            let more;
            (more, has_more) = db.owners_after(&last.name)?;
            owners.extend(more);
        }
        Ok(owners)
    });
    let mut owners = read.await?;
    let next_cursor = (owners.len() > limit).then(|| owners[limit - 1].name.clone());
    owners.truncate(limit);
    Ok(Json(OwnerPage { owners: owners.into_iter().map(Into::into).collect(), next_cursor }))
}

#[derive(Serialize, ToSchema)]
pub struct Usage {
    #[serde(flatten)]
    owner: OwnerView,
    /// How many links it has made in the period, even if they are deleted since.
    new_links: u64,
    /// Its links' clicks in the period, without bots. Those of deleted links count, and those of
    /// erased ones do not.
    clicks: u64,
    /// Those of known bots.
    bot_clicks: u64,
    /// The domains that it owns.
    domains: Vec<String>,
}

/// Read an owner, with its usage in a period
#[utoipa::path(get, path = "/owners/{name}", operation_id = "read_owner", tag = "owners", security(("key" = ["reader"])),
    params(("name" = String, Path, description = "The caller's own owner or, for an admin, any"), Period),
    responses((status = 200, description = "The owner", body = Usage)))]
pub async fn read(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
    Query(period): Query<Period>,
) -> Result<Json<Usage>, Error> {
    caller.needs_all_domains()?;
    let owner = app.store.read(move |db| find(db, &caller, &name)).await?;
    let sum =
        app.search.sum(&Subject::filter(&owner.name).into(), &period.range_ms()?, |_| ()).await?;
    let domains = app.store.domains(Some(&owner.name)).await?;
    Ok(Json(Usage {
        owner: owner.into(),
        new_links: sum.new_links,
        clicks: sum.clicks.people,
        bot_clicks: sum.clicks.bots,
        domains: domains.into_iter().map(|domain| domain.name).collect(),
    }))
}

/// What is left out stays as it is, and a null is the default. What an owner has beyond a new quota
/// stays.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OwnerPatch {
    /// The most links that it may have, rules included.
    #[serde(deserialize_with = "present")]
    #[schema(format = Int64, maximum = 4294967295u32)]
    max_links: Option<Option<u32>>,
    /// The most rules.
    #[serde(deserialize_with = "present")]
    #[schema(format = Int64, maximum = 4294967295u32)]
    max_rules: Option<Option<u32>>,
    /// The most webhooks.
    #[serde(deserialize_with = "present")]
    #[schema(format = Int64, maximum = 4294967295u32)]
    max_webhooks: Option<Option<u32>>,
}

/// Change an owner's quotas
#[utoipa::path(patch, path = "/owners/{name}", operation_id = "edit_owner", tag = "owners", security(("key" = ["admin"])),
    params(("name" = String, Path, description = "The owner")), request_body = OwnerPatch,
    responses((status = 200, description = "The owner as it is now", body = OwnerView)))]
pub async fn edit(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
    body: Body,
) -> Result<Json<OwnerView>, Error> {
    let patch: OwnerPatch = extract::json(body).await?;
    let edited = app.store.write(move |tx| {
        let old = find(tx, &caller, &name)?.quotas;
        let quotas = Quotas {
            max_links: patch.max_links.unwrap_or(old.max_links),
            max_rules: patch.max_rules.unwrap_or(old.max_rules),
            max_webhooks: patch.max_webhooks.unwrap_or(old.max_webhooks),
        };
        tx.set_quotas(&name, quotas)?;
        tx.audit(&caller.actor, "edit owner", None, &name)?;
        find(tx, &caller, &name)
    });
    Ok(Json(edited.await?.0.into()))
}

/// Delete an owner
///
/// Its keys are revoked, its webhooks and domains removed, and its links, clicks and events erased.
/// A deletion that breaks off is finished by repeating it.
#[utoipa::path(delete, path = "/owners/{name}", operation_id = "delete_owner", tag = "owners", security(("key" = ["admin"])),
    params(("name" = String, Path, description = "The owner")), responses((status = 204, description = "Deleted")))]
pub async fn delete(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
) -> Result<StatusCode, Error> {
    if name == caller.owner() || name == FIRST_OWNER {
        return Err(Error::Conflict(format!(
            "{FIRST_OWNER:?} and the caller's own owner cannot be deleted"
        )));
    }
    to_its_end(async move { remove(&app, caller, name).await.map(|()| StatusCode::NO_CONTENT) })
        .await
}

/// Marks the owner as deleted, revokes its keys and removes its webhooks.
fn shut_out(tx: &Tx<'_>, name: &str) -> Result<(), Error> {
    tx.note_deleted_owner(name)?;
    for key in tx.keys()?.into_iter().filter(|key| key.owner == name && key.revoked_at_ms.is_none())
    {
        tx.save_key(&ApiKey { revoked_at_ms: Some(tx.now_ms), ..key })?;
    }
    tx.webhooks(Some(name))?.iter().try_for_each(|webhook| tx.remove_webhook(&webhook.id))
}

/// The owner's own row goes last, so that each step can be repeated.
async fn remove(app: &App, caller: Caller, name: String) -> Result<(), Error> {
    let their_caller = caller.clone();
    let owner = name.clone();
    app.publisher
        .change(Priority::Urgent, move |tx| shut_out(tx, &find(tx, &their_caller, &owner)?.name))
        .await?;
    app.keyring.reload(&app.store).await?;
    privacy::erase_all(app, caller.actor.clone(), Subject::Owner(name.clone())).await?;
    app.store.erase_events(&name, None).await?;
    ownership::disown_codes(&app.publisher, &name).await?;
    for domain in app.store.domains(Some(&name)).await? {
        domains::free(app, caller.actor.clone(), domain.name).await?;
    }
    let removed = app.store.write(move |tx| {
        let (_, tally) = tx.standing(&name)?;
        if tally.links > 0 {
            return Err(Error::Conflict(
                "the owner has got new links meanwhile; repeat the deletion".into(),
            ));
        }
        tx.remove_owner(&name)?;
        tx.audit(&caller.actor, "delete owner", None, &name)
    });
    removed.await?;
    app.store.empty_log().await
}
