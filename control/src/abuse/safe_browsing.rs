//! Google's Safe Browsing, version 5: the method `urls.search`, which answers in protobuf.

use super::hosts;
use crate::access::sha256;
use prost::Message;
use std::{
    collections::{HashMap, HashSet},
    sync::Mutex,
    time::{Duration, Instant},
};
use url::Url;

const URLS_PER_CALL_MAX: usize = 50;
/// They travel in the request's target, which servers bound, and encoding can triple them.
const URL_BYTES_PER_CALL_MAX: usize = 2600;
const REMEMBERED_MAX: usize = 100_000;
const REMEMBERED_S_MAX: u64 = 86_400;
const TIMEOUT: Duration = Duration::from_secs(2);
/// No call is made for this long after a failure, so that creates do not each wait for the timeout.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(2);
/// If the service refuses even this, the fault is the key's and not a destination's.
const PLAIN_URL: &str = "https://example.org/";

#[derive(Clone)]
pub struct SafeBrowsing {
    pub url: String,
    pub key: String,
    /// While it is down, refuse destinations. Otherwise they are left to the next re-scan.
    pub required: bool,
    /// What the re-scan may spend of the daily quota, which creates need too.
    pub rescan_calls_per_day: u32,
}

#[derive(Message)]
struct Response {
    #[prost(message, repeated, tag = "1")]
    threats: Vec<Threat>,
    #[prost(message, optional, tag = "2")]
    cache_duration: Option<Seconds>,
}

#[derive(Message)]
struct Threat {
    #[prost(string, tag = "1")]
    url: String,
}

#[derive(Message)]
struct Seconds {
    #[prost(uint64, tag = "1")]
    seconds: u64,
}

/// Only web URLs on public hosts are sent to Google.
fn is_public(destination: &str) -> bool {
    super::web_url(destination).is_some_and(|url| !hosts::is_private(&url))
}

/// Drops the fragment and cuts a long URL, so that padding cannot make it too long to ask about.
/// Most threats are listed by prefix, and so are still found.
fn as_sent(url: &str) -> &str {
    let url = url.split('#').next().unwrap_or(url);
    &url[..url.floor_char_boundary(URL_BYTES_PER_CALL_MAX)]
}

/// Why there is no verdict on a URL.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// It concerns only the URLs of that call.
    #[error("Safe Browsing cannot be asked: {0}")]
    Refused(String),
    #[error("Safe Browsing cannot be asked: {0}")]
    Down(String),
    #[error("Safe Browsing cannot be asked, since its quota is used up: {0}")]
    OverQuota(String),
    #[error("the calls to Safe Browsing that were allowed are spent")]
    BudgetSpent,
}

#[derive(Default)]
pub struct Answers {
    pub threats: HashSet<String>,
    /// How many of the URLs, from the first on, need no further call.
    pub settled: usize,
    pub calls: u32,
    /// What ended the asking early or, failing that, the refusal of a URL.
    pub failure: Option<Failure>,
}

#[derive(Default)]
pub struct Client {
    /// Whether each URL is a threat, and until when that holds. The protocol demands this cache.
    /// It is keyed by digest, since a URL can have 8 KiB.
    verdicts: Mutex<HashMap<[u8; 32], (bool, Instant)>>,
    outage: Mutex<Option<(Failure, Instant)>>,
}

impl Client {
    /// Asks about `urls` in order, in at most `calls_max` calls.
    pub fn ask(
        &self,
        service: &SafeBrowsing,
        agent: &ureq::Agent,
        urls: &[&str],
        calls_max: u32,
    ) -> Answers {
        let answers = Answers::default();
        let mut inquiry =
            Inquiry { client: self, service, agent, calls_max, key_works: false, answers };
        if let Err(failure) = inquiry.ask_all(urls) {
            inquiry.answers.failure = Some(failure);
            // What is known holds during an outage too.
            let unasked = &urls[inquiry.answers.settled..];
            let known = unasked.iter().filter(|url| self.recall(url) == Some(true));
            inquiry.answers.threats.extend(known.map(|&url| url.to_owned()));
        }
        inquiry.answers
    }

    /// Whether the URL is a threat, if that is known.
    fn recall(&self, url: &str) -> Option<bool> {
        let verdicts = self.verdicts.lock().expect("no holder panics");
        let &(is_threat, until) = verdicts.get(&sha256(url))?;
        (Instant::now() < until).then_some(is_threat)
    }

    fn remember(&self, url: &str, is_threat: bool, response: &Response) {
        let seconds =
            response.cache_duration.as_ref().map_or(0, |kept| kept.seconds.min(REMEMBERED_S_MAX));
        let mut verdicts = self.verdicts.lock().expect("no holder panics");
        if verdicts.len() >= REMEMBERED_MAX {
            verdicts.clear();
        }
        verdicts.insert(sha256(url), (is_threat, Instant::now() + Duration::from_secs(seconds)));
    }

