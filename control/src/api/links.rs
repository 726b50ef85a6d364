//! `/api/v1/links`

use super::{
    App, Shared,
    criteria::Criteria,
    extract::{self, BODY_BYTES_MAX, Named, Paging, Query, Which},
    idempotency::{self, Answer},
    view::{LinkView, view, views},
};
use crate::{
    Error,
    access::{Caller, sha256},
    links::{
        self,
        create::{Created, NewLink, Order, Wanted},
        edit::{self, Edit, LinkPatch, NewStatus, Target},
    },
    mint::Stock,
    search::{Rank, Selection, Sort, SortBy, Window},
    store::{Cursor, Priority, Stored},
    threads::blocking,
};
use axum::{
    Json,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::Response,
};
use carom_link::PasswordHash;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// A page ends early once its routes and previews have this many bytes.
const PAGE_BYTES_ENOUGH: usize = 1 << 20;

/// Create a link
#[utoipa::path(post, path = "/", operation_id = "create_link", tag = "links", security((), ("key" = ["editor"])), request_body = NewLink,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, description = "A repeat within 24 hours gets the first answer")),
    responses((status = 201, description = "Created", body = LinkView), (status = 200, description = "Reused", body = LinkView)))]
pub async fn create(
    State(app): Shared,
    caller: Caller,
    headers: HeaderMap,
    body: Body,
) -> Result<Answer, Error> {
    let body = extract::bytes(body, BODY_BYTES_MAX).await?;
    let mut asked = extract::parse::<NewLink>(&body)?.check_form()?;
    if let Some(captcha) = app.config.abuse.captcha.clone().filter(|_| caller.is_anonymous()) {
        let agent = app.agent.clone();
        let token = asked.captcha_token.take();
        blocking(move || captcha.verify(&agent, token.as_deref())).await?;
    }
    let held = app.api.running.hold(&caller, &headers)?;
    let mut request_sha256 = match held {
        Some(_) => sha256(idempotency::canonical(&body)?),
        None => Default::default(),
    };
    let mut password = None;
    if let Some(text) = asked.password.take() {
        let salt = held.as_ref().map_or_else(crate::random, |held| held.salt(request_sha256, 0));
        let hash = app.passwords.hash(&caller, text, salt).await?;
        request_sha256 = idempotency::add_password(request_sha256, &hash);
        password = Some(hash);
    }
    // Its error waits for the transaction: a replay holds even once its expiry has passed.
    let wanted = check(&app, &caller, asked, password).await;
    let once = held.as_ref().map(|held| held.part(request_sha256, 0));
    let mut stock = Stock::empty(&app.minter);
    let mut order = Order::prepare(vec![wanted], &caller, &mut stock, &app.publisher).await?;
    let gate = app.gate.clone();
    let analytics = app.analytics.clone();
    let made = app.publisher.change_expecting(Priority::Ordinary, order.expected(), move |tx| {
        idempotency::at_most_once(once, tx, |tx| {
            let (status, stored) = match order.make_one(&gate, tx)? {
                Created::New(stored) => (StatusCode::CREATED, stored),
                Created::Reused(mut stored) => {
                    analytics.add_total_if_at_hand(&mut stored);
                    (StatusCode::OK, stored)
                }
            };
            Ok(Answer::new(status, &LinkView::new(&gate, stored)))
        })
    });
    made.await
}

/// For a link with no password, in a request with no Idempotency-Key.
pub async fn make(app: &App, caller: &Caller, asked: NewLink) -> Result<Created, Error> {
    let wanted = check(app, caller, asked, None).await?;
    let mut stock = Stock::empty(&app.minter);
    let mut order = Order::prepare(vec![Ok(wanted)], caller, &mut stock, &app.publisher).await?;
    let gate = app.gate.clone();
    app.publisher
        .change_expecting(Priority::Ordinary, order.expected(), move |tx| order.make_one(&gate, tx))
        .await
}

