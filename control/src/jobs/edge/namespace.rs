//! One namespace of Cloudflare's Workers KV, through its REST API and within that API's limits.

use crate::{Error, outbound, threads::blocking};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use std::{
    str::FromStr,
    time::{Duration, SystemTime},
};
use ureq::http::Request;
use url::Url;

const API: &str = "https://api.cloudflare.com/client/v4";
pub const NAME_BYTES_MAX: usize = 512;
const PAIRS_PER_CALL_MAX: usize = 10_000;
/// A call may have 100 MB, but has to end within our timeout.
const BYTES_PER_CALL_ENOUGH: usize = 8 << 20;
const LISTED_PER_CALL: usize = 1000;
/// A user may make 1,200 calls in five minutes. This leaves half of them to other programs.
pub const CALL_EVERY: Duration = Duration::from_millis(500);

/// Written as `cloudflare://TOKEN@ACCOUNT/NAMESPACE`, with `?api=URL` for another endpoint.
#[derive(Clone)]
pub struct Edge {
    /// `ACCOUNT/NAMESPACE`, which is no secret.
    pub(super) name: String,
    pub(super) token: String,
    url: String,
}

impl FromStr for Edge {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |url: Url| {
            let is_id =
                |id: &&str| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
            let account = url.host_str().filter(is_id)?;
            let namespace = url.path().strip_prefix('/').filter(is_id)?;
            let token = percent_decode_str(url.username()).decode_utf8().ok()?;
            let api = match &url.query_pairs().collect::<Vec<_>>()[..] {
                [] => API.to_owned(),
                [(name, api)] if name == "api" => api.trim_end_matches('/').to_owned(),
                _ => return None,
            };
            (url.scheme() == "cloudflare" && !token.is_empty()).then(|| Self {
                name: format!("{account}/{namespace}"),
                token: token.into(),
                url: format!("{api}/accounts/{account}/storage/kv/namespaces/{namespace}"),
            })
        };
        let edge = Url::parse(text).ok().and_then(read);
        edge.ok_or("expected cloudflare://TOKEN@ACCOUNT_ID/NAMESPACE_ID")
    }
}

pub struct Pair {
    pub name: String,
    pub value: String,
    /// Of the value. It is kept as metadata, which a listing shows.
    pub digest: String,
}

pub struct Listing {
    /// Each name with its digest.
    pub pairs: Vec<(String, String)>,
    pub next_cursor: Option<String>,
}

pub struct Namespace {
    pub edge: Edge,
    pub agent: ureq::Agent,
    /// Ahead of each call.
    pub pause: Duration,
}

/// The bodies of as many calls as these items take.
fn bodies(items: impl Iterator<Item = Value>) -> Vec<String> {
    let mut bodies = Vec::new();
    let mut items = items.peekable();
    while items.peek().is_some() {
        let mut texts = Vec::new();
        let mut bytes = 0;
        while texts.len() < PAIRS_PER_CALL_MAX
            && bytes < BYTES_PER_CALL_ENOUGH
            && let Some(item) = items.next()
        {
            let text = item.to_string();
            bytes += text.len();
            texts.push(text);
        }
        bodies.push(format!("[{}]", texts.join(",")));
    }
    bodies
}

/// One request that changes a namespace.
pub struct Write {
    method: &'static str,
    route: &'static str,
    body: String,
}

impl Write {
    /// Removals come first, since a block is among those.
    pub fn all(removed: Vec<String>, pairs: Vec<Pair>) -> Vec<Self> {
        let item = |Pair { name, value, digest }| json!({"key": name, "value": value, "metadata": {"digest": digest}});
        let removal = |body| Self { method: "POST", route: "bulk/delete", body };
        let update = |body| Self { method: "PUT", route: "bulk", body };
        let removals = bodies(removed.into_iter().map(Value::from)).into_iter().map(removal);
        removals.chain(bodies(pairs.into_iter().map(item)).into_iter().map(update)).collect()
    }
}

impl Namespace {
    pub async fn write(&self, Write { method, route, body }: Write) -> Result<(), Error> {
        let answer = self.call(method, route, body).await?;
        match answer["result"]["unsuccessful_keys"].as_array().map_or(0, Vec::len) {
            0 => Ok(()),
            count => Err(Error::Unavailable(format!("Cloudflare has not taken {count} keys"))),
        }
    }

    /// The empty cursor is that of the first page.
    pub async fn list(&self, cursor: &str) -> Result<Listing, Error> {
        let mut route = format!("keys?limit={LISTED_PER_CALL}");
        if !cursor.is_empty() {
            route.push_str("&cursor=");
            route.extend(url::form_urlencoded::byte_serialize(cursor.as_bytes()));
        }
        let answer = self.call("GET", &route, String::new()).await?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let keys = answer["result"].as_array().into_iter().flatten();
        Ok(Listing {
            pairs: keys.map(|key| (text(&key["name"]), text(&key["metadata"]["digest"]))).collect(),
            next_cursor: Some(text(&answer["result_info"]["cursor"])).filter(|it| !it.is_empty()),
        })
    }

    async fn call(&self, method: &str, route: &str, body: String) -> Result<Value, Error> {
        tokio::time::sleep(self.pause).await;
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/{route}", self.edge.url))
            .header("Authorization", format!("Bearer {}", self.edge.token))
            .header("Content-Type", "application/json")
            .body(body)
            .map_err(|cause| Error::Unavailable(cause.to_string()))?;
        let agent = self.agent.clone();
        let (asked_wait, body) = blocking(move || {
            let answer = agent.run(request);
            let headers = answer.as_ref().ok().map(|answer| answer.headers());
            let asked_wait = headers.and_then(|it| outbound::retry_after(it, SystemTime::now()));
            Ok((asked_wait, outbound::body(answer)))
        })
        .await?;
        if let (Some(wait), Err(cause)) = (asked_wait, &body) {
            tracing::warn!("the edge {} has to wait for {wait:?}: {cause}", self.edge.name);
            tokio::time::sleep(wait).await;
        }
        let answer: Value =
            serde_json::from_slice(&body.map_err(Error::Unavailable)?).unwrap_or_default();
        if answer["success"] != true {
            let errors = answer["errors"].to_string();
            return Err(Error::Unavailable(format!("it reports no success: {errors:.300}")));
        }
        Ok(answer)
    }
}

#[test]
fn no_call_has_too_many_pairs_or_bytes() {
    let lengths = |count, bytes| {
        let all = bodies((0..count).map(|_| "x".repeat(bytes).into()));
        Vec::from_iter(
            all.iter().map(|body| serde_json::from_str::<Vec<String>>(body).unwrap().len()),
        )
    };
    assert_eq!(lengths(0, 1), [0; 0]);
    assert_eq!(lengths(20_001, 1), [10_000, 10_000, 1]);
    assert_eq!(lengths(3, BYTES_PER_CALL_ENOUGH / 2), [2, 1]);
}
