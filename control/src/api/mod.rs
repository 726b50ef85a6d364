//! The HTTP API. Each route's documentation and the role that it needs stand on its handler.
//! OpenAPI is made from that, and `guard` enforces it.

mod abuse;
mod analytics;
mod answer_counts;
mod app;
mod audit;
mod authentication;
mod backup;
mod bulk;
mod bulk_edit;
mod bulk_results;
mod certificates;
mod cors;
mod criteria;
mod dashboard;
mod domain_view;
mod domains;
mod events;
mod explain;
mod extract;
mod feed;
mod files;
mod guard;
mod health;
mod idempotency;
mod keys;
mod links;
mod openapi;
mod overview;
mod owners;
mod people;
mod privacy;
mod qr;
mod reading;
mod refused_engines;
mod region;
mod reports;
mod session;
mod sets;
mod shlink;
mod sign_in;
mod signing;
mod spend;
mod tags;
mod tickets;
mod trace;
mod transfer;
mod uploads;
mod view;
mod visits;
mod webhooks;
mod yourls;

pub use app::App;

use crate::{Error, store::Role};
use axum::{
    Router, middleware,
    routing::{delete, get, post},
};
use guard::Needs;
use std::sync::Arc;
use utoipa_axum::{router::OpenApiRouter, routes};

type Shared = axum::extract::State<Arc<App>>;

/// A router of these handlers, each behind the guard that its description asks for.
macro_rules! guarded {
    ($app:expr; $($module:ident :: $handler:ident),* $(,)?) => {
        OpenApiRouter::new()$(.routes(guard::described($app, routes!($module::$handler))))*
    };
}

pub fn router(app: Arc<App>) -> Router {
    let links = guarded!(&app;
        links::create, links::list, links::read, links::edit, links::delete, links::set_status, links::forget,
        analytics::report, overview::of_one,
        visits::list,
        qr::draw,
        signing::list_keys, signing::add_key, signing::remove_key,
    );
    let (older_name, _) = links.clone().split_for_parts();
    let version_1 = guarded!(&app;
        bulk::create, bulk_edit::edit, bulk_edit::delete,
        explain::explain,
        signing::sign,
        tags::list, tags::rename, tags::delete,
        transfer::import, transfer::export,
        sets::list, sets::sync, sets::roll_back, sets::place,
        keys::create, keys::list, keys::edit, keys::revoke,
        people::list, people::sign_out,
        owners::create, owners::list, owners::read, owners::edit, owners::delete,
        domains::list, domains::read, domains::set, domains::delete, domains::retry,
        events::list,
        webhooks::create, webhooks::list, webhooks::read, webhooks::edit, webhooks::delete,
        webhooks::deliveries, webhooks::replay,
        overview::of_many, analytics::tops, analytics::ingest, analytics::salts, analytics::cdn_log,
        privacy::export, privacy::erase,
        reports::file, reports::queue, reports::review,
        abuse::takedowns, abuse::take_down, abuse::lift,
        certificates::read,
        tickets::read,
        audit::list,
        backup::download, backup::restore,
        feed::changes, feed::snapshot, feed::engines,
        spend::grant,
    );
    let version_1 = version_1.nest("/links", links);
    let (_, _, shorten) = guard::described(&app, routes!(links::create));
    let reader = Needs::Role(Role::Reader);
    let session = guard::undescribed(&app, reader, get(session::show))
        .merge(guard::undescribed(&app, reader, post(session::begin)))
        .merge(delete(session::end));
    let (router, described) = OpenApiRouter::with_openapi(openapi::outline())
        .nest("/api/v1", version_1)
        .split_for_parts();
    let document = openapi::finish(described);
    let router = router
        .nest("/api/v1/urls", older_name)
        .route("/api/v1/shorten", shorten)
        .route("/api/v1/openapi.json", get(async move || axum::Json(document)))
        .route("/api/v1/session", session)
        .route("/api/v1/session/methods", get(sign_in::methods))
        .route("/api/v1/session/start", get(sign_in::start))
        .route(sign_in::CALLBACK, get(sign_in::callback))
        .route(crate::analytics::regions::ROUTE, post(region::answer))
        .merge(shlink::router(&app))
        .route("/yourls-api.php", get(yourls::answer).post(yourls::answer))
        .merge(dashboard::router())
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(health::ready))
        .route("/metrics", get(health::metrics))
        .fallback(async || Error::NotFound("route; /api/v1/openapi.json lists them"))
        .method_not_allowed_fallback(async || Error::Method)
        .layer(middleware::from_fn_with_state(app.clone(), trace::observe));
    match &app.config.cors_origins[..] {
        [] => router.with_state(app),
        origins => router.layer(cors::layer(origins)).with_state(app),
    }
}
