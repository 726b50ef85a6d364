//! `/api/v1/webhooks`

use super::{
    App, Shared,
    extract::{self, Segment},
};
use crate::{
    Error,
    access::Caller,
    events,
    mint::code::unguessable,
    store::{Db, Delivery, EventType, Progress, Tx, Webhook, WebhookSettings},
    webhooks::{self, BATCH_SIZE_DEFAULT, BATCH_SIZE_MAX, WEBHOOKS_MAX_DEFAULT},
};
use axum::{Json, body::Body, extract::State, http::StatusCode};
use carom_loader::dates::format_ms;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWebhook {
    /// Only an admin's may have a private address.
    #[schema(example = "https://example.org/hooks/carom")]
    url: String,
    /// The types that it gets. All, by default.
    #[schema(min_items = 1)]
    events: Option<Vec<EventType>>,
    /// The most events in one request; 1,000 by default. With 1, the body is the event itself.
    #[schema(minimum = 1, maximum = 5000)]
    batch_size: Option<u32>,
}

/// What is left out stays as it is. A webhook that is waiting to retry is tried at once.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookPatch {
    /// Only an admin's may have a private address.
    url: Option<String>,
    /// The types that it gets.
    #[schema(min_items = 1)]
    events: Option<Vec<EventType>>,
    /// The most events in one request.
    #[schema(minimum = 1, maximum = 5000)]
    batch_size: Option<u32>,
    /// While it is not, its events wait for as long as they are kept.
    is_enabled: Option<bool>,
    /// Make a new secret, which the answer shows. The old one stops at once.
    new_secret: Option<bool>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Webhook)]
pub struct WebhookView {
    /// What routes call it.
    id: String,
    /// For checking signatures. It is shown only when it is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
    /// Where its events are sent.
    url: String,
    /// Whose events it gets. It is null for an admin's, which gets everyone's.
    owner: Option<String>,
    /// The types that it gets.
    events: Vec<EventType>,
    /// The most events in one request. An answer of 413 halves it.
    batch_size: u32,
    /// An answer of 410 disables it.
    is_enabled: bool,
    /// The events up to here are delivered.
    cursor: String,
    /// Since when every attempt has failed.
    #[schema(format = DateTime)]
    failing_since: Option<String>,
    /// When it is tried again.
    #[schema(format = DateTime)]
    next_attempt_at: Option<String>,
    /// Why the last attempt has failed.
    error: Option<String>,
    /// When it was last found that events had been dropped before they were delivered.
    #[schema(format = DateTime)]
    missed_at: Option<String>,
    /// When it was made.
    #[schema(format = DateTime)]
    created_at: String,
}

impl WebhookView {
    fn new(webhook: Webhook, shows_secret: bool) -> Self {
        let owner = webhook.scope().map(Into::into);
        let Webhook { id, settings, progress, .. } = webhook;
        let failing = progress.failing.as_ref();
        Self {
            id,
            secret: shows_secret.then_some(settings.secret),
            url: settings.url,
            owner,
            events: settings.types,
            batch_size: settings.batch_size,
            is_enabled: settings.is_enabled,
            cursor: progress.cursor.to_string(),
            failing_since: failing.map(|it| format_ms(it.since_ms)),
            next_attempt_at: failing
                .filter(|_| settings.is_enabled)
                .map(|it| format_ms(it.retry_at_ms)),
            error: failing.map(|it| it.error.clone()),
            missed_at: progress.missed_at_ms.map(format_ms),
            created_at: format_ms(settings.created_at_ms),
        }
    }
}

fn sees(caller: &Caller, webhook: &Webhook) -> bool {
    caller.is_admin() || webhook.scope() == Some(caller.owner())
}

fn find(db: &Db, caller: &Caller, id: &str) -> Result<Webhook, Error> {
    caller.needs_all_domains()?;
    let found = if id.contains('\0') { None } else { db.webhook(id)? };
    found.filter(|webhook| sees(caller, webhook)).ok_or(Error::NotFound("webhook"))
}

fn check_types(given: Vec<EventType>) -> Result<Vec<EventType>, Error> {
    let types: Vec<_> = EventType::ALL.into_iter().filter(|kind| given.contains(kind)).collect();
    if types.is_empty() {
        Err(Error::Refused("events is empty; leave it out to get all".into()))
    } else {
        Ok(types)
    }
}

