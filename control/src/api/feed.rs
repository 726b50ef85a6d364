//! What engines call: the feed and the snapshot that it continues from.

use super::{App, Shared, app::LatestSnapshot, extract::Query, files};
use crate::{
    Error,
    feed::{EngineState, has_news, place},
    store::Position,
};
use axum::{
    Json,
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use carom_table::feed::{self, Answer, Lineage};
use serde::{Deserialize, Serialize};
use std::{sync::Arc, time::Duration};

const NAME_BYTES_MAX: usize = 200;
const WAIT_MS_MAX: u32 = 30_000;
/// How long a snapshot is kept for other engines that start at about the same time.
const SNAPSHOT_KEPT: Duration = Duration::from_secs(30);

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Poll {
    /// The position that every core of the engine has reached.
    after: String,
    /// The engine's name. Writes wait for an engine that gives one.
    engine: Option<String>,
    /// That of the engine's binary.
    version: Option<String>,
    /// How many requests the engine has answered.
    requests: Option<i64>,
    /// How long to wait for a change, up to 30,000.
    #[param(format = Int64, maximum = 4294967295u32)]
    wait_ms: Option<u32>,
    /// The engine rewrites its files after a commit with no records. Otherwise it gets 410 there.
    rewrites: Option<bool>,
    /// The engine is short of room for changes, or is replacing its table. Bulk work then waits.
    busy: Option<bool>,
    /// The latest version of link extensions that the engine knows. Without it, it knows none.
    #[param(format = Int64, maximum = 4294967295u32)]
    extensions: Option<u32>,
}

/// Follow changes
///
/// `Carom-More: true` says that further changes are ready. With a 410, `Carom-Resume` may give a
/// position to follow until the snapshot is there. With a 409, `Carom-Store` names this store.
#[utoipa::path(get, path = "/feed", operation_id = "follow_feed", tag = "engines", security(("key" = ["engine"])), params(Poll),
    responses((status = 200, description = "Frames of the feed", content_type = "application/octet-stream"),
        (status = 409, description = "The position is from another store", body = crate::error::Problem, content_type = "application/problem+json"),
        (status = 410, description = "Take a snapshot first", body = crate::error::Problem, content_type = "application/problem+json")))]
pub async fn changes(State(app): Shared, Query(query): Query<Poll>) -> Result<Response, Error> {
    let name = query.engine.unwrap_or_default();
    let name = &name[..name.floor_char_boundary(NAME_BYTES_MAX)];
    let poll = feed::Poll {
        after: query.after,
        wait_ms: query.wait_ms.unwrap_or(0).min(WAIT_MS_MAX).into(),
        acknowledges: !name.is_empty(),
        rewrites: query.rewrites.unwrap_or(false),
        busy: query.busy.unwrap_or(false),
        extensions: query.extensions.unwrap_or(0),
    };
    let epoch = app.store.head().borrow().epoch;
    let Some(after) = place(&poll.after).filter(|after| after.epoch == epoch) else {
        app.publisher.engines.excuse(name);
        return app.feed.answer(&app.store, &poll).await.map(respond);
    };
    let requests = query.requests.unwrap_or(0);
    let version = query.version.as_deref().filter(|version| version.len() <= NAME_BYTES_MAX);
    let mut open = app.publisher.engines.begin_poll(name, &poll, after.sequence, requests, version);
    app.publisher.engines.warn_if_outdated(name, &app.store).await;
    wait_for_news(&app, after, Duration::from_millis(poll.wait_ms)).await?;
    let answer = app.feed.answer(&app.store, &poll).await;
    // An engine that is sent for a snapshot has as good as hung up.
    open.is_answered = !matches!(answer, Ok(Answer::Gone { .. }));
    answer.map(respond)
}

async fn wait_for_news(app: &App, after: Position, longest: Duration) -> Result<(), Error> {
    let mut head = app.store.head();
    let mut draining = app.draining.subscribe();
    let mut store_up = app.store_up.subscribe();
    tokio::select! {
        _ = async { head.wait_for(|head| has_news(after, *head)).await.is_ok() } => Ok(()),
        _ = async { draining.wait_for(|draining| *draining).await.is_ok() } => Ok(()),
        () = tokio::time::sleep(longest) => Ok(()),
        // The engine then turns to another control.
        _ = async { store_up.wait_for(|up| !up).await.is_ok() } => {
            Err(Error::Unavailable("the store is out of reach".into()))
        }
    }
}

fn respond(answer: Answer) -> Response {
    match answer {
        Answer::Changes { stream, more } => {
            let media_type = [(header::CONTENT_TYPE, "application/octet-stream")];
            (media_type, more.then_some([(Answer::MORE, "true")]), stream).into_response()
        }
        Answer::Gone { resume } => {
            (resume.map(|resume| [(Answer::RESUME, resume)]), Error::FeedLost).into_response()
        }
        Answer::Foreign { store } => {
            let refusal = Error::Conflict(format!(
                "the engine's links came from another store than this one ({store}); restore a backup of theirs here, or start the engine with an empty --data to give them up"
            ));
            ([(Answer::STORE, store)], refusal).into_response()
        }
    }
}

/// Download a snapshot of all links
#[utoipa::path(get, path = "/snapshot", operation_id = "download_snapshot", tag = "engines", security(("key" = ["engine"])),
    responses((status = 200, description = "The snapshot, which holds its feed position", content_type = "application/octet-stream")))]
pub async fn snapshot(State(app): Shared) -> Result<Response, Error> {
    let asked_at = *app.store.head().borrow();
    let mut latest = app.api.snapshot.lock().await;
    if let Some(LatestSnapshot { position, file }) = &*latest
        && position.epoch == asked_at.epoch
        && position.sequence >= asked_at.sequence
    {
        return files::send(file.clone());
    }
    let store = app.store.clone();
    let path = app.scratch().join("snapshot");
    let (position, file) = crate::threads::blocking(move || store.snapshot(&path)).await?;
    let file = Arc::new(file);
    *latest = Some(LatestSnapshot { position, file: file.clone() });
    let app = app.clone();
    tokio::spawn(async move {
        // After any change it is of use to nobody, and after an erasure it must not stay.
        let mut head = app.store.head();
        let has_changed = async { head.wait_for(|head| *head != position).await.is_ok() };
        let _ = tokio::time::timeout(SNAPSHOT_KEPT, has_changed).await;
        app.api.snapshot.lock().await.take_if(|kept| kept.position == position);
    });
    files::send(file)
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct Engines {
    /// By name.
    engines: Vec<EngineState>,
}

/// List the engines that have followed lately
#[utoipa::path(get, path = "/engines", operation_id = "list_engines", tag = "engines", security(("key" = ["admin"])), responses((status = 200, description = "The engines", body = Engines)))]
pub async fn engines(State(app): Shared) -> Result<Json<Engines>, Error> {
    let head = app.store.head().borrow().sequence;
    Ok(Json(Engines { engines: app.publisher.engines.states(head) }))
}

/// An engine that names the store of its links may count and spend clicks only there, or in a restore
/// of it. Another store would take them for those of its own links, or of none.
pub async fn check_store(app: &App, headers: &HeaderMap) -> Result<(), Error> {
    let theirs = headers.get(Answer::STORE).and_then(|name| name.to_str().ok()).unwrap_or_default();
    if theirs.is_empty() {
        return Ok(());
    }
    let ours = app.store.read(|db| db.lineage()).await?;
    if Lineage(&ours).succeeds(Lineage(theirs)) {
        return Ok(());
    }
    Err(Error::Conflict("the engine's links came from another store than control's".into()))
}
