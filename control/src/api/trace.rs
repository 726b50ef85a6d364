//! What happens around every request: W3C trace context, the log line and the count.

use super::Shared;
use axum::{
    extract::{MatchedPath, Request, State},
    middleware::Next,
    response::Response,
};
use tracing::Instrument;

#[derive(Clone)]
pub struct TraceId(pub String);

pub async fn observe(State(app): Shared, mut request: Request, next: Next) -> Response {
    let (start, method) = (std::time::Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    let parent = request.headers().get("traceparent").and_then(|value| parse(value.to_str().ok()?));
    let span = parent
        .as_ref()
        .map_or(tracing::Span::none(), |(trace_id, _)| tracing::info_span!("request", trace_id));
    if let Some((trace_id, _)) = &parent {
        request.extensions_mut().insert(TraceId(trace_id.clone()));
    }
    let mut response = next.run(request).instrument(span).await;
    let (route, status) =
        (route.as_ref().map_or("unknown", MatchedPath::as_str), response.status().as_u16());
    app.api.answers.count(&method, route, status);
    response
        .headers_mut()
        .insert("x-content-type-options", axum::http::HeaderValue::from_static("nosniff"));
    let took_us = start.elapsed().as_micros() as u64;
    match parent {
        Some((trace_id, flags)) => {
            let span_id = format!("{:016x}", fastrand::u64(1..));
            tracing::info!(%method, route, status, took_us, trace_id, span_id, "answered");
            response.headers_mut().insert(
                "traceparent",
                format!("00-{trace_id}-{span_id}-{flags}").parse().expect("hex digits"),
            );
        }
        None => tracing::debug!(%method, route, status, took_us, "answered"),
    }
    response
}

/// The trace's id and its flags.
fn parse(traceparent: &str) -> Option<(String, String)> {
    let fields: Vec<_> = traceparent.split('-').collect();
    let [version, trace_id, parent_id, flags, ref later @ ..] = fields[..] else { return None };
    let is_hex = |(text, digits): (&str, usize)| {
        text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    let valid = [(version, 2), (trace_id, 32), (parent_id, 16), (flags, 2)].into_iter().all(is_hex)
        && [trace_id, parent_id].iter().all(|id| id.contains(|digit| digit != '0'))
        && version != "ff"
        && (version != "00" || later.is_empty());
    valid.then(|| (trace_id.into(), flags.into()))
}
