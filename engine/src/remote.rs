//! Control, as an engine calls it.

use crate::error::Error;
use carom_table::{
    clicks::REGION_HEADER,
    feed::{Answer, Lineage, Poll},
    tickets::Keyring,
};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde_json::json;
use std::{
    io::Read,
    sync::{Arc, Mutex},
    time::Duration,
};
use ureq::{Agent, Body, http::Response};

const CALL_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// For building a snapshot, and again for sending it.
const SNAPSHOT_TIMEOUT: Duration = Duration::from_secs(3600);
/// Visitors wait for this call.
const SPEND_TIMEOUT: Duration = Duration::from_secs(4);
const STREAM_BYTES_MAX: u64 = 1 << 30;
/// Of the body of an error, which goes into a message.
const ERROR_BYTES_MAX: u64 = 1000;

#[derive(Clone)]
pub struct Control {
    /// Tried one after another.
    pub urls: Vec<String>,
    /// Gives the key for a URL. Asked at every reconnection, since a key can be replaced.
    pub key: Arc<dyn Fn(&str) -> String + Send + Sync>,
    pub tls: ureq::tls::TlsConfig,
    pub seed: Option<Seed>,
    /// The name of a store to follow even if the engine's links came from another.
    pub accepted_store: Option<String>,
    /// Clicks go only to a control of this region. It is empty without regions.
    pub region: String,
}

/// Opens a recent snapshot for an engine that has none, which spares control making one.
pub type Seed = Arc<dyn Fn() -> std::io::Result<Box<dyn Read>> + Send + Sync>;

pub enum SpendError {
    /// The call has not arrived, or has been refused.
    NotSpent(Error),
    MaybeSpent(Error),
}

#[derive(Clone)]
pub struct Remote {
    control: Control,
    /// The place in `control.urls` of the one that is called.
    at: usize,
    authorization: String,
    /// Tells this engine from the others.
    name: String,
    /// The name of the store that the links came from, or nothing. All clones share it.
    store: Arc<Mutex<String>>,
    agent: Agent,
}

impl Remote {
    pub fn new(control: Control, name: String) -> Self {
        let config =
            Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
        let agent = config
            .tls_config(control.tls.clone())
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .build()
            .new_agent();
        // Failing over from the last URL leads to the first, and asks for its key.
        let mut remote = Self {
            at: control.urls.len() - 1,
            control,
            authorization: String::new(),
            name,
            store: Arc::default(),
            agent,
        };
        remote.fail_over();
        remote
    }

    pub fn control(&self) -> &Control {
        &self.control
    }

    /// A control with another store then refuses this engine's clicks, which are not its links'.
    pub fn set_position(&self, position: &str) {
        let lineage = Lineage::of(position);
        let name = if lineage.is_named() { lineage.store() } else { "" };
        name.clone_into(&mut self.store.lock().expect("no holder panics"));
    }

    /// For the calls of an engine that follows this one, and has its links from `store`.
    pub fn on_behalf_of(self, store: &str) -> Self {
        Self { store: Arc::new(Mutex::new(store.into())), ..self }
    }

    fn store(&self) -> String {
        self.store.lock().expect("no holder panics").clone()
    }

    pub fn count(&self) -> usize {
        self.control.urls.len()
    }

    fn endpoint(&self, route: &str) -> String {
        format!("{}/api/v1/{route}", self.url())
    }

    fn url(&self) -> &str {
        self.control.urls[self.at].trim_end_matches('/')
    }

    pub fn fail_over(&mut self) {
        self.at = (self.at + 1) % self.count();
        self.authorization = format!("Bearer {}", (self.control.key)(self.url()));
    }

    /// `requests` counts the answers so far, from which control shows the engine's rate.
    pub fn poll(&self, poll: &Poll, requests: u64) -> Result<Answer, Error> {
        let request = self
            .agent
            .get(self.endpoint("feed"))
            .header("Authorization", &self.authorization)
            .query("after", &poll.after)
            // No write waits for an engine that gives no name.
            .query("engine", if poll.acknowledges { &self.name } else { "" })
            .query("version", env!("CARGO_PKG_VERSION"))
            .query("requests", requests.to_string())
            .query("wait_ms", poll.wait_ms.to_string())
            .query("rewrites", poll.rewrites.to_string())
            .query("busy", poll.busy.to_string())
            .query("extensions", poll.extensions.to_string());
        let timed = request
            .config()
            .timeout_recv_response(Some(Duration::from_millis(poll.wait_ms) + CONNECT_TIMEOUT))
            .timeout_recv_body(Some(CALL_TIMEOUT));
        let answer = timed.build().call().map_err(|cause| self.unreachable(&cause))?;
        let field = |name| Some(answer.headers().get(name)?.to_str().ok()?.to_owned());
        match (answer.status().as_u16(), field(Answer::STORE)) {
            (410, _) => Ok(Answer::Gone { resume: field(Answer::RESUME) }),
            (409, Some(store)) => Ok(Answer::Foreign { store }),
            _ => {
                let more = field(Answer::MORE).is_some();
                let stream = self.read_body(self.accepted(Ok(answer))?)?;
                Ok(Answer::Changes { stream, more })
            }
        }
    }

