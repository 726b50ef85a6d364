//! Calling control's API with one key.

use crate::control::KEY;
use anyhow::{Context, Result, ensure};
use carom_load::Synthetic;
use carom_table::clicks::{Batch, Click};
use serde_json::{Value, json};
use std::{net::SocketAddr, ops::Range};
use ureq::{AsSendBody, Body, http};

pub const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:144.0) Gecko/20100101 Firefox/144.0";
const IMPORT_ROWS_MAX: u64 = 100_000;

#[derive(Clone)]
pub struct Api {
    agent: ureq::Agent,
    address: SocketAddr,
    headers: Vec<(&'static str, String)>,
}

/// Follows no redirect, and takes every status for an answer.
pub fn plain_agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0);
    config.http_status_as_error(false).build().new_agent()
}

impl Api {
    pub fn admin(address: SocketAddr) -> Self {
        Self::with_key(address, KEY)
    }

    fn with_key(address: SocketAddr, key: &str) -> Self {
        let headers = vec![("Authorization", format!("Bearer {key}"))];
        Self { agent: plain_agent(), address, headers }
    }

    /// With a new key of this owner, which has no rate limit.
    pub fn user(&self, owner: &str, role: &str) -> Result<Self> {
        let made = self.json("POST keys", json!({"name": owner, "role": role, "rate_limit": 0}))?;
        Ok(Self::with_key(self.address, made["key"].as_str().context("the new key")?))
    }

    pub fn with_header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// `route` is a method and a path below `/api/v1/`.
    pub fn send(&self, route: &str, body: impl AsSendBody) -> Result<http::Response<Body>> {
        let (method, path) = route.split_once(' ').context("a method and a path")?;
        let url = format!("http://{}/api/v1/{path}", self.address);
        let mut request = http::Request::builder().method(method).uri(url);
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        self.agent.run(request.body(body)?).with_context(|| route.to_owned())
    }

    /// Reads the answer to its end, and gives its status.
    pub fn status(&self, route: &str, body: impl AsSendBody) -> Result<u16> {
        let mut answer = self.send(route, body)?;
        std::io::copy(&mut answer.body_mut().as_reader(), &mut std::io::sink())?;
        Ok(answer.status().as_u16())
    }

    /// Fails unless the request succeeds.
    pub fn text(&self, route: &str, body: impl AsSendBody) -> Result<String> {
        let mut answer = self.send(route, body)?;
        let text = std::io::read_to_string(answer.body_mut().as_reader())?;
        ensure!(answer.status().is_success(), "{route} answered {}: {text:.300}", answer.status());
        Ok(text)
    }

    pub fn json(&self, route: &str, body: Value) -> Result<Value> {
        Ok(serde_json::from_str(&self.text(route, body.to_string())?)?)
    }

    /// Imports one row for each number, and fails if any is refused.
    pub fn import(
        &self,
        header: &str,
        numbers: Range<u64>,
        row: impl Fn(u64) -> String,
    ) -> Result<()> {
        for start in numbers.clone().step_by(IMPORT_ROWS_MAX as usize) {
            let rows = csv(header, start..numbers.end.min(start + IMPORT_ROWS_MAX), &row);
            let result: Value = serde_json::from_str(&self.text("POST import", rows)?)?;
            ensure!(result["refused"][0].is_null(), "a row was refused: {}", result["refused"][0]);
        }
        Ok(())
    }

    /// Sends, as an engine would, one click at `at_ms` for each of `codes`.
    pub fn click(&self, codes: impl Iterator<Item = String>, at_ms: u64) -> Result<()> {
        let keys: Vec<_> = codes.map(String::into_bytes).collect();
        let click = |key| Click { at_ms, key, visitor: fastrand::u32(..), texts: [0, 1, 2, 2] };
        let batch = Batch {
            shipper: fastrand::u64(..),
            number: 1,
            weight: 1,
            clicks: (0..keys.len() as u32).map(click).collect(),
            keys,
            texts: vec![BROWSER.into(), "news.example".into(), String::new()],
            misses: Vec::new(),
        };
        self.text("POST clicks", batch.encode()).map(drop)
    }
}

pub fn csv(header: &str, numbers: Range<u64>, row: impl Fn(u64) -> String) -> String {
    let mut text = format!("{header}\n");
    for number in numbers {
        text.extend([&row(number), "\n"]);
    }
    text
}

/// That of one of the lab's links.
pub fn code(link: u64) -> String {
    Synthetic::code(link).escape_ascii().to_string()
}

pub fn now_ms() -> u64 {
    carom_engine::Now::read().unix_ms
}
