//! Letting pages of other origins call the API with a key. No cookie is ever allowed along.

use super::authentication::{API_KEY, OWNER};
use axum::http::{HeaderName, Method};
use std::time::Duration;
use tower_http::cors::{AllowOrigin, CorsLayer};

const REQUEST_HEADERS: [&str; 7] =
    ["authorization", API_KEY, OWNER, "content-type", "idempotency-key", "if-match", "traceparent"];
const RESPONSE_HEADERS: [&str; 4] =
    ["etag", "idempotency-replayed", "retry-after", "carom-ignored-parameters"];

pub fn layer(origins: &[String]) -> CorsLayer {
    let allowed = if origins.iter().any(|origin| origin == "*") {
        AllowOrigin::any()
    } else {
        AllowOrigin::list(origins.iter().filter_map(|origin| origin.parse().ok()))
    };
    CorsLayer::new()
        .allow_origin(allowed)
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE])
        .allow_headers(REQUEST_HEADERS.map(HeaderName::from_static))
        .expose_headers(RESPONSE_HEADERS.map(HeaderName::from_static))
        .max_age(Duration::from_hours(1))
}
