//! Control's API, as the commands call it.

use crate::{args::api::Connection, credentials, terminal};
use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use std::time::Duration;
use ureq::{Agent, AsSendBody, Body, http};

pub struct Client {
    agent: Agent,
    url: String,
    key: Option<String>,
    acts_for: Option<String>,
}

/// Control's answer to a key that is over its rate limit, with the time to wait.
#[derive(Debug)]
struct Limited(Duration);

impl std::fmt::Display for Limited {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the key's rate limit lifts in {} s", self.0.as_secs())
    }
}

impl std::error::Error for Limited {}

/// One segment of a path, or one value of a query.
pub fn encode(text: &str) -> impl std::fmt::Display {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC)
}

/// `path` with those parameters that have a value.
pub fn with_query(path: &str, parameters: &[(&str, Option<&str>)]) -> String {
    let given =
        parameters.iter().filter_map(|(name, value)| Some(format!("{name}={}", encode((*value)?))));
    format!("{path}?{}", given.collect::<Vec<_>>().join("&"))
}

impl Client {
    pub fn new(connection: &Connection) -> Result<Self> {
        let agent = crate::outbound::agent()?
            .timeout_connect(Some(Duration::from_secs(10)))
            .build()
            .new_agent();
        Ok(Self {
            agent,
            key: credentials::for_control(&connection.api),
            url: connection.api.clone(),
            acts_for: connection.acts_for.clone(),
        })
    }

    /// Any answer but a success is an error that carries control's own words.
    pub fn send(&self, method: &str, path: &str, body: impl AsSendBody) -> Result<Body> {
        let mut request =
            http::Request::builder().method(method).uri(format!("{}/api/v1/{path}", self.url));
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        if let Some(owner) = &self.acts_for {
            request = request.header("Carom-Owner", owner.as_bytes());
        }
        if let Ok(parent) = std::env::var("TRACEPARENT") {
            request = request.header("traceparent", parent);
        }
        if is_large_upload(method, path) {
            // Control can then refuse it before the body is sent.
            request = request.header("Expect", "100-continue");
        }
        let unreachable = |cause| {
            anyhow!(
                "cannot reach control at {}: {cause}\n  help: start it with `carom up`, or set CAROM_API",
                self.url
            )
        };
        let (head, body) = self.agent.run(request.body(body)?).map_err(unreachable)?.into_parts();
        let retry_after_s =
            head.headers.get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        match (head.status.as_u16(), retry_after_s) {
            (200..300, _) => Ok(body),
            (401, _) => Err(self.unauthorized(body)),
            (429, Some(seconds)) => Err(Limited(Duration::from_secs(seconds)).into()),
            _ => Err(self.refusal(head.status, body)),
        }
    }

    fn unauthorized(&self, body: Body) -> anyhow::Error {
        let problem = json(body).unwrap_or_default();
        let reason = match problem["detail"].as_str() {
            // Control's usual words are about a header, which is not the reader's to set.
            Some(detail) if !detail.contains("Authorization") => {
                format!(": {}", terminal::value(detail))
            }
            _ => String::new(),
        };
        anyhow!(
            "control at {} does not accept the key{reason}\n  help: set CAROM_API_KEY to one of its keys, or `api_key` in the file that CAROM_CONFIG names",
            self.url
        )
    }

    fn refusal(&self, status: http::StatusCode, body: Body) -> anyhow::Error {
        const HELP: &str = "\n  help: ";
        let problem = json(body).unwrap_or_default();
        let Some(detail) = problem["detail"].as_str() else {
            return anyhow!(
                "{} answers {status}; is that control's address (CAROM_API)?",
                self.url
            );
        };
        // It can quote what someone else wrote, which must not pass for a line of its own.
        anyhow!(detail.split(HELP).map(terminal::value).collect::<Vec<_>>().join(HELP))
    }

    /// Waits and tries again for as long as the key is over its rate limit.
    pub fn patiently(&self, method: &str, path: &str, body: &[u8]) -> Result<Value> {
        loop {
            let error = match self.send(method, path, body) {
                Ok(answer) => return json(answer),
                Err(error) => error,
            };
            let limited = error.downcast::<Limited>()?;
            say!("waiting: {limited}");
            std::thread::sleep(limited.0);
        }
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        json(self.send("GET", path, ())?)
    }

    pub fn call(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        json(self.send(method, path, body.to_string())?)
    }
}

fn is_large_upload(method: &str, path: &str) -> bool {
    let takes_files =
        ["import", "backup", "cdn-logs", "sets"].iter().any(|endpoint| path.starts_with(endpoint));
    takes_files && method != "GET" && !path.contains("/rollback")
}

pub fn json(body: Body) -> Result<Value> {
    serde_json::from_reader(std::io::BufReader::new(body.into_reader()))
        .context("control's answer is not whole JSON")
}
