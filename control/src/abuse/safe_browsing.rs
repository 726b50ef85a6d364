//! Google's Safe Browsing, version 5: the method `urls.search`, which answers in protobuf.

use super::hosts;
use prost::Message;
use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, Instant},
};
use url::Url;

const URLS_PER_CALL_MAX: usize = 50;
/// They travel in the request's target, which servers bound, and encoding can triple them.
const URL_BYTES_PER_CALL_MAX: usize = 2600;
const REMEMBERED_MAX: usize = 100_000;
const TIMEOUT: Duration = Duration::from_secs(2);
/// After a failure, creates do not each wait for the timeout.
const REST: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct SafeBrowsing {
    pub url: String,
    pub key: String,
    /// While it is down, refuse destinations. Otherwise they are left to the next re-scan.
    pub required: bool,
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

/// Padding must not make a URL too long to ask about. Threats are listed by prefix, mostly.
fn as_sent(url: &str) -> &str {
    let url = url.split('#').next().unwrap_or(url);
    &url[..url.floor_char_boundary(URL_BYTES_PER_CALL_MAX)]
}

#[derive(Default)]
pub struct Client {
    /// Whether each URL is a threat, and until when that holds. The protocol demands this cache.
    verdicts: Mutex<HashMap<String, (bool, Instant)>>,
    failure: Mutex<Option<(String, Instant)>>,
}

impl Client {
    /// Those of `urls` that are known to be threats, and whether all could be asked about.
    pub fn threats<'a>(
        &self,
        service: &SafeBrowsing,
        agent: &ureq::Agent,
        urls: &[&'a str],
    ) -> (Vec<&'a str>, Result<(), String>) {
        let (mut threats, mut calls, mut bytes) = (Vec::new(), Vec::<Vec<&str>>::new(), 0);
        for &url in urls {
            if let Some((is_threat, _)) = self
                .verdicts
                .lock()
                .expect("no holder panics")
                .get(url)
                .filter(|(_, until)| Instant::now() < *until)
            {
                threats.extend(is_threat.then_some(url));
                continue;
            }
            bytes += as_sent(url).len();
            match calls
                .last_mut()
                .filter(|call| call.len() < URLS_PER_CALL_MAX && bytes <= URL_BYTES_PER_CALL_MAX)
            {
                Some(call) => call.push(url),
                None => bytes = as_sent(calls.push_mut(vec![url])[0]).len(),
            }
        }
        let outcome = calls
            .iter()
            .try_for_each(|call| self.ask(service, agent, call).map(|found| threats.extend(found)));
        (threats, outcome)
    }

    fn ask<'a>(
        &self,
        service: &SafeBrowsing,
        agent: &ureq::Agent,
        urls: &[&'a str],
    ) -> Result<Vec<&'a str>, String> {
        let response = self.search(service, agent, urls)?;
        let mut threats = Vec::new();
        match urls {
            _ if response.threats.is_empty() => {}
            [only] => threats.push(*only),
            // A threat can be any expression that a URL falls under, in the service's own
            // spelling. Asking again for each URL on its host leaves that matching to the service.
            _ => {
                let host = |text: &str| {
                    Url::parse(text)
                        .ok()
                        .filter(Url::has_host)
                        .or_else(|| Url::parse(&format!("http://{text}")).ok())
                        .map(|url| hosts::name(&url).to_owned())
                        .unwrap_or_default()
                };
                let listed: Vec<_> =
                    response.threats.iter().map(|threat| host(&threat.url)).collect();
                for &url in urls
                    .iter()
                    .filter(|url| listed.iter().any(|listed| host(url).ends_with(listed)))
                {
                    threats.extend(self.ask(service, agent, &[url])?);
                }
            }
        }
        let until = Instant::now()
            + Duration::from_secs(
                response.cache_duration.map_or(0, |kept| kept.seconds.min(86_400)),
            );
        let mut verdicts = self.verdicts.lock().expect("no holder panics");
        if verdicts.len() >= REMEMBERED_MAX {
            verdicts.clear();
        }
        verdicts.extend(urls.iter().map(|url| (url.to_string(), (threats.contains(url), until))));
        Ok(threats)
    }

    fn search(
        &self,
        service: &SafeBrowsing,
        agent: &ureq::Agent,
        urls: &[&str],
    ) -> Result<Response, String> {
        if let Some((cause, _)) = self
            .failure
            .lock()
            .expect("no holder panics")
            .clone()
            .filter(|(_, at)| at.elapsed() < REST)
        {
            return Err(cause);
        }
        let request = agent
            .get(format!("{}/v5/urls:search", service.url))
            .header("X-Goog-Api-Key", &service.key)
            .query_pairs(urls.iter().map(|&url| ("urls", as_sent(url))));
        let answer = request.config().timeout_global(Some(TIMEOUT)).build().call();
        // One caller's odd URL must not switch the check off for everyone.
        let is_down = !answer.as_ref().is_ok_and(|answer| answer.status() == 400);
        let body = crate::outbound::body(answer);
        body.and_then(|body| Response::decode(&body[..]).map_err(|cause| cause.to_string()))
            .map_err(|cause| {
                let cause = format!("Safe Browsing cannot be asked: {cause}");
                tracing::warn!("{cause}");
                *self.failure.lock().expect("no holder panics") =
                    is_down.then(|| (cause.clone(), Instant::now()));
                cause
            })
    }
}