async fn check(
    app: &App,
    caller: &Caller,
    asked: NewLink,
    password: Option<PasswordHash>,
) -> Result<Wanted, Error> {
    let wanted = if asked.is_costly() {
        let gate = app.gate.clone();
        let caller = caller.clone();
        blocking(move || asked.check(&gate, &caller, password)).await?
    } else {
        asked.check(&app.gate, caller, password)?
    };
    app.screen.consult(wanted.link()).await?;
    Ok(wanted)
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Asc,
    Desc,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Sorting {
    /// Without it, the link that came into the store last is first. `requests` counts bots too.
    /// `rule_order` is the order in which rules of one domain are tried.
    #[param(inline)]
    sort: Option<SortBy>,
    /// By default, the latest and the most clicked come first, as do the first in the alphabet and
    /// the first to expire.
    #[param(inline)]
    order: Option<Direction>,
}

#[derive(Serialize, ToSchema)]
pub struct LinkPage {
    /// In the order that was asked for.
    links: Vec<LinkView>,
    /// It is null on the last page.
    next_cursor: Option<String>,
}

/// List, search or sort links
#[utoipa::path(get, path = "/", operation_id = "list_links", tag = "links", security(("key" = ["reader"])), params(Paging, Criteria, Sorting),
    responses((status = 200, description = "A page", body = LinkPage)))]
pub async fn list(
    State(app): Shared,
    caller: Caller,
    Query(paging): Query<Paging>,
    Query(criteria): Query<Criteria>,
    Query(sorting): Query<Sorting>,
) -> Result<Json<LinkPage>, Error> {
    let selection = criteria.selection(&app, &caller)?;
    let (links, next_cursor) = match sorting.sort {
        None => as_stored(&app, &selection, &paging, sorting.order).await?,
        Some(by) => {
            let is_descending =
                sorting.order.map_or(by.descends(), |order| order == Direction::Desc);
            let window = Window {
                after: paging.cursor(Rank::from_cursor)?,
                skipped: 0,
                limit: paging.limit()?,
            };
            let sorted = app.search.sorted(&selection, Sort { by, is_descending }, window).await?;
            (sorted.links, sorted.last.as_ref().map(Rank::to_cursor))
        }
    };
    Ok(Json(LinkPage { links: views(&app, links).await?, next_cursor }))
}

/// Gives a page, and the cursor of the next.
async fn as_stored(
    app: &App,
    selection: &Selection,
    paging: &Paging,
    order: Option<Direction>,
) -> Result<(Vec<Stored>, Option<String>), Error> {
    let start = match order {
        Some(Direction::Asc) => Cursor::After(paging.cursor(|id| id.parse().ok())?.unwrap_or(0)),
        _ => Cursor::Before(paging.before()?),
    };
    let wanted = paging.wanted()? as usize;
    let mut scan = app.search.scan(selection, start);
    let mut page = Vec::new();
    let mut bytes = 0;
    while page.len() < wanted
        && bytes < PAGE_BYTES_ENOUGH
        && let Some(found) = scan.next().await?
    {
        bytes += found.iter().map(|stored| stored.link.extras.text_bytes()).sum::<usize>();
        page.extend(found);
        if page.len() < wanted {
            scan.use_index().await?;
        }
    }
    let cut_by_count = paging.cut(&mut page, |stored| stored.id)?;
    let cut_by_bytes = page.last().filter(|_| !scan.is_finished()).map(|last| last.id.to_string());
    Ok((page, cut_by_count.or(cut_by_bytes)))
}

/// Read a link
#[utoipa::path(get, path = "/{code}", operation_id = "read_link", tag = "links", security(("key" = ["reader"])), params(("code" = String, Path, description = "The link's code, percent-encoded"), Which),
    responses((status = 200, description = "The link", body = LinkView)))]
