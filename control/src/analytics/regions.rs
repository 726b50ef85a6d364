//! The controls of other regions, which count their own engines' clicks. Only sums pass between them.

use super::{LinkId, overview::Question, report::Asked};
use crate::{
    Error,
    access::short_digest,
    outbound,
    store::{REGIONS, Store},
    threads::on_own_thread,
};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    ops::Range,
    str::FromStr,
    sync::Mutex,
    time::{Duration, Instant},
};

pub const ROUTE: &str = "/api/v1/region";
/// Lists of links ask for their totals, and must not each wait for a region that is down.
const REMEMBER_FAILURE_FOR: Duration = Duration::from_secs(3);
const SUM_TIMEOUT: Duration = Duration::from_secs(30);
/// ClickHouse can take minutes to delete.
const ERASURE_TIMEOUT: Duration = Duration::from_secs(1800);

/// Written as `NAME=URL`.
#[derive(Clone)]
pub struct Region {
    pub name: String,
    /// Of its control.
    pub url: String,
}

impl FromStr for Region {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_web = |url: &str| crate::abuse::web_url(url).is_some();
        match text.split_once('=') {
            Some((name, url)) if !name.is_empty() && is_web(url) => {
                Ok(Self { name: name.into(), url: url.trim_end_matches('/').into() })
            }
            _ => {
                Err("expected a name and its control's URL, such as eu=https://eu.example.org:8443")
            }
        }
    }
}

/// What one region can ask of another. None of these gives a raw click.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Query {
    Totals { links: Vec<LinkId>, first_day: u64 },
    LastDays { links: Vec<LinkId> },
    Counts { links: Vec<LinkId>, minutes: Range<u64> },
    Report { link: LinkId, asked: Asked, now_ms: u64 },
    Overview { links: Vec<LinkId>, question: Box<Question>, now_ms: u64 },
    MostClicked { first_day: u64, ranks: Range<usize> },
    TopMisses { limit: u32 },
    Erase { links: Vec<i64> },
    KeepClickedIds,
}

#[derive(Serialize, Deserialize)]
pub struct Call<Q> {
    /// Whom the caller takes it for, and all the regions that it knows. A mistake in either would
    /// count a region twice or not at all.
    pub region: String,
    pub regions: Vec<String>,
    pub query: Q,
}

struct Peer {
    region: Region,
    last_failure: Mutex<Option<(Instant, String)>>,
}

pub struct Regions {
    /// `None` without regions, and then there are no others.
    own: Option<String>,
    others: Vec<Peer>,
    agent: ureq::Agent,
}

/// What a region presents to another. All who share the store can work it out, and nobody else.
pub async fn token(store: &Store) -> Result<String, Error> {
    Ok(short_digest(&format!("{:?} joins regions", store.read(|db| db.code_key()).await?)))
}

impl Regions {
    pub fn new(own: Option<String>, all: &[Region], agent: &ureq::Agent) -> Self {
        let others = all.iter().filter(|region| Some(&region.name) != own.as_ref());
        let peer =
            |region: &Region| Peer { region: region.clone(), last_failure: Mutex::default() };
        Self { others: others.map(peer).collect(), own, agent: agent.clone() }
    }

    /// Notes the regions in the store, or fails if it has some and this control has none. Its sums
    /// and its erasures would leave the others out.
    pub async fn join(&self, store: &Store) -> Result<(), Error> {
        let noted: Vec<String> = store.read(|db| db.setting(REGIONS)).await?.unwrap_or_default();
        let names = self.names();
        if names.is_empty() && noted.len() > 1 && store.is_shared() {
            return Err(Error::Refused(format!(
                "this store's clicks are kept in the regions {}, and this control has no --regions\n  \
                 help: give it --region and --regions; to give up the other regions, list only its own",
                noted.join(", ")
            )));
        }
        if !names.is_empty() && names != noted {
            store.write(move |tx| tx.save_setting(REGIONS, &names)).await?;
        }
        Ok(())
    }

    pub fn own(&self) -> Option<&str> {
        self.own.as_deref()
    }

    pub fn has_others(&self) -> bool {
        !self.others.is_empty()
    }

    /// In the order of the alphabet.
    pub fn names(&self) -> Vec<String> {
        let others = self.others.iter().map(|peer| peer.region.name.clone());
        let mut names: Vec<_> = others.chain(self.own.clone()).collect();
        names.sort();
        names
    }

    /// The name under which the controls of this region take turns at a job.
    pub fn job(&self, name: &str) -> String {
        self.own.as_ref().map_or_else(|| name.into(), |own| format!("{name} in {own}"))
    }

    /// Fails for an engine that has not named this region.
    pub fn admit_engine(&self, named: Option<&str>) -> Result<(), Error> {
        if named == self.own() {
            return Ok(());
        }
        let [theirs, ours] = [named, self.own()].map(|region| {
            region.map_or("no --region".into(), |name| format!("--region {name:.50}"))
        });
        Err(Error::Conflict(format!("the engine has {theirs}, and this control has {ours}")))
    }

    /// Each other region's answer. A sum that lacked one would pass for the whole, so all have to answer.
    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        store: &Store,
        query: impl FnOnce() -> Query,
    ) -> Result<Vec<T>, Error> {
        if !self.has_others() {
            return Ok(Vec::new());
        }
        let query = query();
        let token = token(store).await?;
        let outcomes =
            join_all(self.others.iter().map(|peer| self.call(peer, &token, &query))).await;
        let mut answers = Vec::new();
        let mut failures = Vec::new();
        for (peer, outcome) in self.others.iter().zip(outcomes) {
            let read = |body: Vec<u8>| serde_json::from_slice(&body).map_err(|it| it.to_string());
            match outcome.and_then(read) {
                Ok(answer) => answers.push(answer),
                Err(cause) => failures
                    .push(format!("the region {} has not answered ({cause})", peer.region.name)),
            }
        }
        if failures.is_empty() { Ok(answers) } else { Err(Error::Unavailable(failures.join("; "))) }
    }

    async fn call(&self, peer: &Peer, token: &str, query: &Query) -> Result<Vec<u8>, String> {
        let is_write = matches!(query, Query::Erase { .. } | Query::KeepClickedIds);
        if let Some((at, cause)) = &*peer.last_failure.lock().expect("no holder panics")
            && at.elapsed() < REMEMBER_FAILURE_FOR
            && !is_write
        {
            return Err(cause.clone());
        }
        let call = Call { region: peer.region.name.clone(), regions: self.names(), query };
        let body = serde_json::to_vec(&call).expect("plain fields, written to memory");
        let request = (self.agent.post(format!("{}{ROUTE}", peer.region.url)))
            .header("Authorization", format!("Bearer {token}"))
            .config()
            .timeout_global(Some(if is_write { ERASURE_TIMEOUT } else { SUM_TIMEOUT }))
            .build();
        let sent = on_own_thread(move || {
            let answer = request.send(body);
            (answer.is_err(), outbound::body(answer))
        });
        let (is_out_of_reach, outcome) = sent.await.map_err(|error| error.to_string())?;
        // A refusal may be of one caller's question, and must not fail the others'.
        let failure = outcome.as_ref().err().filter(|_| is_out_of_reach);
        *peer.last_failure.lock().expect("no holder panics") =
            failure.map(|cause| (Instant::now(), cause.clone()));
        outcome
    }
}