    pub fn snapshot(&self) -> Result<impl Read + use<>, Error> {
        let request =
            self.agent.get(self.endpoint("snapshot")).header("Authorization", &self.authorization);
        let timed = request
            .config()
            .timeout_recv_response(Some(SNAPSHOT_TIMEOUT))
            .timeout_recv_body(Some(SNAPSHOT_TIMEOUT));
        Ok(self.accepted(timed.build().call())?.into_body().into_reader())
    }

    pub fn salts(&self) -> Result<Vec<u8>, Error> {
        self.get("salts")
    }

    /// The keys of every control that answers, in the order of their URLs.
    pub fn ticket_keys(&self) -> Vec<Keyring> {
        let mut remote = Self { at: self.count() - 1, ..self.clone() };
        let ask_next = |_| {
            remote.fail_over();
            Keyring::decode(&remote.get("ticket-keys").ok()?)
        };
        (0..self.count()).filter_map(ask_next).collect()
    }

    /// Empty if they still have this tag.
    pub fn certificates(&self, tag: &str) -> Result<Vec<u8>, Error> {
        self.get(&format!("certificates?unless={tag}&changes=true"))
    }

    pub fn get(&self, route: &str) -> Result<Vec<u8>, Error> {
        let request = self
            .agent
            .get(self.endpoint(route))
            .header(REGION_HEADER, &self.control.region)
            .header(Answer::STORE, self.store())
            .header("Authorization", &self.authorization);
        let timed = request
            .config()
            .timeout_recv_response(Some(CONNECT_TIMEOUT * 2))
            .timeout_global(Some(CALL_TIMEOUT));
        self.read_body(self.accepted(timed.build().call())?)
    }

    pub fn send_clicks(&self, frames: &[u8]) -> Result<(), Error> {
        // Another region's control refuses to give salts, and so is never sent the clicks.
        if !self.control.region.is_empty() {
            self.salts()?;
        }
        let request = self
            .agent
            .post(self.endpoint("clicks"))
            .header(REGION_HEADER, &self.control.region)
            .header(Answer::STORE, self.store())
            .header("Authorization", &self.authorization);
        self.accepted(request.config().timeout_global(Some(CALL_TIMEOUT * 2)).build().send(frames))
            .map(drop)
    }

    /// Asks for so many clicks of each link, by its key, and gives how many each has been granted.
    pub fn spend(&self, wanted: &[(&[u8], usize)]) -> Result<Vec<usize>, SpendError> {
        #[derive(serde::Deserialize)]
        struct Spent {
            granted: Vec<usize>,
        }
        let entry = |&(key, clicks): &(&[u8], usize)| {
            let key = percent_encode(key, NON_ALPHANUMERIC).to_string();
            json!({"key": key, "clicks": clicks})
        };
        let request = json!({"links": wanted.iter().map(entry).collect::<Vec<_>>()});
        let answer = self.send_spending(request.to_string().as_bytes())?;
        let spent = serde_json::from_slice::<Spent>(&answer).ok();
        let granted = spent.map(|it| it.granted).filter(|granted| granted.len() == wanted.len());
        granted.ok_or_else(|| {
            SpendError::MaybeSpent(Error::Control(format!(
                "control at {} has answered a request for clicks with something else",
                self.url()
            )))
        })
    }

    /// The request and the answer are JSON.
    pub fn send_spending(&self, body: &[u8]) -> Result<Vec<u8>, SpendError> {
        let request = self
            .agent
            .post(self.endpoint("spend"))
            .header(Answer::STORE, self.store())
            .header("Authorization", &self.authorization)
            .content_type("application/json");
        let answer = request.config().timeout_global(Some(SPEND_TIMEOUT)).build().send(body);
        let is_unspent = match &answer {
            Ok(answer) => answer.status().is_client_error(),
            Err(ureq::Error::Io(cause)) => cause.kind() == std::io::ErrorKind::ConnectionRefused,
            Err(cause) => matches!(
                cause,
                ureq::Error::HostNotFound
                    | ureq::Error::ConnectionFailed
                    | ureq::Error::Timeout(ureq::Timeout::Connect)
            ),
        };
        let read = self.accepted(answer).and_then(|mut answer| {
            answer.body_mut().read_to_vec().map_err(|cause| self.unreachable(&cause))
        });
        read.map_err(if is_unspent { SpendError::NotSpent } else { SpendError::MaybeSpent })
    }

    fn accepted(
        &self,
        answer: Result<Response<Body>, ureq::Error>,
    ) -> Result<Response<Body>, Error> {
        let mut answer = answer.map_err(|cause| self.unreachable(&cause))?;
        let why = match answer.status().as_u16() {
            200..300 => return Ok(answer),
            401 | 403 => "set CAROM_API_KEY to a key with the engine or admin role".into(),
            _ => answer
                .body_mut()
                .with_config()
                .limit(ERROR_BYTES_MAX)
                .read_to_string()
                .unwrap_or_default(),
        };
        Err(Error::Control(format!("control at {} answers {}: {why}", self.url(), answer.status())))
    }

    fn read_body(&self, mut answer: Response<Body>) -> Result<Vec<u8>, Error> {
        let body = answer.body_mut().with_config().limit(STREAM_BYTES_MAX);
        body.read_to_vec().map_err(|cause| self.unreachable(&cause))
    }

    fn unreachable(&self, cause: &ureq::Error) -> Error {
        Error::Control(format!("cannot reach control at {}: {cause}", self.url()))
    }
}
