//! The high-water mark in etcd, through its JSON gateway.
//!
//! The store keeps a copy, which is raised before a block is used. An etcd that is empty or behind
//! therefore rewinds nothing, and leases can move from one to the other.

use super::lease::{Keyed, Leased};
use crate::{
    Error, outbound,
    store::{Mark, Store},
    threads::blocking,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

const TIMEOUT: Duration = Duration::from_secs(1);

pub struct Etcd {
    members: Vec<String>,
    /// In Base64.
    key: String,
    agent: ureq::Agent,
    /// The member that answered last.
    current: AtomicUsize,
}

impl Etcd {
    /// `etcd://host:2379,other:2379/prefix`, or `etcds://` for TLS.
    pub fn new(url: &str, agent: ureq::Agent) -> Result<Arc<Self>, Error> {
        let parts = url.split_once("://").filter(|(scheme, rest)| {
            ["etcd", "etcds"].contains(scheme) && !rest.is_empty() && !rest.contains('@')
        });
        let (scheme, rest) = parts.ok_or_else(|| {
            Error::Refused("--leases is no URL like etcd://host:2379,other:2379/prefix".into())
        })?;
        let (hosts, prefix) = rest
            .split_once('/')
            .filter(|(_, prefix)| !prefix.is_empty())
            .unwrap_or((rest.trim_end_matches('/'), "carom"));
        let http_scheme = scheme.replace("etcd", "http");
        // Reading it otherwise would move the key of those who have started with it.
        if rest.contains("://") {
            tracing::warn!(
                "--leases repeats its scheme, so its members are {hosts} and its prefix is {prefix}"
            );
        }
        let member = |host: &str| {
            let has_port = host.contains(':') && !host.ends_with(']');
            let default_port = if has_port { "" } else { ":2379" };
            format!("{http_scheme}://{host}{default_port}")
        };
        let key = BASE64_STANDARD.encode(format!("/{prefix}/v1/mark"));
        Ok(Arc::new(Self {
            members: hosts.split(',').map(member).collect(),
            key,
            agent,
            current: 0.into(),
        }))
    }

    /// Tries each member once, starting with the one that answered last.
    fn call(&self, route: &str, body: &Value) -> Result<Value, Error> {
        let first = self.current.load(Relaxed);
        let mut failure = String::new();
        for tried in 0..self.members.len() {
            let at = (first + tried) % self.members.len();
            let member = &self.members[at];
            match self.call_member(member, route, body) {
                Ok(answer) => {
                    self.current.store(at, Relaxed);
                    return Ok(answer);
                }
                Err(cause) => failure = format!("etcd is out of order at {member}: {cause}"),
            }
        }
        Err(Error::Unavailable(failure))
    }

    fn call_member(&self, member: &str, route: &str, body: &Value) -> Result<Value, String> {
        let request = self.agent.post(format!("{member}/v3/kv/{route}"));
        let request = request.config().timeout_global(Some(TIMEOUT)).build();
        let answer = outbound::body(request.send(body.to_string()))?;
        serde_json::from_slice(&answer).map_err(|cause| cause.to_string())
    }

    /// From etcd's mark, or from `least` if that is higher. `None` if another control was quicker.
    fn take(&self, least: Mark, count: u64) -> Result<Option<(Leased, Mark)>, Error> {
        let range = self.call("range", &json!({"key": self.key}))?;
        let found = &range["kvs"][0];
        let stored = found["value"].as_str().and_then(|text| {
            serde_json::from_slice::<Mark>(&BASE64_STANDARD.decode(text).ok()?).ok()
        });
        let old = stored.filter(|mark| mark.next_id > least.next_id).unwrap_or(least);
        let (leased, new) = old.take(count, crate::now_ms())?;

        let revision = found["mod_revision"].as_str().unwrap_or("0");
        let unchanged = json!({"key": self.key, "target": "MOD", "mod_revision": revision});
        let value = BASE64_STANDARD.encode(json!(new).to_string());
        let put = json!({"request_put": {"key": self.key, "value": value}});
        let answer = self.call("txn", &json!({"compare": [unchanged], "success": [put]}))?;
        let is_swapped = answer["succeeded"] == true;
        Ok(is_swapped.then_some((leased, new)))
    }

    pub(super) async fn lease(self: &Arc<Self>, store: &Store, count: u64) -> Result<Keyed, Error> {
        loop {
            let etcd = self.clone();
            let least = store.read(|db| db.mark()).await?;
            let Some((leased, new)) = blocking(move || etcd.take(least, count)).await? else {
                continue;
            };
            let copied = store.write(move |tx| {
                let old = tx.mark()?;
                let code_key = tx.code_key()?;
                let is_ours = match &leased {
                    Leased::Block(ids) => old.next_id <= ids.start && tx.swap_mark(old, new)?,
                    Leased::TryAgainInMs(_) => true,
                };
                Ok(is_ours.then_some(Keyed { leased, code_key }))
            });
            if let (Some(keyed), _) = copied.await? {
                return Ok(keyed);
            }
        }
    }
}
