//! `/api/v1/certificates`, which engines poll.

use super::{App, Shared, extract::Query, feed};
use crate::{Error, jobs::acme, store};
use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Known {
    /// The tag that the caller has.
    unless: Option<String>,
    /// Give only what has changed since that tag, a page at a time. Otherwise the answer has all
    /// certificates.
    changes: Option<bool>,
}

/// Among changes, one that has no chain and is not owned says that its domain is gone.
#[derive(Serialize, ToSchema)]
pub struct Certificate {
    /// The host that it is for.
    domain: String,
    /// The domain has an owner, so it is shown no other certificate, and no other host this one.
    owned: bool,
    /// In PEM.
    chain: Option<String>,
    /// Its private key, in PEM.
    key: Option<String>,
    /// That of the authority.
    directory: Option<String>,
    /// When it is renewed, in milliseconds since 1970.
    renew_at_ms: Option<u64>,
    /// When it expires, in the same unit.
    expires_at_ms: Option<u64>,
}

impl From<store::Certificate> for Certificate {
    fn from(stored: store::Certificate) -> Self {
        let issued = stored.state.issued;
        Self {
            domain: stored.domain,
            owned: stored.is_owned,
            chain: stored.chain,
            key: stored.key,
            renew_at_ms: issued.as_ref().map(|issued| issued.renew_at_ms),
            expires_at_ms: issued.as_ref().map(|issued| issued.expires_at_ms),
            directory: issued.map(|issued| issued.directory),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Certificates {
    /// The tag that these changes follow. If it is null, the list starts anew.
    after: Option<String>,
    /// To send as `unless` next time.
    tag: String,
    /// Further changes are ready.
    more: bool,
    /// Of the ACME account, with which an engine answers challenges.
    thumbprint: Option<String>,
    /// All of them, or the changes in their order.
    certificates: Vec<Certificate>,
}

/// A state of the store's certificates.
struct Version {
    /// A restore changes it.
    epoch: u32,
    revision: u64,
    thumbprint: Option<String>,
}

impl Version {
    fn tag(&self, revision: u64) -> String {
        format!("{}-{revision}-{}", self.epoch, self.thumbprint.as_deref().unwrap_or_default())
    }

    /// `None` unless this state can have followed that of `tag`.
    fn revision_in(&self, tag: &str) -> Option<u64> {
        let (revision, _) = tag.strip_prefix(&format!("{}-", self.epoch))?.split_once('-')?;
        revision.parse().ok().filter(|&revision| revision <= self.revision)
    }
}

/// Get the certificates that ACME has issued, with their keys
#[utoipa::path(get, path = "/certificates", operation_id = "read_certificates", tag = "engines", security(("key" = ["engine"])), params(Known),
    responses((status = 200, description = "All of them, or their changes", body = Certificates), (status = 204, description = "They still have that tag")))]
pub async fn read(
    State(app): Shared,
    headers: HeaderMap,
    Query(known): Query<Known>,
) -> Result<Response, Error> {
    let version = app.store.read(|db| {
        Ok(Version {
            epoch: db.head()?.epoch,
            revision: db.last_certificate_revision()?,
            thumbprint: acme::thumbprint(db)?,
        })
    });
    let version = version.await?;
    let wants_changes = known.changes == Some(true);
    // The whole list says nothing of owned domains that have no certificate, so no changes follow it.
    let tag =
        format!("{}{}", if wants_changes { "" } else { "all-" }, version.tag(version.revision));
    if known.unless.as_ref() == Some(&tag) {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    feed::check_store(&app, &headers).await?;
    let answer = if wants_changes {
        changes(&app, version, known.unless).await?
    } else {
        whole(&app, version, tag).await?
    };
    Ok(Json(answer).into_response())
}

async fn changes(
    app: &App,
    version: Version,
    known: Option<String>,
) -> Result<Certificates, Error> {
    let known_revision = known.as_ref().and_then(|tag| version.revision_in(tag));
    let start = known_revision.unwrap_or(0);
    let (page, more) = app.store.read(move |db| db.certificates_after(start)).await?;
    Ok(Certificates {
        after: known.filter(|_| known_revision.is_some()),
        tag: version.tag(page.last().map_or(start, |last| last.revision)),
        more,
        thumbprint: version.thumbprint,
        certificates: page.into_iter().map(Into::into).collect(),
    })
}

/// An engine of the first release shows the first one to a host that has none of its own.
async fn whole(app: &App, version: Version, tag: String) -> Result<Certificates, Error> {
    let mut all = std::collections::BTreeMap::new();
    let mut next = Some(0);
    while let Some(after) = next {
        let (page, more) = app.store.read(move |db| db.certificates_after(after)).await?;
        next = page.last().filter(|_| more).map(|last| last.revision);
        all.extend(page.into_iter().map(|it| (it.domain.clone(), Certificate::from(it))));
    }
    let mut certificates: Vec<_> = all.into_values().filter(|it| it.chain.is_some()).collect();
    certificates.sort_by_key(|certificate| certificate.owned);
    Ok(Certificates { after: None, tag, more: false, thumbprint: version.thumbprint, certificates })
}
