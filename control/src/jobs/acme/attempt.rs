//! One attempt at one domain's certificate, and what the store notes of it.

use super::{
    Acme,
    account::Registration,
    limits::Limits,
    order::{self, Issued},
    reach,
    retry::Failure,
    transport::Transport,
};
use crate::{
    Error,
    store::{Certificate, Store, Validity},
    threads::on_own_thread,
};
use std::{sync::Arc, time::Duration};
use tokio::sync::Semaphore;

/// Engines ask for the account's thumbprint every second.
const ENGINES_LEARN_WITHIN: Duration = Duration::from_secs(3);
/// It keeps within the authority's limit on requests.
const ORDERS_AT_ONCE_MAX: usize = 4;
const ERROR_CHARS_MAX: usize = 1000;

pub struct Issuer {
    pub store: Arc<Store>,
    pub acme: Acme,
    agent: ureq::Agent,
    public_port: Option<u16>,
    orders: Semaphore,
}

enum Outcome {
    /// The certificate in use needs no renewal yet.
    Current {
        renew_at_ms: u64,
    },
    Issued(Issued),
    /// The domain does not lead to an engine, for this reason.
    Unreached(String),
    /// The authority has not been asked.
    Postponed {
        why: Option<String>,
        until_ms: u64,
    },
    Failed {
        failure: Failure,
        retry_after: Option<Duration>,
    },
}

impl Issuer {
    pub fn new(
        store: Arc<Store>,
        agent: ureq::Agent,
        acme: Acme,
        public_port: Option<u16>,
    ) -> Self {
        Self { store, acme, agent, public_port, orders: Semaphore::new(ORDERS_AT_ONCE_MAX) }
    }

    /// Gives the domain back.
    pub async fn attempt(self: Arc<Self>, certificate: Certificate) -> String {
        let transport = Transport::new(self.agent.clone());
        let outcome = self.obtain(&certificate, &transport).await;
        let outcome = outcome.unwrap_or_else(|failure| Outcome::Failed {
            failure,
            retry_after: transport.retry_after(),
        });
        let Certificate { domain, .. } = certificate;
        let acme = self.acme.clone();
        let name = domain.clone();
        let noted = self.store.write(move |tx| {
            let is_wanted = acme.names(&name) || tx.has_domain(&name)?;
            tx.change_certificate(&name, |it| {
                if is_wanted { outcome.note(&acme, it) } else { it.give_up() }
            })
        });
        if let Err(error) = noted.await {
            tracing::warn!("the attempt at a certificate for {domain} cannot be saved: {error}");
        }
        domain
    }

    async fn obtain(
        &self,
        certificate: &Certificate,
        transport: &Transport,
    ) -> Result<Outcome, Failure> {
        let Self { store, acme, .. } = self;
        let Certificate { domain, state, .. } = certificate;
        let issued = state.issued.as_ref().filter(|issued| issued.directory == acme.directory);
        if let Some(issued) = issued.filter(|issued| crate::now_ms() < issued.renew_at_ms) {
            return Ok(Outcome::Current { renew_at_ms: issued.renew_at_ms });
        }
        if let Some((_, at_ms)) =
            state.retry_after.as_ref().filter(|(directory, _)| *directory == acme.directory)
            && let Some(wait) = until(*at_ms)
        {
            tracing::warn!("the authority wants no order for {domain} for {}", spell(wait));
            return Ok(Outcome::Postponed { why: None, until_ms: *at_ms });
        }
        let name = domain.clone();
        if !acme.names(domain) && !store.read(move |db| db.has_domain(&name)).await? {
            return Ok(Outcome::Postponed { why: None, until_ms: 0 });
        }
        let registration = Registration::get(store, acme, transport).await?;
        if acme.names(domain) || !acme.checks_reach {
            tokio::time::sleep(ENGINES_LEARN_WITHIN).await;
        } else if let Some(cause) = self.why_unreached(domain, &registration).await? {
            return Ok(Outcome::Unreached(cause));
        }
        let _order = self.orders.acquire().await;
        let account = registration.open(transport).await?;
        let limits = if acme.keeps_limits {
            Limits::of(&acme.directory, domain, issued.is_some())
        } else {
            Limits::default()
        };
        let reserved = limits.clone();
        if let (Some(reached), _) = store.write(move |tx| reserved.reserve(tx)).await? {
            let why = format!("it waits for the authority's limit of {}", reached.description);
            return Ok(Outcome::Postponed { why: Some(why), until_ms: reached.until_ms });
        }
        let ordered = order::place(&account, domain).await;
        let is_issued = ordered.is_ok();
        // A failure here must not lose the certificate. Tokens that are not returned only delay
        // later orders.
        let _ = store.write(move |tx| limits.settle(tx, is_issued)).await;
        ordered.map(Outcome::Issued)
    }

