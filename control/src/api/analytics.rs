//! Clicks: taking them from engines, and reporting on them.

use super::{
    App, Shared,
    extract::{self, BULK_BYTES_MAX, Named, Query, Which, given},
    feed,
    view::{LinkView, views},
};
use crate::{
    Error,
    access::Caller,
    analytics::{
        Ranking, cdn,
        report::{Asked, Report},
    },
    links,
    threads::while_wanted,
};
use axum::{
    Json,
    body::{Body, HttpBody},
    extract::State,
    http::{HeaderMap, StatusCode},
};
use carom_table::clicks::REGION_HEADER;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use utoipa::ToSchema;

/// Count batches of clicks
///
/// A batch that was counted before is passed over.
#[utoipa::path(post, path = "/clicks", operation_id = "send_clicks", tag = "engines", security(("key" = ["engine"])),
    request_body(content_type = "application/octet-stream"), responses((status = 204, description = "They are counted, durably")))]
pub async fn ingest(
    State(app): Shared,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, Error> {
    check_region(&app, &headers)?;
    // Until there is room, the body waits in the socket and the engine keeps its spool.
    let declared = body.size_hint().upper().map_or(BULK_BYTES_MAX, |bytes| bytes as usize);
    let _room = app.analytics.reserve(declared.min(BULK_BYTES_MAX)).await;
    let frames = extract::bytes(body, BULK_BYTES_MAX).await?;
    feed::check_store(&app, &headers).await?;
    app.analytics.ingest_frames(frames).await?;
    Ok(StatusCode::NO_CONTENT)
}

fn check_region(app: &App, headers: &HeaderMap) -> Result<(), Error> {
    let named = headers.get(REGION_HEADER).and_then(|name| name.to_str().ok());
    app.analytics.regions.admit_engine(named.filter(|name| !name.is_empty()))
}

#[derive(Serialize, ToSchema)]
pub struct FromCache {
    /// The log's redirects that the CDN answered from its cache, of links that exist.
    clicks: usize,
}

/// Count the clicks in a CDN's log
///
/// The body is Cloudflare's Logpush in JSON Lines, or CloudFront's standard log in text or JSON,
/// compressed or not. The same log counts once.
#[utoipa::path(post, path = "/cdn-logs", operation_id = "send_cdn_log", tag = "analytics", security(("key" = ["engine"])), request_body(content_type = "application/octet-stream"),
    responses((status = 200, description = "They are counted", body = FromCache)))]
pub async fn cdn_log(
    State(app): Shared,
    caller: Caller,
    body: Body,
) -> Result<Json<FromCache>, Error> {
    let upload = app.api.uploads.receive(&caller, body, &app.scratch()).await?;
    let salts = app.analytics.salts().await?;
    // A log that is left half counted is completed when it is sent again.
    while_wanted(move |interest| {
        let find = |cdn::Target { host, path, query }: cdn::Target<'_>| {
            interest.check()?;
            let found = app.store.read_here(|db| links::reached_by(db, host, path, query))?;
            Ok(found.map(|stored| stored.link.table_key().as_bytes().to_vec()))
        };
        let ingest = |batch| {
            interest.check()?;
            Handle::current().block_on(app.analytics.ingest(batch))
        };
        let clicks = cdn::count(&upload.as_input("the log")?, &salts, find, ingest)?;
        Ok(Json(FromCache { clicks }))
    })
    .await
}

/// Get today's and tomorrow's salt for hashing visitors
#[utoipa::path(get, path = "/salts", operation_id = "read_salts", tag = "engines", security(("key" = ["engine"])),
    responses((status = 200, description = "For each day, its number in 8 bytes and its 16 bytes", content_type = "application/octet-stream")))]
pub async fn salts(State(app): Shared, headers: HeaderMap) -> Result<Vec<u8>, Error> {
    check_region(&app, &headers)?;
    app.analytics.salts().await
}

/// Read a link's clicks
#[utoipa::path(get, path = "/{code}/analytics", operation_id = "read_analytics", tag = "analytics", security(("key" = ["reader"])), params(("code" = String, Path, description = "The link's code, percent-encoded"), Which, Asked),
    responses((status = 200, description = "The report", body = Report)))]
pub async fn report(
    State(app): Shared,
    caller: Caller,
    Named(key): Named,
    Query(asked): Query<Asked>,
) -> Result<Json<Report>, Error> {
    let stored = app.store.read(move |db| links::find(db, &caller, &key)).await?;
    app.analytics.report(&stored, asked).await.map(Json)
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Top {
    /// 10 by default.
    #[param(maximum = 255)]
    limit: Option<u8>,
    /// How many UTC days count, today included; 7 by default.
    #[param(maximum = 65535)]
    days: Option<u16>,
    /// For an admin, who otherwise sees every owner's links and the unknown paths.
    owner_id: Option<String>,
    /// The same as `owner_id`.
    owner: Option<String>,
    /// With `false`, only the unknown paths are listed, which is much quicker.
    with_links: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct TopLink {
    /// Its clicks in those days.
    pub clicks: u64,
    /// The link.
    pub link: LinkView,
}

#[derive(Serialize, ToSchema)]
pub struct UnknownPath {
    /// The host and the path, without the query.
    target: String,
    /// How often it was asked for.
    requests: u64,
    /// A link has been made for it since.
    is_answered: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Tops {
    /// The most clicked first.
    links: Vec<TopLink>,
    /// For an admin who names no owner. A path is forgotten 30 days after its last request.
    unknown_paths: Vec<UnknownPath>,
}

/// List the most clicked links and the most requested unknown paths
#[utoipa::path(get, path = "/analytics", operation_id = "read_tops", tag = "analytics", security(("key" = ["reader"])), params(Top), responses((status = 200, description = "Both lists", body = Tops)))]
pub async fn tops(
    State(app): Shared,
    caller: Caller,
    Query(top): Query<Top>,
) -> Result<Json<Tops>, Error> {
    let limit = top.limit.unwrap_or(10);
    let ranking = Ranking {
        filter: caller.filter(given(top.owner_id).or(given(top.owner)))?,
        days: top.days.unwrap_or(7).into(),
        limit: limit.into(),
    };
    let ranked = match top.with_links {
        Some(false) => Vec::new(),
        _ => ranking.read(&app.analytics).await?,
    };
    let (counts, links): (Vec<_>, Vec<_>) =
        ranked.into_iter().map(|ranked| (ranked.clicks, ranked.link)).unzip();
    let links = counts.into_iter().zip(views(&app, links).await?);
    // An unknown path has no owner.
    let misses = match ranking.filter.owner {
        Some(_) => Vec::new(),
        None => app.analytics.top_misses(limit.into()).await?,
    };
    let mut unknown_paths = Vec::new();
    for (target, requests) in misses {
        let (host, path) = target.split_once('/').unwrap_or_default();
        let host = host.to_owned();
        let path: Vec<u8> = percent_decode_str(path).collect();
        let reached = app.store.read(move |db| links::reached_by(db, &host, &path, "")).await?;
        unknown_paths.push(UnknownPath { target, requests, is_answered: reached.is_some() });
    }
    let links = links.map(|(clicks, link)| TopLink { clicks, link }).collect();
    Ok(Json(Tops { links, unknown_paths }))
}
