//! `/api/v1/sets`

use super::{
    App, Shared,
    extract::{Query, Segment},
    reading::Reading,
};
use crate::{
    Error,
    access::Caller,
    links::{
        sets::{self, LINKS_MAX, Place, Places, Sync, Synced},
        upload::{self, Chunk},
    },
    threads::{blocking, to_its_end, while_wanted},
};
use axum::{Json, body::Body, extract::State};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use carom_link::Key;
use carom_loader::{Input, dates::format_ms};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use utoipa::{IntoParams, ToSchema};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SyncOptions {
    /// Report what would happen, and change nothing.
    dry_run: Option<bool>,
    /// Take an empty file, or one that removes more than five links and a quarter of the set.
    allow_removal: Option<bool>,
    /// Take over the caller's links that have a row's code, and are in another set or in none.
    adopt: Option<bool>,
    /// Sync the other rows where some are refused.
    skip_bad: Option<bool>,
}

impl SyncOptions {
    fn sync(&self, app: &App, caller: Caller, name: String, is_rollback: bool) -> Sync {
        let options = sets::Options {
            is_dry_run: self.dry_run == Some(true),
            allows_removal: self.allow_removal == Some(true),
            adopts: self.adopt == Some(true),
            skips_bad: self.skip_bad == Some(true),
        };
        Sync { gate: app.gate.clone(), caller, name, options, is_rollback }
    }
}

/// Make a named set of links equal to a file
///
/// The body is the file, in any format that `carom import` detects, of up to 32 MiB and 100,000 links.
/// Nothing is changed if the answer has `held_back`. In JSON Lines, every row may say where it stood in
/// another file: `"synced_from": {"file": "_redirects", "line": 7}`.
#[utoipa::path(put, path = "/sets/{name}", operation_id = "sync_set", tag = "links", security(("key" = ["editor"])), params(("name" = String, Path, description = "The set's name"), SyncOptions, Reading),
    request_body(content_type = "application/octet-stream"), responses((status = 200, description = "What was done", body = Synced)))]
pub async fn sync(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
    Query(options): Query<SyncOptions>,
    Query(reading): Query<Reading>,
    body: Body,
) -> Result<Json<Synced>, Error> {
    caller.needs_all_domains()?;
    sets::check_name(&name)?;
    let upload = app.api.uploads.receive(&caller, body, &app.scratch()).await?;
    let input = Input::new(&upload.path).named(&name);
    let path = upload.path.to_path_buf();
    let places = blocking(move || Ok(Places::named_in(&path, LINKS_MAX)?)).await?;
    let sync = options.sync(&app, caller, name, false);
    let synced = run(app, sync, input, &reading, places).await;
    drop(upload);
    synced
}

/// Take a set back to its version before
#[utoipa::path(post, path = "/sets/{name}/rollback", operation_id = "roll_set_back", tag = "links", security(("key" = ["editor"])), params(("name" = String, Path, description = "The set's name"), SyncOptions),
    responses((status = 200, description = "What was done", body = Synced)))]
pub async fn roll_back(
    State(app): Shared,
    caller: Caller,
    Segment(name): Segment,
    Query(options): Query<SyncOptions>,
) -> Result<Json<Synced>, Error> {
    caller.needs_all_domains()?;
    sets::check_name(&name)?;
    let _share = app.api.uploads.share(&caller).await?;
    let input = Input::in_memory(&name, sets::previous(&app.publisher, &caller, &name).await?);
    let sync = options.sync(&app, caller, name, true);
    run(app.clone(), sync, input, &Reading::default(), Places::default()).await
}

async fn run(
    app: Arc<App>,
    sync: Sync,
    input: Input,
    reading: &Reading,
    places: Places,
) -> Result<Json<Synced>, Error> {
    let options = reading.options(app.scratch())?;
    let syncing = app.api.syncing.clone().lock_owned().await;
    let gate = app.gate.clone();
    let caller = sync.caller.clone();
    let rows = while_wanted(move |interest| {
        let mut all = Chunk::default();
        upload::read(&gate, &caller, &input, options, interest, |chunk| {
            all.append(chunk, LINKS_MAX)
        })?;
        Ok(all)
    });
    let rows = rows.await?;
    let publisher = app.publisher.clone();
    // A sync goes on after its caller has gone, and the next has to wait for that too.
    let synced = to_its_end(async move {
        let _syncing = syncing;
        sync.run(&publisher, rows, places).await
    });
    synced.await.map(Json)
}

#[derive(Serialize, ToSchema)]
pub struct SetVersion {
    /// Counted from 1.
    version: u64,
    /// How many links it has.
    links: usize,
    /// When it was made.
    #[schema(format = DateTime)]
    synced_at: String,
}

#[derive(Serialize, ToSchema)]
pub struct SetView {
    /// Each owner has sets of its own.
    name: String,
    /// The current one is the last.
    versions: Vec<SetVersion>,
}

#[derive(Serialize, ToSchema)]
pub struct Sets {
    /// By name.
    sets: Vec<SetView>,
}

/// List the caller's sets, with their versions
#[utoipa::path(get, path = "/sets", operation_id = "list_sets", tag = "links", security(("key" = ["reader"])), responses((status = 200, description = "The sets", body = Sets)))]
pub async fn list(State(app): Shared, caller: Caller) -> Result<Json<Sets>, Error> {
    caller.needs_all_domains()?;
    let version = |it: sets::Version| SetVersion {
        version: it.number,
        links: it.links,
        synced_at: format_ms(it.at_ms),
    };
    let set = |(name, versions): (String, Vec<_>)| SetView {
        name,
        versions: versions.into_iter().map(version).collect(),
    };
    Ok(Json(Sets {
        sets: sets::versions(&app.store, caller.owner()).await?.into_iter().map(set).collect(),
    }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TableKey {
    /// The link's key as a snapshot holds it, in Base64 for URLs with no padding.
    key: String,
}

#[derive(Serialize, ToSchema)]
pub struct Found {
    /// It is null for a link that is in no set.
    place: Option<Place>,
}

/// Find the file and the line that a link was last synced from
#[utoipa::path(get, path = "/place", operation_id = "find_place", tag = "engines", security(("key" = ["engine"])), params(TableKey),
    responses((status = 200, description = "The place", body = Found)))]
pub async fn place(
    State(app): Shared,
    Query(wanted): Query<TableKey>,
) -> Result<Json<Found>, Error> {
    let key = BASE64_URL_SAFE_NO_PAD.decode(wanted.key).ok().map(Key::from_bytes);
    let key = key.filter(|key| key.clone().unfolded().0.is_well_formed());
    let key = key.ok_or_else(|| Error::Refused("key is not the key of a link".into()))?;
    Ok(Json(Found { place: sets::place_of(&app.store, key).await? }))
}
