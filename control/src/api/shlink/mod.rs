//! Shlink's REST API, version 3, as a layer over ours: it rewords requests and answers, and decides
//! nothing itself. `GET /rest/v3` lists its operations.

mod domains;
mod parameters;
mod problem;
mod rules;
mod short_urls;
mod tags;
mod visits;

use super::{App, Shared, authentication};
use crate::{analytics::Counts, store::Role};
use axum::{
    Json, Router,
    extract::{Request, State},
    handler::Handler,
    http::{Method, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, on},
};
use parameters::Parameters;
use problem::Problem;
use serde_json::{Value, json};
use std::sync::Arc;

const BASE: &str = "/rest/v3";
/// The release of Shlink whose API this follows. Clients choose their features by it.
const VERSION: &str = "5.0.0";
/// The one operation that takes its key in the query, for tools that can only open a URL.
const SHORTEN: &str = "/short-urls/shorten";

type Answer = Result<Json<Value>, Problem>;

struct Operations<'a> {
    app: &'a Arc<App>,
    router: Router<Arc<App>>,
    listed: Vec<Value>,
}

impl Operations<'_> {
    fn add<T: 'static>(
        mut self,
        method: Method,
        path: &'static str,
        role: Role,
        handler: impl Handler<T, Arc<App>>,
    ) -> Self {
        let app = self.app.clone();
        let guard =
            middleware::from_fn(move |request, next| admit(app.clone(), role, path, request, next));
        let path = [BASE, path].concat();
        self.listed.push(json!({"method": method.as_str(), "path": path, "role": role}));
        let method = method.try_into().expect("a usual method");
        self.router = self.router.route(&path, on(method, handler).route_layer(guard));
        self
    }
}

pub fn router(app: &Arc<App>) -> Router<Arc<App>> {
    use Role::{Editor, Reader};
    let Operations { router, listed, .. } =
        Operations { app, router: Router::new(), listed: Vec::new() }
            .add(Method::GET, "/short-urls", Reader, short_urls::list)
            .add(Method::POST, "/short-urls", Editor, short_urls::create)
            .add(Method::GET, SHORTEN, Editor, short_urls::shorten)
            .add(Method::GET, "/short-urls/{shortCode}", Reader, short_urls::read)
            .add(Method::PATCH, "/short-urls/{shortCode}", Editor, short_urls::edit)
            .add(Method::DELETE, "/short-urls/{shortCode}", Editor, short_urls::delete)
            .add(Method::GET, "/short-urls/{shortCode}/redirect-rules", Reader, rules::read)
            .add(Method::POST, "/short-urls/{shortCode}/redirect-rules", Editor, rules::set)
            .add(Method::GET, "/short-urls/{shortCode}/visits", Reader, visits::of_short_url)
            .add(Method::DELETE, "/short-urls/{shortCode}/visits", Editor, unsupported)
            .add(Method::GET, "/visits", Reader, visits::overview)
            .add(Method::GET, "/visits/non-orphan", Reader, visits::all)
            .add(Method::GET, "/visits/orphan", Reader, unsupported)
            .add(Method::DELETE, "/visits/orphan", Editor, unsupported)
            .add(Method::GET, "/tags", Reader, tags::list)
            .add(Method::PUT, "/tags", Editor, tags::rename)
            .add(Method::DELETE, "/tags", Editor, tags::delete)
            .add(Method::GET, "/tags/stats", Reader, tags::stats)
            .add(Method::GET, "/tags/{tag}/visits", Reader, visits::of_tag)
            .add(Method::GET, "/domains", Reader, domains::list)
            .add(Method::PATCH, "/domains/redirects", Editor, domains::set_redirects)
            .add(Method::GET, "/domains/{domain}/visits", Reader, visits::of_domain)
            .add(Method::GET, "/mercure-info", Reader, async || Problem::no_mercure());
    let index = Json(json!({"operations": listed}));
    router
        .route(BASE, get(async move || index))
        .route("/rest/v3/health", get(health))
        .route("/rest/health", get(health))
}

async fn admit(
    app: Arc<App>,
    role: Role,
    path: &str,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let (mut parts, body) = request.into_parts();
    let query = Parameters::of(&parts.uri);
    let in_query = query.get("apiKey").filter(|_| path == SHORTEN).map(str::as_bytes);
    let secret = authentication::secret(&parts.headers).or(in_query).ok_or_else(Problem::no_key)?;
    let caller = authentication::by_secret(&app, &parts, secret).await?;
    caller.needs(role)?;
    parts.extensions.insert(caller);
    Ok(next.run(Request::from_parts(parts, body)).await)
}

async fn unsupported() -> Problem {
    Problem::unsupported("carom does not have this operation of Shlink's; its manual lists those")
}

async fn health(State(app): Shared) -> impl IntoResponse {
    let (status, word) = match app.store.read(|db| db.head()).await {
        Ok(_) => (StatusCode::OK, "pass"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "fail"),
    };
    let body = json!({"status": word, "version": VERSION, "links": {"about": "/", "project": "/api/v1/openapi.json"}});
    (status, [(header::CONTENT_TYPE, "application/health+json")], body.to_string())
}

/// In whole seconds and with an offset, as Shlink writes it.
fn date(at_ms: u64) -> String {
    let instant = jiff::Timestamp::from_millisecond(at_ms as i64).unwrap_or(jiff::Timestamp::MAX);
    instant.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}

fn summary(counts: Counts) -> Value {
    json!({"total": counts.people + counts.bots, "nonBots": counts.people, "bots": counts.bots})
}