    fn recent_outage(&self) -> Option<Failure> {
        let outage = self.outage.lock().expect("no holder panics").clone();
        outage
            .filter(|(_, since)| since.elapsed() < PAUSE_AFTER_FAILURE)
            .map(|(failure, _)| failure)
    }

    fn begin_outage(&self, failure: Failure) -> Failure {
        tracing::warn!("{failure}");
        *self.outage.lock().expect("no holder panics") = Some((failure.clone(), Instant::now()));
        failure
    }
}

/// The calls for one list of URLs.
struct Inquiry<'a> {
    client: &'a Client,
    service: &'a SafeBrowsing,
    agent: &'a ureq::Agent,
    calls_max: u32,
    /// One of its calls has been answered.
    key_works: bool,
    answers: Answers,
}

impl Inquiry<'_> {
    fn ask_all(&mut self, urls: &[&str]) -> Result<(), Failure> {
        let mut call = Vec::new();
        let mut call_bytes = 0;
        for (at, &url) in urls.iter().enumerate() {
            if !is_public(url) {
                continue;
            }
            if let Some(is_threat) = self.client.recall(url) {
                if is_threat {
                    self.answers.threats.insert(url.to_owned());
                }
                continue;
            }
            let bytes = as_sent(url).len();
            if call.len() == URLS_PER_CALL_MAX || call_bytes + bytes > URL_BYTES_PER_CALL_MAX {
                self.settle(&call)?;
                call.clear();
                call_bytes = 0;
            }
            if call.is_empty() {
                self.answers.settled = at;
            }
            call.push(url);
            call_bytes += bytes;
        }
        if !call.is_empty() {
            self.settle(&call)?;
        }
        self.answers.settled = urls.len();
        Ok(())
    }

    /// Gets a verdict on each of the URLs, which fit in one call.
    fn settle(&mut self, urls: &[&str]) -> Result<(), Failure> {
        let response = match self.search(urls) {
            Err(Failure::Refused(cause)) => return self.isolate_refused(urls, cause),
            other => other?,
        };
        // A threat can be any expression that a URL falls under, in the service's own spelling.
        // Asking again for each URL on its host leaves that matching to the service.
        let listed: Vec<_> = response.threats.iter().map(|threat| host(&threat.url)).collect();
        for &url in urls {
            if urls.len() > 1 && listed.iter().any(|listed| host(url).ends_with(listed)) {
                self.settle(&[url])?;
                continue;
            }
            let is_threat = urls.len() == 1 && !listed.is_empty();
            if is_threat {
                self.answers.threats.insert(url.to_owned());
            }
            self.client.remember(url, is_threat, &response);
        }
        Ok(())
    }

    /// One odd URL must not keep those in its call from being checked, so each half is asked about.
    fn isolate_refused(&mut self, urls: &[&str], cause: String) -> Result<(), Failure> {
        if urls.len() == 1 {
            let failure = Failure::Refused(cause);
            // The rest of the URL may be behind a password.
            tracing::warn!(host = carom_link::quoted(&host(urls[0])), "{failure}");
            self.answers.failure = Some(failure);
            return Ok(());
        }
        // A wrong key gets the same status, and halving would then double every call.
        if !self.key_works {
            self.search(&[PLAIN_URL]).map_err(|failure| match failure {
                Failure::Refused(cause) => self.client.begin_outage(Failure::Down(cause)),
                other => other,
            })?;
        }
        let (first, second) = urls.split_at(urls.len() / 2);
        self.settle(first)?;
        self.settle(second)
    }

    fn search(&mut self, urls: &[&str]) -> Result<Response, Failure> {
        if let Some(failure) = self.client.recent_outage() {
            return Err(failure);
        }
        if self.answers.calls == self.calls_max {
            return Err(Failure::BudgetSpent);
        }
        self.answers.calls += 1;
        let request = self
            .agent
            .get(format!("{}/v5/urls:search", self.service.url))
            .header("X-Goog-Api-Key", &self.service.key)
            .query_pairs(urls.iter().map(|&url| ("urls", as_sent(url))));
        let answer = request.config().timeout_global(Some(TIMEOUT)).build().call();
        let status = answer.as_ref().ok().map(|answer| answer.status().as_u16());
        let response = crate::outbound::body(answer)
            .and_then(|body| Response::decode(&body[..]).map_err(|cause| cause.to_string()));
        self.key_works |= response.is_ok();
        response.map_err(|cause| match status {
            // One caller's odd URL must not switch the check off for everyone.
            Some(400 | 414) => Failure::Refused(cause),
            Some(429) => self.client.begin_outage(Failure::OverQuota(cause)),
            _ => self.client.begin_outage(Failure::Down(cause)),
        })
    }
}

/// The host of a URL, which may lack its scheme.
fn host(text: &str) -> String {
    let url = Url::parse(text).ok().filter(Url::has_host);
    let url = url.or_else(|| Url::parse(&format!("http://{text}")).ok());
    url.map(|url| hosts::name(&url).to_owned()).unwrap_or_default()
}
