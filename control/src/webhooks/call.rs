//! One request to a webhook, signed as Standard Webhooks specifies.

use super::addresses::{PRIVATE, PublicOnly};
use crate::{Error, abuse::web_url, outbound, store::WebhookSettings, threads::on_own_thread};
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use ipnet::IpNet;
use sha2::Sha256;
use std::time::{Duration, SystemTime};
use ureq::{Agent, tls::TlsConfig, unversioned::transport::DefaultConnector};

const SECRET_PREFIX: &str = "whsec_";
const TIMEOUT: Duration = Duration::from_secs(15);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(2);
const URL_BYTES_MAX: usize = 2000;
/// So much of an answer is read, so that its connection can be used again.
const ANSWER_BYTES_MAX: u64 = 64 << 10;
const ERROR_CHARS_MAX: usize = 300;

pub fn new_secret() -> String {
    format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(crate::random::<32>()))
}

fn signature(secret: &str, id: &str, timestamp: u64, body: &[u8]) -> String {
    let key = BASE64_STANDARD.decode(secret.trim_start_matches(SECRET_PREFIX)).unwrap_or_default();
    let mac = Hmac::<Sha256>::new_from_slice(&key).expect("HMAC takes a key of any length");
    let mac = mac.chain_update(format!("{id}.{timestamp}.")).chain_update(body);
    format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
}

#[derive(Default)]
pub struct Outcome {
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
    /// `None` after a success.
    pub error: Option<String>,
}

#[derive(Clone)]
pub struct Courier {
    for_admins: Agent,
    for_owners: Agent,
    guard: PublicOnly,
}

impl Courier {
    pub fn new(tls: &TlsConfig, allowed: Vec<IpNet>) -> Self {
        let config = || {
            Agent::config_builder()
                .tls_config(tls.clone())
                .http_status_as_error(false)
                .max_redirects(0)
                .user_agent(concat!("carom/", env!("CARGO_PKG_VERSION")))
                .timeout_connect(Some(CONNECT_TIMEOUT))
                .timeout_global(Some(TIMEOUT))
        };
        let guard = PublicOnly { allowed };
        // A proxy would resolve the name itself, past the guard.
        let direct = config().proxy(None).build();
        Self {
            for_admins: config().build().new_agent(),
            for_owners: Agent::with_parts(direct, DefaultConnector::default(), guard.clone()),
            guard,
        }
    }

    /// Gives the URL as it will be called. A name that does not resolve yet is accepted, since every
    /// call is checked again.
    pub async fn check_url(&self, given: &str, is_admins: bool) -> Result<String, Error> {
        let url = web_url(given).filter(|url| {
            url.as_str().len() <= URL_BYTES_MAX && url.as_str().parse::<ureq::http::Uri>().is_ok()
        });
        let url = url.ok_or_else(|| {
            Error::Refused(format!("url is no http or https URL of up to {URL_BYTES_MAX} bytes"))
        })?;
        if is_admins {
            return Ok(url.into());
        }
        let asked = url.clone();
        let look_up = on_own_thread(move || asked.socket_addrs(|| None).unwrap_or_default());
        let addresses =
            tokio::time::timeout(LOOK_UP_TIMEOUT, look_up).await.unwrap_or(Ok(Vec::new()))?;
        if !addresses.iter().all(|address| self.guard.admits(address)) {
            return Err(Error::Refused(format!(
                "url: {PRIVATE}, which only an admin's webhook may call, unless control's --webhook-allow names it"
            )));
        }
        Ok(url.into())
    }

    /// Blocks.
    pub fn post(&self, webhook: &WebhookSettings, id: &str, body: &[u8]) -> Outcome {
        let agent = if webhook.is_for_all_owners { &self.for_admins } else { &self.for_owners };
        let timestamp = crate::now_ms() / 1000;
        let request = agent
            .post(&webhook.url)
            .content_type("application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", signature(&webhook.secret, id, timestamp, body));
        let mut answer = match request.send(body) {
            Ok(answer) => answer,
            Err(cause) => {
                let error = format!("{:.ERROR_CHARS_MAX$}", cause.to_string());
                return Outcome { error: Some(error), ..Outcome::default() };
            }
        };
        let _ = answer.body_mut().with_config().limit(ANSWER_BYTES_MAX).read_to_vec();
        let status = answer.status();
        let error = match status {
            _ if status.is_success() => None,
            _ if status.is_redirection() => {
                Some(format!("it answers {status}, and redirects are not followed"))
            }
            _ => Some(format!("it answers {status}")),
        };
        let retry_after = outbound::retry_after(answer.headers(), SystemTime::now());
        Outcome { status: Some(status.as_u16()), retry_after, error }
    }
}
