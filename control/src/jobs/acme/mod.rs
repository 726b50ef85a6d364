//! Obtaining and renewing certificates by ACME. Engines answer its HTTP-01 challenge.
//!
//! The store says when each domain is due. A control that takes one moves that time on, so the
//! others leave it alone, and take it up if this control goes away.

mod account;
mod attempt;
mod limits;
mod order;
mod reach;
mod retry;
mod transport;

pub use account::thumbprint;

use crate::{
    Error,
    outbound::Backoff,
    store::{Certificate, Store},
};
use attempt::Issuer;
use std::{collections::HashSet, sync::Arc, time::Duration};
use tokio::task::JoinSet;

pub const LETS_ENCRYPT: &str = "https://acme-v02.api.letsencrypt.org/directory";
const POLL_EVERY: Duration = Duration::from_millis(500);
/// Most of them only look whether a name leads to an engine yet.
const ATTEMPTS_AT_ONCE_MAX: usize = 32;
/// A control that takes a domain has it for this long, which is longer than an order takes.
const LEASE_MS: u64 = 300_000;

#[derive(Clone)]
pub struct Acme {
    /// Those that the operator has named.
    pub domains: Vec<String>,
    /// Every domain in the store gets a certificate too.
    pub for_all_domains: bool,
    pub directory: String,
    pub email: Option<String>,
    /// Whether a domain of the store has to lead to an engine before the authority is asked.
    pub checks_reach: bool,
    /// Whether to keep within Let's Encrypt's limits.
    pub keeps_limits: bool,
}

impl Acme {
    pub fn names(&self, domain: &str) -> bool {
        self.domains.iter().any(|named| named == domain)
    }

    /// For a domain of the store.
    pub fn covers(&self, domain: &str) -> bool {
        !domain.is_empty() && (self.for_all_domains || self.names(domain))
    }
}

/// `public_port` is that of short URLs, if it is not the usual one.
pub async fn run(store: Arc<Store>, agent: ureq::Agent, acme: Acme, public_port: Option<u16>) {
    let issuer = Arc::new(Issuer::new(store, agent, acme, public_port));
    let mut backoff = Backoff::new(POLL_EVERY, Duration::from_secs(30));
    while let failed @ Err(_) = begin(&issuer).await {
        tokio::time::sleep(backoff.after("looking for due certificates", &failed)).await;
    }
    let mut running = HashSet::new();
    let mut attempts = JoinSet::new();
    loop {
        while let Some(Ok(domain)) = attempts.try_join_next() {
            running.remove(&domain);
        }
        let due = take_due(&issuer, &running).await;
        let pause = POLL_EVERY + backoff.after("looking for due certificates", &due);
        for certificate in due.unwrap_or_default() {
            running.insert(certificate.domain.clone());
            attempts.spawn(issuer.clone().attempt(certificate));
        }
        tokio::time::sleep(pause).await;
    }
}

/// A start is how an operator asks for an attempt at once, for the domains that a flag names.
async fn begin(issuer: &Issuer) -> Result<(), Error> {
    let acme = issuer.acme.clone();
    let begun = issuer.store.write(move |tx| {
        tx.choose_authority(&acme.directory)?;
        acme.domains.iter().try_for_each(|domain| {
            tx.change_certificate(domain, |certificate| {
                certificate.due_at_ms = Some(0);
                certificate.state.failures = 0;
            })
        })
    });
    begun.await.map(drop)
}

async fn take_due(issuer: &Issuer, running: &HashSet<String>) -> Result<Vec<Certificate>, Error> {
    let acme = issuer.acme.clone();
    let found = issuer.store.read(move |db| {
        let mut all = acme
            .domains
            .iter()
            .map(|domain| db.certificate(domain))
            .collect::<Result<Vec<_>, _>>()?;
        if acme.for_all_domains {
            let others = db.due_certificates(crate::now_ms(), 2 * ATTEMPTS_AT_ONCE_MAX)?;
            all.extend(others.into_iter().filter(|other| !acme.names(&other.domain)));
        }
        Ok(all)
    });
    let is_due = |certificate: &Certificate| {
        certificate.due_at_ms.is_some_and(|at_ms| at_ms <= crate::now_ms())
    };
    let due = found.await?.into_iter().filter(|it| is_due(it) && !running.contains(&it.domain));
    let domains: Vec<_> =
        due.map(|it| it.domain).take(ATTEMPTS_AT_ONCE_MAX - running.len()).collect();
    if domains.is_empty() {
        return Ok(Vec::new());
    }
    let taken = issuer.store.write(move |tx| {
        let mut taken = Vec::new();
        for domain in domains {
            let certificate = tx.certificate(&domain)?;
            if is_due(&certificate) {
                tx.change_certificate(&domain, |it| it.due_at_ms = Some(tx.now_ms + LEASE_MS))?;
                taken.push(certificate);
            }
        }
        Ok(taken)
    });
    Ok(taken.await?.0)
}