    /// `None` if the domain leads to an engine.
    async fn why_unreached(
        &self,
        domain: &str,
        registration: &Registration,
    ) -> Result<Option<String>, Error> {
        let agent = self.agent.clone();
        let domain = domain.to_owned();
        let port = self.public_port;
        let thumbprint = registration.thumbprint.clone();
        on_own_thread(move || reach::check(&agent, &domain, port, &thumbprint).err()).await
    }
}

impl Outcome {
    fn note(self, acme: &Acme, certificate: &mut Certificate) {
        let Certificate { domain, state, .. } = certificate;
        let now_ms = crate::now_ms();
        let waiting_since_ms = state.waiting_since_ms.take();
        let due_at_ms = match self {
            Self::Current { renew_at_ms } => renew_at_ms,
            Self::Issued(Issued { chain, key, valid_from_ms, expires_at_ms }) => {
                tracing::info!("obtained a certificate for {domain}");
                let renew_at_ms =
                    valid_from_ms + expires_at_ms.saturating_sub(valid_from_ms) * 2 / 3;
                *state = Default::default();
                state.issued = Some(Validity {
                    directory: acme.directory.clone(),
                    renew_at_ms,
                    expires_at_ms,
                });
                certificate.chain = Some(chain);
                certificate.key = Some(key);
                renew_at_ms
            }
            Self::Unreached(cause) => {
                let since_ms = waiting_since_ms.unwrap_or(now_ms);
                state.waiting_since_ms = Some(since_ms);
                state.error = Some(cause);
                let waited = Duration::from_millis(now_ms.saturating_sub(since_ms));
                now_ms + reach::wait(waited).as_millis() as u64
            }
            Self::Postponed { why, until_ms } => {
                state.waiting_since_ms = why.as_ref().map(|_| now_ms);
                state.error = why.or(state.error.take());
                until_ms
            }
            Self::Failed { failure, retry_after } => {
                let valid_for =
                    state.issued.as_ref().and_then(|issued| until(issued.expires_at_ms));
                let wait =
                    failure.wait(state.failures, valid_for).max(retry_after.unwrap_or_default());
                tracing::warn!(
                    "obtaining a certificate for {domain} has failed, and will be tried again in {}: {failure}",
                    spell(wait)
                );
                state.failures = state.failures.saturating_add(1);
                state.error = Some(format!("{:.ERROR_CHARS_MAX$}", failure.to_string()));
                state.retry_after = retry_after
                    .map(|wait| (acme.directory.clone(), now_ms + wait.as_millis() as u64));
                now_ms + wait.as_millis() as u64
            }
        };
        certificate.due_at_ms = Some(due_at_ms);
    }
}

/// `None` once it has passed.
fn until(at_ms: u64) -> Option<Duration> {
    at_ms.checked_sub(crate::now_ms()).map(Duration::from_millis)
}

fn spell(wait: Duration) -> String {
    format!("{:#}", jiff::SignedDuration::from_secs(wait.as_secs() as i64))
}