pub async fn read(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
) -> Result<Response, Error> {
    view(&app, app.store.read(move |db| links::find(db, &caller, &key)).await?).await
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[allow(dead_code, reason = "it describes what `Target` reads")]
struct Precondition {
    /// The link's `ETag`. If it has been changed since, the answer is 412.
    #[param(rename = "If-Match", nullable = false)]
    if_match: Option<String>,
}

/// Edit a link
#[utoipa::path(patch, path = "/{code}", operation_id = "edit_link", tag = "links", security(("key" = ["editor"])), params(("code" = String, Path, description = "The link's code, percent-encoded"), Which, Precondition),
    request_body = LinkPatch, responses((status = 200, description = "The link as it is now", body = LinkView)))]
pub async fn edit(
    State(app): Shared,
    caller: Caller,
    target: Target,
    body: Body,
) -> Result<Response, Error> {
    let patch = extract::json(body).await?;
    let stored = change(&app, caller, target, patch).await?;
    view(&app, stored).await
}

pub async fn change(
    app: &App,
    caller: Caller,
    target: Target,
    patch: LinkPatch,
) -> Result<Stored, Error> {
    let edit = read_patch(app, &caller, patch).await?;
    let mut given = edit.given().clone();
    // A regex rule's destinations are screened as examples of what they give.
    given.key = target.key.clone();
    app.screen.consult(&given).await?;
    let gate = app.gate.clone();
    app.publisher
        .change(Priority::Ordinary, move |tx| edit.apply(&gate, tx, &caller, &target))
        .await
}

pub async fn read_patch(app: &App, caller: &Caller, patch: LinkPatch) -> Result<Edit, Error> {
    let password = match patch.new_password() {
        Some(text) => Some(app.passwords.hash(caller, text, crate::random()).await?),
        None => None,
    };
    if !patch.is_costly() {
        return patch.read(&app.gate, password);
    }
    let gate = app.gate.clone();
    blocking(move || patch.read(&gate, password)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StatusChange {
    /// Only an admin sets or lifts `blocked`.
    status: NewStatus,
}

/// Disable, block or activate a link
#[utoipa::path(put, path = "/{code}/status", operation_id = "set_link_status", tag = "links", security(("key" = ["editor"])), params(("code" = String, Path, description = "The link's code, percent-encoded"), Which, Precondition),
    request_body = StatusChange, responses((status = 200, description = "The link as it is now", body = LinkView)))]
pub async fn set_status(
    State(app): Shared,
    caller: Caller,
    target: Target,
    body: Body,
) -> Result<Response, Error> {
    let StatusChange { status } = extract::json(body).await?;
    let priority = match status {
        NewStatus::Blocked if caller.is_admin() => Priority::Urgent,
        _ => Priority::Ordinary,
    };
    let gate = app.gate.clone();
    let changed = app
        .publisher
        .change(priority, move |tx| edit::set_status(&gate, tx, &caller, &target, status));
    view(&app, changed.await?).await
}

/// Delete a link
///
/// Its code answers 410 from then on, and only its owner can use it again.
#[utoipa::path(delete, path = "/{code}", operation_id = "delete_link", tag = "links", security(("key" = ["editor"])), params(("code" = String, Path, description = "The link's code, percent-encoded"), Which, Precondition),
    responses((status = 204, description = "Deleted")))]
pub async fn delete(
    State(app): Shared,
    caller: Caller,
    target: Target,
) -> Result<StatusCode, Error> {
    app.publisher.change(Priority::Ordinary, move |tx| edit::delete(tx, &caller, &target)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Forget a link, deleted or not
///
/// Its code is unknown from then on: a rule behind it answers, and any owner can take it.
#[utoipa::path(post, path = "/{code}/forget", operation_id = "forget_link", tag = "links", security(("key" = ["admin"])), params(("code" = String, Path, description = "The link's code, percent-encoded"), Which),
    responses((status = 204, description = "Forgotten")))]
pub async fn forget(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
) -> Result<StatusCode, Error> {
    app.publisher
        .change(Priority::Ordinary, move |tx| links::forget(tx, &caller.actor, &key))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