fn check_batch_size(size: u32) -> Result<u32, Error> {
    let refusal =
        || Error::Refused(format!("batch_size is from 1 to {BATCH_SIZE_MAX}, and not {size}"));
    (1..=BATCH_SIZE_MAX).contains(&size).then_some(size).ok_or_else(refusal)
}

fn check_quota(tx: &Tx<'_>, owner: &str) -> Result<(), Error> {
    let (quotas, _) = tx.standing(owner)?;
    let most = quotas.max_webhooks.unwrap_or(WEBHOOKS_MAX_DEFAULT);
    if tx.webhooks(Some(owner))?.len() >= most as usize {
        return Err(Error::Forbidden(format!(
            "that would exceed the quota of {owner:?}, whose max_webhooks is {most}; delete one, or ask an admin to raise it"
        )));
    }
    Ok(())
}

/// Add a webhook
///
/// It gets the events from now on: those of the caller's owner or, for an admin, everyone's.
#[utoipa::path(post, path = "/webhooks", operation_id = "create_webhook", tag = "events", security(("key" = ["editor"])), request_body = NewWebhook,
    responses((status = 201, description = "The webhook, with its secret", body = WebhookView)))]
pub async fn create(
    State(app): Shared,
    caller: Caller,
    body: Body,
) -> Result<(StatusCode, Json<WebhookView>), Error> {
    let NewWebhook { url, events, batch_size } = extract::json(body).await?;
    caller.needs_all_domains()?;
    let settings = WebhookSettings {
        types: events.map_or(Ok(EventType::ALL.into()), check_types)?,
        batch_size: check_batch_size(batch_size.unwrap_or(BATCH_SIZE_DEFAULT))?,
        url: app.courier.check_url(&url, caller.is_admin()).await?,
        secret: webhooks::new_secret(),
        is_for_all_owners: caller.is_admin(),
        is_enabled: true,
        created_at_ms: crate::now_ms(),
        revision: 0,
    };
    let made = app.store.write(move |tx| {
        if !caller.is_admin() {
            check_quota(tx, caller.owner())?;
        }
        let progress = Progress { cursor: tx.end_of_log(), ..Progress::default() };
        let mut webhook = Webhook {
            id: format!("wh_{}", unguessable()),
            owner: caller.owner().into(),
            settings,
            progress,
        };
        tx.save_webhook(&mut webhook)?;
        tx.audit(&caller.actor, "create webhook", None, &webhook.id).map(|()| webhook)
    });
    Ok((StatusCode::CREATED, Json(WebhookView::new(made.await?.0, true))))
}

#[derive(Serialize, ToSchema)]
pub struct Webhooks {
    /// The oldest first.
    webhooks: Vec<WebhookView>,
}

/// List webhooks
#[utoipa::path(get, path = "/webhooks", operation_id = "list_webhooks", tag = "events", security(("key" = ["editor"])),
    responses((status = 200, description = "The caller's or, for an admin, all", body = Webhooks)))]
pub async fn list(State(app): Shared, caller: Caller) -> Result<Json<Webhooks>, Error> {
    caller.needs_all_domains()?;
    let owner = caller.scope(None)?;
    let all = app.store.read(move |db| db.webhooks(owner.as_deref())).await?.into_iter();
    let shown = all.filter(|webhook| sees(&caller, webhook)).map(|it| WebhookView::new(it, false));
    Ok(Json(Webhooks { webhooks: shown.collect() }))
}

/// Read a webhook
#[utoipa::path(get, path = "/webhooks/{id}", operation_id = "read_webhook", tag = "events", security(("key" = ["editor"])),
    params(("id" = String, Path, description = "The webhook's id")), responses((status = 200, description = "The webhook", body = WebhookView)))]
pub async fn read(
    State(app): Shared,
    caller: Caller,
    Segment(id): Segment,
) -> Result<Json<WebhookView>, Error> {
    Ok(Json(WebhookView::new(app.store.read(move |db| find(db, &caller, &id)).await?, false)))
}

