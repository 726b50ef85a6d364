//! What happens around every request: W3C trace context, the log line and the count.

use super::{Shared, authentication::client_address, refused_engines::RefusedEngines};
use crate::traces::{self, Context, TraceId};
use axum::{
    extract::{MatchedPath, Request, State},
    middleware::Next,
    response::Response,
};
use tracing::Instrument;

/// Asked so often that their spans would drown the others.
const UNTRACED: [&str; 8] = [
    crate::analytics::regions::ROUTE,
    "/healthz",
    "/readyz",
    "/metrics",
    "/api/v1/feed",
    "/api/v1/clicks",
    "/api/v1/spend",
    "/api/v1/certificates",
];

const CREATING: [&str; 3] = ["/api/v1/links", "/api/v1/urls", "/api/v1/shorten"];

pub async fn observe(State(app): Shared, mut request: Request, next: Next) -> Response {
    let (start, method) = (std::time::Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("unknown", MatchedPath::as_str);
    let peer = request.extensions().get().filter(|_| RefusedEngines::watches(route));
    let engine = peer.map(|peer| client_address(&app, *peer, request.headers()));
    let given = request.headers().get("traceparent").and_then(|value| parse(value.to_str().ok()?));
    let begun = || Parent {
        trace_id: traces::new_span_id() + &traces::new_span_id(),
        span_id: String::new(),
        flags: SAMPLED,
    };
    let parent = given
        .or_else(|| (app.publisher.traces.is_some() && !UNTRACED.contains(&route)).then(begun));
    let own = parent.as_ref().map(|parent| Context {
        trace_id: parent.trace_id.clone(),
        span_id: traces::new_span_id(),
    });
    let span = own.as_ref().map_or(tracing::Span::none(), |own| {
        tracing::info_span!("request", trace_id = own.trace_id)
    });
    if let Some(own) = &own {
        request.extensions_mut().insert(TraceId(own.trace_id.clone()));
    }
    let sampled =
        own.clone().filter(|_| parent.as_ref().is_some_and(|parent| parent.flags & SAMPLED != 0));
    let mut response = traces::REQUEST.scope(sampled, next.run(request)).instrument(span).await;

    let (status, took) = (response.status().as_u16(), start.elapsed());
    app.api.answers.count(&method, route, status);
    if let Some(address) = engine {
        app.api.refused_engines.note(address, status);
    }
    if status == 201 && CREATING.contains(&route) {
        app.api.creating.record(took);
    }
    response
        .headers_mut()
        .insert("x-content-type-options", axum::http::HeaderValue::from_static("nosniff"));
    let took_us = took.as_micros() as u64;
    let Some((own, parent)) = own.zip(parent) else {
        tracing::debug!(%method, route, status, took_us, "answered");
        return response;
    };
    let Context { trace_id, span_id } = &own;
    if !parent.span_id.is_empty() {
        tracing::info!(%method, route, status, took_us, trace_id, span_id, "answered");
    }
    if let Some(traces) = app.publisher.traces.as_ref().filter(|_| parent.flags & SAMPLED != 0) {
        traces.request(&own, &parent.span_id, [method.as_str(), route], status, took);
    }
    response.headers_mut().insert(
        "traceparent",
        format!("00-{trace_id}-{span_id}-{:02x}", parent.flags).parse().expect("hex digits"),
    );
    response
}

const SAMPLED: u8 = 1;

/// The caller's span. It has no id where the trace begins here.
struct Parent {
    trace_id: String,
    span_id: String,
    flags: u8,
}

fn parse(traceparent: &str) -> Option<Parent> {
    let fields: Vec<_> = traceparent.split('-').collect();
    let [version, trace_id, parent_id, flags, ref later @ ..] = fields[..] else { return None };
    let is_hex = |(text, digits): (&str, usize)| {
        text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    let valid = [(version, 2), (trace_id, 32), (parent_id, 16), (flags, 2)].into_iter().all(is_hex)
        && [trace_id, parent_id].iter().all(|id| id.contains(|digit| digit != '0'))
        && version != "ff"
        && (version != "00" || later.is_empty());
    let flags = u8::from_str_radix(flags, 16).ok().filter(|_| valid)?;
    Some(Parent { trace_id: trace_id.into(), span_id: parent_id.into(), flags })
}
