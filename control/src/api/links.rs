//! `/api/v1/links` and `/api/v1/bulk`

use super::{
    Shared,
    extract::{self, BODY_BYTES_MAX, BULK_BYTES_MAX, Named, Paging, Query, Which},
    idempotency::Once,
    view::{LinkView, short_code, short_url, view, views},
};
use crate::{
    Error, abuse,
    access::Caller,
    analytics::Sink,
    error::Problem,
    links::{
        self,
        create::{Created, Drafts, NewLink},
        edit::{self, LinkPatch, NewStatus},
    },
    store::{Filter, Role, Stored, blocking},
};
use axum::{
    Json,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::Response,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

const BULK_LINKS_MAX: usize = 50_000;

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("plain fields, written to memory")
}

/// Create a link
#[utoipa::path(post, path = "/", operation_id = "create_link", tag = "links", request_body = NewLink,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, description = "A repeat within 24 hours gets the first answer")),
    responses((status = 201, description = "Created", body = LinkView), (status = 200, description = "Reused", body = LinkView)))]
pub async fn create(
    State(app): Shared,
    caller: Caller,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Error> {
    if caller.key.is_some() {
        caller.needs(Role::Editor)?;
    }
    let body = extract::bytes(body, BODY_BYTES_MAX).await?;
    let mut asked = extract::parse::<NewLink>(&body)?;
    if let Some(captcha) = app.config.abuse.captcha.clone().filter(|_| caller.key.is_none()) {
        let (agent, token) = (app.agent.clone(), asked.captcha_token.take());
        blocking(move || captcha.verify(&agent, token.as_deref())).await?;
    }
    // Its error waits for the transaction: a replay holds even once its expiry has passed.
    let draft = match asked.draft(&app, &caller) {
        Ok(draft) => abuse::consult(&app, &draft.link.destination).await.map(|()| draft),
        refused => refused,
    };
    let once = Once::begin(&app, &caller, &headers, &body)?;
    let drafts = Drafts::mint(&app, vec![draft]).await;
    once.run(move |app, tx| {
        Ok(match drafts.create(app, tx, &caller, |outcome| outcome)?.remove(0)? {
            Created::New(stored) => (StatusCode::CREATED, to_json(&LinkView::new(app, stored))),
            Created::Reused(mut stored) => {
                // This is inside the transaction, which must not wait for another system.
                if let Sink::Embedded(embedded) = &app.analytics {
                    embedded.add_totals(std::slice::from_mut(&mut stored))?;
                }
                (StatusCode::OK, to_json(&LinkView::new(app, stored)))
            }
        })
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewLinks {
    #[schema(max_items = 50_000)]
    links: Vec<NewLink>,
}

#[derive(Serialize, ToSchema)]
pub struct BulkResults {
    failed: usize,
    /// In the order of the request.
    results: Vec<BulkResult>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum BulkResult {
    Link { short_code: String, short_url: String },
    Refused { error: Problem },
}

/// Create many links
///
/// Each succeeds or fails by itself. The request counts once against the rate limit.
#[utoipa::path(post, path = "/bulk", operation_id = "create_links", tag = "links", request_body = NewLinks,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, description = "A repeat within 24 hours gets the first answer")),
    responses((status = 200, description = "One result for each link", body = BulkResults)))]
pub async fn bulk(
    State(app): Shared,
    caller: Caller,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Error> {
    caller.needs(Role::Editor)?;
    let body = extract::bytes(body, BULK_BYTES_MAX).await?;
    let once = Once::begin(&app, &caller, &headers, &body)?;
    let (their_app, their_caller) = (app.clone(), caller.clone());
    let drafts = blocking(move || match extract::parse::<NewLinks>(&body)?.links {
        links if links.len() > BULK_LINKS_MAX => {
            Err(Error::Refused(format!("one request takes at most {BULK_LINKS_MAX} links")))
        }
        links => {
            let drafts: Vec<_> =
                links.into_iter().map(|link| link.draft(&their_app, &their_caller)).collect();
            let threats = their_app
                .screen
                .threats(drafts.iter().flatten().map(|draft| &*draft.link.destination))?;
            Ok(drafts
                .into_iter()
                .map(|draft| {
                    draft.and_then(|draft| threats.check(&draft.link.destination).map(|()| draft))
                })
                .collect())
        }
    })
    .await?;
    let drafts = Drafts::mint(&app, drafts).await;
    once.run(move |app, tx| {
        let results = drafts.create(app, tx, &caller, |outcome| match outcome {
            Ok(Created::New(Stored { link, .. }) | Created::Reused(Stored { link, .. })) => {
                BulkResult::Link {
                    short_code: short_code(&link.key),
                    short_url: short_url(app, &link.key),
                }
            }
            Err(error) => BulkResult::Refused { error: error.problem() },
        })?;
        let failed =
            results.iter().filter(|result| matches!(result, BulkResult::Refused { .. })).count();
        Ok((StatusCode::OK, to_json(&BulkResults { failed, results })))
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Search {
    /// Part of the code, the destination, the title or a tag.
    q: Option<String>,
    tag: Option<String>,
    /// For an admin, who otherwise sees every owner's links.
    owner_id: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct LinkPage {
    links: Vec<LinkView>,
    next_cursor: Option<String>,
}

/// List or search links, newest first
#[utoipa::path(get, path = "/", operation_id = "list_links", tag = "links", params(Paging, Search),
    responses((status = 200, description = "A page", body = LinkPage)))]
pub async fn list(
    State(app): Shared,
    caller: Caller,
    Query(paging): Query<Paging>,
    Query(search): Query<Search>,
) -> Result<Json<LinkPage>, Error> {
    caller.needs(Role::Reader)?;
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let filter = Filter {
        owner: caller.scope(given(search.owner_id))?,
        text: given(search.q),
        tag: given(search.tag),
        with_deleted: false,
    };
    let (page, next_cursor) = app
        .store
        .read(move |db| {
            paging.read(
                |stored: &Stored| stored.id,
                |before, limit| db.links_before(before, &filter, limit),
            )
        })
        .await?;
    Ok(Json(LinkPage { links: views(&app, page).await?, next_cursor }))
}

/// Read a link
#[utoipa::path(get, path = "/{code}", operation_id = "read_link", tag = "links", params(("code" = String, Path), Which),
    responses((status = 200, description = "The link", body = LinkView)))]
pub async fn read(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
) -> Result<Json<LinkView>, Error> {
    caller.needs(Role::Reader)?;
    view(&app, app.store.read(move |db| links::find(db, &caller, &key)).await?).await
}

/// Edit a link
#[utoipa::path(patch, path = "/{code}", operation_id = "edit_link", tag = "links", params(("code" = String, Path), Which),
    request_body = LinkPatch, responses((status = 200, description = "The link as it is now", body = LinkView)))]
pub async fn edit(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
    body: Body,
) -> Result<Json<LinkView>, Error> {
    caller.needs(Role::Editor)?;
    let patch: LinkPatch = extract::json(body).await?;
    if let Some(Some(url)) = &patch.long_url {
        abuse::consult(&app, url.trim()).await?;
    }
    view(&app, app.change(move |app, tx| edit::patch(app, tx, &caller, &key, patch)).await?).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StatusChange {
    /// Only an admin sets or lifts `blocked`.
    status: NewStatus,
}

/// Disable, block or activate a link
#[utoipa::path(put, path = "/{code}/status", operation_id = "set_link_status", tag = "links", params(("code" = String, Path), Which),
    request_body = StatusChange, responses((status = 200, description = "The link as it is now", body = LinkView)))]
pub async fn set_status(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
    body: Body,
) -> Result<Json<LinkView>, Error> {
    caller.needs(Role::Editor)?;
    let StatusChange { status } = extract::json(body).await?;
    view(&app, app.change(move |_, tx| edit::set_status(tx, &caller, &key, status)).await?).await
}

/// Delete a link
///
/// Its code answers 410 from then on, and only its owner can use it again.
#[utoipa::path(delete, path = "/{code}", operation_id = "delete_link", tag = "links", params(("code" = String, Path), Which),
    responses((status = 204, description = "Deleted")))]
pub async fn delete(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
) -> Result<StatusCode, Error> {
    caller.needs(Role::Editor)?;
    app.change(move |_, tx| edit::delete(tx, &caller, &key)).await.map(|()| StatusCode::NO_CONTENT)
}