async fn change(
    app: &App,
    caller: Caller,
    id: String,
    action: &'static str,
    change: impl FnOnce(&Db, &mut Webhook) -> Result<(), Error> + Send + 'static,
) -> Result<Webhook, Error> {
    let changed = app.store.write(move |tx| {
        let mut webhook = find(tx, &caller, &id)?;
        change(tx, &mut webhook)?;
        webhook.progress.failing = None;
        tx.save_webhook(&mut webhook)?;
        tx.audit(&caller.actor, action, None, &id).map(|()| webhook)
    });
    Ok(changed.await?.0)
}

/// Change a webhook
#[utoipa::path(patch, path = "/webhooks/{id}", operation_id = "edit_webhook", tag = "events", security(("key" = ["editor"])),
    params(("id" = String, Path, description = "The webhook's id")), request_body = WebhookPatch,
    responses((status = 200, description = "The webhook as it is now", body = WebhookView)))]
pub async fn edit(
    State(app): Shared,
    caller: Caller,
    Segment(id): Segment,
    body: Body,
) -> Result<Json<WebhookView>, Error> {
    let patch: WebhookPatch = extract::json(body).await?;
    let their_caller = caller.clone();
    let their_id = id.clone();
    let old = app.store.read(move |db| find(db, &their_caller, &their_id)).await?;
    let url = match &patch.url {
        Some(url) => Some(app.courier.check_url(url, old.settings.is_for_all_owners).await?),
        None => None,
    };
    let has_new_secret = patch.new_secret == Some(true);
    let changed = change(&app, caller, id, "edit webhook", move |_, Webhook { settings, .. }| {
        if let Some(url) = url {
            settings.url = url;
        }
        if let Some(types) = patch.events {
            settings.types = check_types(types)?;
        }
        if has_new_secret {
            settings.secret = webhooks::new_secret();
        }
        settings.batch_size = check_batch_size(patch.batch_size.unwrap_or(settings.batch_size))?;
        settings.is_enabled = patch.is_enabled.unwrap_or(settings.is_enabled);
        Ok(())
    });
    Ok(Json(WebhookView::new(changed.await?, has_new_secret)))
}

/// Delete a webhook
#[utoipa::path(delete, path = "/webhooks/{id}", operation_id = "delete_webhook", tag = "events", security(("key" = ["editor"])),
    params(("id" = String, Path, description = "The webhook's id")), responses((status = 204, description = "Deleted")))]
pub async fn delete(
    State(app): Shared,
    caller: Caller,
    Segment(id): Segment,
) -> Result<StatusCode, Error> {
    let deleted = app.store.write(move |tx| {
        tx.remove_webhook(&find(tx, &caller, &id)?.id)?;
        tx.audit(&caller.actor, "delete webhook", None, &id)
    });
    deleted.await.map(|_| StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub struct Deliveries {
    /// The latest first.
    deliveries: Vec<Delivery>,
}

/// List a webhook's last 100 attempts
#[utoipa::path(get, path = "/webhooks/{id}/deliveries", operation_id = "list_deliveries", tag = "events", security(("key" = ["editor"])),
    params(("id" = String, Path, description = "The webhook's id")), responses((status = 200, description = "The log", body = Deliveries)))]
pub async fn deliveries(
    State(app): Shared,
    caller: Caller,
    Segment(id): Segment,
) -> Result<Json<Deliveries>, Error> {
    let deliveries = app.store.read(move |db| db.deliveries(&find(db, &caller, &id)?.id)).await?;
    Ok(Json(Deliveries { deliveries }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    /// That of a delivery or of `GET /events`, or `end` to pass over all that is waiting. Without
    /// one, all events that are kept are sent.
    cursor: Option<String>,
}

/// Send a webhook's events again, from a cursor on
#[utoipa::path(post, path = "/webhooks/{id}/replay", operation_id = "replay_webhook", tag = "events", security(("key" = ["editor"])),
    params(("id" = String, Path, description = "The webhook's id")), request_body = Replay,
    responses((status = 200, description = "The webhook as it is now", body = WebhookView)))]
pub async fn replay(
    State(app): Shared,
    caller: Caller,
    Segment(id): Segment,
    body: Body,
) -> Result<Json<WebhookView>, Error> {
    let Replay { cursor } = extract::json(body).await?;
    let changed = change(&app, caller, id, "replay webhook", move |db, webhook| {
        webhook.progress.cursor = events::parse_cursor(db, cursor.as_deref())?;
        webhook.progress.replays += 1;
        Ok(())
    });
    Ok(Json(WebhookView::new(changed.await?, false)))
}
