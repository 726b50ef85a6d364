//! OpenTelemetry spans, sent as OTLP's JSON over HTTP.

use crate::outbound::{self, Backoff};
use serde_json::{Value, json};
use std::{
    sync::mpsc::{Receiver, SyncSender, sync_channel},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

/// Spans that find the queue full are dropped: a request never waits for the collector.
const QUEUE_MAX: usize = 8192;
const SEND_EVERY: Duration = Duration::from_millis(200);
const KIND_INTERNAL: u8 = 1;
const KIND_SERVER: u8 = 2;
const STATUS_UNSET: u8 = 0;
const STATUS_ERROR: u8 = 2;

#[derive(Clone)]
pub struct Context {
    pub trace_id: String,
    pub span_id: String,
}

#[derive(Clone)]
pub struct TraceId(pub String);

tokio::task_local! {
    /// The request that this task is answering, if it is traced.
    pub static REQUEST: Option<Context>;
}

pub fn new_span_id() -> String {
    format!("{:016x}", fastrand::u64(1..))
}

pub struct Traces(SyncSender<Value>);

impl Traces {
    pub fn start(endpoint: &str, agent: ureq::Agent) -> Self {
        let (spans, queue) = sync_channel(QUEUE_MAX);
        let url = format!("{}/v1/traces", endpoint.trim_end_matches("/v1/traces"));
        std::thread::spawn(move || send_batches(&queue, &url, &agent));
        Self(spans)
    }

    pub fn request(
        &self,
        own: &Context,
        parent_id: &str,
        method: &str,
        route: &str,
        status: u16,
        took: Duration,
    ) {
        let mut span = span(own, parent_id, &format!("{method} {route}"), KIND_SERVER, took);
        let code =
            json!({"key": "http.response.status_code", "value": {"intValue": status.to_string()}});
        span["attributes"] =
            json!([text("http.request.method", method), text("http.route", route), code]);
        span["status"] = json!({"code": if status >= 500 { STATUS_ERROR } else { STATUS_UNSET }});
        let _ = self.0.try_send(span);
    }

    /// A step of the current request that has just ended.
    pub fn step(&self, name: &str, took: Duration) {
        if let Ok(Some(request)) = REQUEST.try_get() {
            let own = Context { span_id: new_span_id(), trace_id: request.trace_id };
            let _ = self.0.try_send(span(&own, &request.span_id, name, KIND_INTERNAL, took));
        }
    }
}

/// Blocks until the queue's sender is dropped. A batch that the collector does not take is lost.
fn send_batches(queue: &Receiver<Value>, url: &str, agent: &ureq::Agent) {
    let name = text("service.name", "carom");
    let version = text("service.version", env!("CARGO_PKG_VERSION"));
    let resource = json!({"attributes": [name, version]});
    let mut backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(60));
    while let Ok(first) = queue.recv() {
        std::thread::sleep(SEND_EVERY);
        let mut spans = vec![first];
        spans.extend(queue.try_iter().take(QUEUE_MAX));
        let scope = json!({"scope": {"name": "carom"}, "spans": spans});
        let export = json!({"resourceSpans": [{"resource": resource, "scopeSpans": [scope]}]});
        let answer = agent.post(url).content_type("application/json").send(export.to_string());
        std::thread::sleep(backoff.after("sending traces", &outbound::body(answer)));
    }
}

fn span(own: &Context, parent_id: &str, name: &str, kind: u8, took: Duration) -> Value {
    let end = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let [start, end] = [end.saturating_sub(took), end].map(|time| time.as_nanos().to_string());
    json!({
        "traceId": own.trace_id,
        "spanId": own.span_id,
        "parentSpanId": parent_id,
        "name": name,
        "kind": kind,
        "startTimeUnixNano": start,
        "endTimeUnixNano": end,
    })
}

fn text(key: &str, value: &str) -> Value {
    json!({"key": key, "value": {"stringValue": value}})
}
