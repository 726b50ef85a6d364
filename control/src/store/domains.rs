//! The domains that links are served on. The empty name is that of links with no domain.

use super::{
    CertificateState, Db, Store, Tx,
    known::Domain,
    tables,
    value::{Row, json, params},
};
use crate::Error;
use carom_link::DomainSettings;
use carom_table::Record;

/// A domain's pages and files may take 256 KiB.
const DOMAINS_PER_READ: usize = 50;

pub struct ListedDomain {
    pub name: String,
    pub settings: DomainSettings,
    pub certificate: CertificateState,
    pub certificate_due_at_ms: Option<u64>,
}

impl ListedDomain {
    fn read(row: &mut Row<'_>) -> Result<Self, Error> {
        let name: String = row.take()?;
        Ok(Self {
            settings: settings(&name, row)?,
            certificate: row.take_json::<Option<_>>()?.unwrap_or_default(),
            certificate_due_at_ms: row.take()?,
            name,
        })
    }
}

fn settings(name: &str, row: &mut Row<'_>) -> Result<DomainSettings, Error> {
    serde_json::from_str(&row.take::<String>()?).map_err(|cause| {
        Error::Unavailable(format!("the settings of the domain {name:?} are damaged: {cause}"))
    })
}

impl Db {
    pub fn domains(&self) -> Result<Vec<(String, DomainSettings)>, Error> {
        self.whole(&tables::DOMAINS, |row| {
            let name: String = row.take()?;
            settings(&name, row).map(|settings| (name, settings))
        })
    }

    /// Lends its settings, or `None` if it is no domain of ours.
    pub fn with_domain<T>(
        &self,
        name: &str,
        use_it: impl FnOnce(Option<&DomainSettings>) -> T,
    ) -> Result<T, Error> {
        if let Some(domain) = self.known.borrow().domains.get(name) {
            return Ok(use_it(domain.settings()));
        }
        let found = self.all_sent(self.sql.domain, params![name], |row| settings(name, row))?.pop();
        let used = use_it(found.as_ref());
        let domain = found.map_or(Domain::NotOurs, |settings| Domain::Ours(Box::new(settings)));
        self.known.borrow_mut().domains.insert(name.into(), domain);
        Ok(used)
    }

    pub fn domain(&self, name: &str) -> Result<Option<DomainSettings>, Error> {
        self.with_domain(name, |settings| settings.cloned())
    }

    pub fn has_domain(&self, name: &str) -> Result<bool, Error> {
        self.with_domain(name, |settings| settings.is_some())
    }

    /// `None` for a shared domain, and for a host that is no domain of ours.
    pub fn owner_of_domain(&self, name: &str) -> Result<Option<String>, Error> {
        if name.is_empty() {
            return Ok(None);
        }
        self.with_domain(name, |settings| settings?.owner.clone())
    }

    /// Whether a link that is not deleted names this domain.
    pub fn has_living_links_on(&self, name: &str) -> Result<bool, Error> {
        Ok(self.first(self.sql.living_link_on_domain, params![name], |_| Ok(()))?.is_some())
    }

    pub fn listed_domain(&self, name: &str) -> Result<Option<ListedDomain>, Error> {
        let first = self.first(self.sql.domains_from, params![name, 1u8], ListedDomain::read)?;
        Ok(first.filter(|domain| domain.name == name))
    }
}

impl Store {
    /// By name: all, or those of one owner. The shared ones have the empty owner.
    pub async fn domains(&self, owner: Option<&str>) -> Result<Vec<ListedDomain>, Error> {
        let mut all = Vec::<ListedDomain>::new();
        loop {
            // A page starts with the last domain of the one before.
            let first = all.last().map(|last| last.name.clone());
            let from = first.clone().unwrap_or_default();
            let owner = owner.map(String::from);
            let page = self.read(move |db| match owner {
                None => {
                    db.all(db.sql.domains_from, params![from, DOMAINS_PER_READ], ListedDomain::read)
                }
                Some(owner) => {
                    let params = params![owner, from, DOMAINS_PER_READ];
                    db.all(db.sql.owners_domains_from, params, ListedDomain::read)
                }
            });
            let page = page.await?;
            let is_last = page.len() < DOMAINS_PER_READ;
            all.extend(page.into_iter().filter(|domain| Some(&domain.name) != first.as_ref()));
            if is_last {
                return Ok(all);
            }
        }
    }
}

impl Tx<'_> {
    pub fn save_domain(&mut self, name: &str, settings: &DomainSettings) -> Result<(), Error> {
        let owner = settings.owner.as_deref().unwrap_or_default();
        self.run(self.sql.save_domain, params![name, json(settings), owner])?;
        if !owner.is_empty() {
            self.add_owner(owner)?;
            self.note_feature_for_new_engines()?;
        }
        if !name.is_empty() {
            self.want_certificate(name, Some(!owner.is_empty()))?;
        }
        self.publish_domain(name, settings);
        Ok(())
    }

    /// Its certificate is for the caller to give up.
    pub fn remove_domain(&mut self, name: &str) -> Result<(), Error> {
        self.run(self.sql.remove_domain, params![name])?;
        self.publish_domain(name, &DomainSettings::default());
        Ok(())
    }

    fn publish_domain(&mut self, name: &str, settings: &DomainSettings) {
        let mut known = self.known.borrow_mut();
        known.domains.remove(name);
        known.without_rival = None;
        drop(known);
        Record::each_of_domain(name, settings, |record| self.records.push(record));
    }
}
