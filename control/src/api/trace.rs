//! What happens around every request: W3C trace context, the log line and the count.

use super::{App, Shared, authentication::client_address, refused_engines::RefusedEngines};
use crate::traces::{self, Context, TraceId};
use axum::{
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, HeaderValue},
    middleware::Next,
    response::Response,
};
use std::time::Instant;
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

/// The bit of a `traceparent`'s flags which says that the trace is recorded.
const SAMPLED: u8 = 1;

pub async fn observe(State(app): Shared, mut request: Request, next: Next) -> Response {
    let start = Instant::now();
    let method = request.method().clone();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("unknown", MatchedPath::as_str);
    let peer = request.extensions().get().filter(|_| RefusedEngines::watches(route));
    let engine = peer.map(|peer| client_address(&app, *peer, request.headers()));

    let trace = Trace::of(&app, route, request.headers());
    let mut span = tracing::Span::none();
    let mut sampled = None;
    if let Some(Trace { own, parent }) = &trace {
        span = tracing::info_span!("request", trace_id = own.trace_id);
        request.extensions_mut().insert(TraceId(own.trace_id.clone()));
        sampled = parent.is_sampled().then(|| own.clone());
    }
    let mut response = traces::REQUEST.scope(sampled, next.run(request)).instrument(span).await;

    let status = response.status().as_u16();
    let took = start.elapsed();
    app.api.answers.count(&method, route, status);
    if let Some(address) = engine {
        app.api.refused_engines.note(address, status);
    }
    if status == 201 && CREATING.contains(&route) {
        app.api.creating.record(took);
    }
    response.headers_mut().insert("x-content-type-options", HeaderValue::from_static("nosniff"));
    let took_us = took.as_micros() as u64;
    let Some(Trace { own, parent }) = trace else {
        tracing::debug!(%method, route, status, took_us, "answered");
        return response;
    };
    let Context { trace_id, span_id } = &own;
    if !parent.span_id.is_empty() {
        tracing::info!(%method, route, status, took_us, trace_id, span_id, "answered");
    }
    if parent.is_sampled()
        && let Some(traces) = &app.publisher.traces
    {
        traces.request(&own, &parent.span_id, method.as_str(), route, status, took);
    }
    let traceparent = format!("00-{trace_id}-{span_id}-{:02x}", parent.flags);
    response.headers_mut().insert("traceparent", traceparent.parse().expect("hex digits"));
    response
}

/// A request's place in a trace.
struct Trace {
    own: Context,
    parent: Parent,
}

impl Trace {
    /// Continues the caller's trace, or begins one if there is a collector to send it to.
    fn of(app: &App, route: &str, headers: &HeaderMap) -> Option<Self> {
        let given = headers.get("traceparent").and_then(|value| parse(value.to_str().ok()?));
        let parent = match given {
            Some(parent) => parent,
            None if app.publisher.traces.is_some() && !UNTRACED.contains(&route) => Parent {
                trace_id: traces::new_span_id() + &traces::new_span_id(),
                span_id: String::new(),
                flags: SAMPLED,
            },
            None => return None,
        };
        let own = Context { trace_id: parent.trace_id.clone(), span_id: traces::new_span_id() };
        Some(Self { own, parent })
    }
}

/// The caller's span. It has no id where the trace begins here.
struct Parent {
    trace_id: String,
    span_id: String,
    flags: u8,
}

impl Parent {
    fn is_sampled(&self) -> bool {
        self.flags & SAMPLED != 0
    }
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
