//! The HTTP API. Each route's documentation stands on its handler, and OpenAPI is made from it.

mod abuse;
mod analytics;
mod audit;
mod backup;
mod certificates;
mod dashboard;
mod domains;
mod extract;
mod feed;
mod files;
mod health;
mod idempotency;
mod keys;
mod links;
mod openapi;
mod privacy;
mod qr;
mod session;
mod tickets;
mod trace;
mod transfer;
mod view;

pub use view::short_url;

use crate::{Error, app::App};
use axum::{Router, middleware, routing::get};
use std::sync::Arc;
use utoipa_axum::{router::OpenApiRouter, routes};

type Shared = axum::extract::State<Arc<App>>;

/// What the API keeps between requests.
#[derive(Default)]
pub struct Memory {
    running: idempotency::Running,
    snapshot: feed::LatestSnapshot,
    sessions: session::Sessions,
    ticket_keys: tickets::TicketKeys,
    answers: health::Answers,
    creating: health::Histogram,
    pub propagation: health::Histogram,
}

/// Runs `work` as a task of its own, so that a caller who hangs up does not leave it half done.
async fn to_its_end<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Error> {
    tokio::spawn(work).await.map_err(|_| crate::store::stopping())?
}

pub fn router(app: Arc<App>) -> Router {
    let links = OpenApiRouter::new()
        .routes(routes!(links::create, links::list))
        .routes(routes!(links::read, links::edit, links::delete))
        .routes(routes!(links::set_status))
        .routes(routes!(analytics::report))
        .routes(routes!(qr::draw));
    let (older_name, _) = links.clone().split_for_parts();
    let version_1 = OpenApiRouter::new()
        .nest("/links", links)
        .routes(routes!(links::bulk))
        .routes(routes!(transfer::import))
        .routes(routes!(transfer::export))
        .routes(routes!(keys::create, keys::list))
        .routes(routes!(keys::edit, keys::revoke))
        .routes(routes!(domains::list))
        .routes(routes!(domains::set))
        .routes(routes!(analytics::tops))
        .routes(routes!(analytics::ingest))
        .routes(routes!(analytics::salts))
        .routes(routes!(analytics::cdn_log))
        .routes(routes!(privacy::export, privacy::erase))
        .routes(routes!(abuse::report, abuse::queue))
        .routes(routes!(abuse::review))
        .routes(routes!(abuse::takedowns))
        .routes(routes!(abuse::take_down, abuse::lift))
        .routes(routes!(certificates::read))
        .routes(routes!(tickets::read))
        .routes(routes!(audit::list))
        .routes(routes!(backup::download, backup::restore))
        .routes(routes!(feed::changes))
        .routes(routes!(feed::snapshot))
        .routes(routes!(feed::engines));
    let (router, described) = OpenApiRouter::with_openapi(openapi::outline())
        .nest("/api/v1", version_1)
        .split_for_parts();
    let document = openapi::finish(described);
    router
        .nest("/api/v1/urls", older_name)
        .route("/api/v1/shorten", axum::routing::post(links::create))
        .route("/api/v1/openapi.json", get(async move || axum::Json(document)))
        .route("/api/v1/session", get(session::show).post(session::begin).delete(session::end))
        .merge(dashboard::router())
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(health::ready))
        .route("/metrics", get(health::metrics))
        .fallback(async || Error::NotFound("route; /api/v1/openapi.json lists them"))
        .method_not_allowed_fallback(async || Error::Method)
        .layer(middleware::from_fn_with_state(app.clone(), trace::observe))
        .with_state(app)
}
