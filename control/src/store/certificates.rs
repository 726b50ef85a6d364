//! Each domain's certificate, and how obtaining it stands.

use super::{
    Db,
    value::{Row, json, params},
};
use crate::Error;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The setting that has the ACME account. Until store 5 it had the certificates too.
pub const ACME: &str = "acme";
/// The setting that names the authority for which the stored due times hold.
const AUTHORITY: &str = "authority of the due times";
/// About 2 MiB.
const CERTIFICATES_PER_READ: usize = 500;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CertificateState {
    pub issued: Option<Validity>,
    /// Why the last attempt has failed.
    pub error: Option<String>,
    /// Attempts in a row that the authority has failed.
    pub failures: u32,
    /// Since when it has waited for its name to lead to an engine, or for a limit.
    pub waiting_since_ms: Option<u64>,
    /// The directory of an authority that has asked to be left alone, and until when.
    pub retry_after: Option<(String, u64)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Validity {
    /// That of the authority.
    pub directory: String,
    pub renew_at_ms: u64,
    pub expires_at_ms: u64,
}

#[derive(Clone, Default)]
pub struct Certificate {
    pub domain: String,
    pub revision: u64,
    pub is_owned: bool,
    /// `None` where none is wanted.
    pub due_at_ms: Option<u64>,
    pub state: CertificateState,
    /// In PEM, as is the key.
    pub chain: Option<String>,
    pub key: Option<String>,
}

impl Certificate {
    /// Leaves only what tells engines that it is gone.
    pub fn give_up(&mut self) {
        *self = Self { domain: self.domain.clone(), revision: self.revision, ..Self::default() };
    }

    fn read(row: &mut Row<'_>) -> Result<Self, Error> {
        Ok(Self {
            domain: row.take()?,
            revision: row.take()?,
            is_owned: row.take()?,
            due_at_ms: row.take()?,
            state: row.take_json()?,
            chain: row.take()?,
            key: row.take()?,
        })
    }
}

impl Db {
    /// A blank one, for a domain that has no row.
    pub fn certificate(&self, domain: &str) -> Result<Certificate, Error> {
        let found = self.first(self.sql.certificate, params![domain], Certificate::read)?;
        Ok(found.unwrap_or(Certificate { domain: domain.into(), ..Certificate::default() }))
    }

    /// The next of those that have changed for engines, and whether more may follow.
    pub fn certificates_after(&self, revision: u64) -> Result<(Vec<Certificate>, bool), Error> {
        let params = params![revision, CERTIFICATES_PER_READ];
        let page = self.all(self.sql.certificates_after, params, Certificate::read)?;
        let is_full = page.len() == CERTIFICATES_PER_READ;
        Ok((page, is_full))
    }

    /// The longest due first.
    pub fn due_certificates(&self, now_ms: u64, limit: usize) -> Result<Vec<Certificate>, Error> {
        self.all(self.sql.due_certificates, params![now_ms, limit], Certificate::read)
    }

    pub fn last_certificate_revision(&self) -> Result<u64, Error> {
        let last =
            self.only(self.sql.last_certificate_revision, &[], |row| row.take::<Option<_>>());
        Ok(last?.unwrap_or(0))
    }

    pub fn change_certificate(
        &self,
        domain: &str,
        change: impl FnOnce(&mut Certificate),
    ) -> Result<(), Error> {
        let old = self.certificate(domain)?;
        let mut new = old.clone();
        change(&mut new);
        if (new.is_owned, &new.chain) != (old.is_owned, &old.chain) {
            // By the clock too, so that a store whose file is copied back repeats no revision.
            new.revision = (self.last_certificate_revision()? + 1).max(crate::now_ms());
        }
        let Certificate { revision, is_owned, due_at_ms, state, chain, key, .. } = new;
        let state = json(&state);
        let row = params![domain, revision, is_owned, due_at_ms, state, chain, key];
        self.run(self.sql.save_certificate, row).map(drop)
    }

    /// `None` leaves it as owned or as shared as it is.
    pub fn want_certificate(&self, domain: &str, is_owned: Option<bool>) -> Result<(), Error> {
        self.change_certificate(domain, |certificate| {
            certificate.is_owned = is_owned.unwrap_or(certificate.is_owned);
            // Ahead of all retries and renewals.
            certificate.due_at_ms.get_or_insert(0);
        })
    }

    /// A change of authority makes every certificate due. A domain that is added later still has its
    /// first attempt ahead of them all.
    pub fn choose_authority(&self, directory: &str) -> Result<(), Error> {
        if self.setting::<String>(AUTHORITY)?.as_deref() == Some(directory) {
            return Ok(());
        }
        self.run(self.sql.make_certificates_due, &[])?;
        self.save_setting(AUTHORITY, &directory)
    }

    /// The part of the migration to store 5 that SQL cannot do.
    pub(super) fn move_certificates_to_their_table(&self) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Old {
            chain: String,
            key: String,
            #[serde(flatten)]
            validity: Validity,
        }

        let mut setting: serde_json::Map<_, _> = self.setting(ACME)?.unwrap_or_default();
        let Some(old) = setting.remove("certificates") else { return Ok(()) };
        let old: BTreeMap<String, Old> = serde_json::from_value(old).map_err(|cause| {
            Error::Unavailable(format!("the store's certificates are damaged: {cause}"))
        })?;
        for (domain, Old { chain, key, validity }) in old {
            self.change_certificate(&domain, |certificate| {
                certificate.due_at_ms = certificate.due_at_ms.and(Some(validity.renew_at_ms));
                certificate.state.issued = Some(validity);
                certificate.chain = Some(chain);
                certificate.key = Some(key);
            })?;
        }
        self.save_setting(ACME, &setting)
    }
}
