//! Links that the same request could reach: through a domain, a query, a trailing slash,
//! punctuation or letter case. All of them have one stem.

use super::{
    Db, Stored,
    known::RivalQuestion,
    value::{Row, params},
};
use crate::Error;
use carom_link::Key;

/// With this many links of other owners on one stem the answer is yes, however they are spelled, so
/// that nobody can make the question costly for others.
const COMPARED_MAX: usize = 200;
const SIBLINGS_LOOKED_AT: usize = 8;

/// The requests that a key would catch.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    pub key: &'a Key,
    pub ignore_case: bool,
}

impl Reach<'_> {
    fn meets_any(&self, candidates: &[Stored]) -> bool {
        let overlaps = |Stored { link, .. }: &Stored| {
            self.ignore_case || link.ignore_case || link.key.bare_path() == self.key.bare_path()
        };
        candidates.len() >= COMPARED_MAX || candidates.iter().any(overlaps)
    }
}

impl Db {
    /// Some of the links on `domain` that a request for a path with this stem could reach.
    pub fn links_with_stem(&self, stem: &[u8], domain: &str) -> Result<Vec<Stored>, Error> {
        let near =
            self.all(self.sql.links_on_domain, params![stem, domain, COMPARED_MAX], |row| {
                row.take::<i64>()
            })?;
        near.into_iter().filter_map(|id| self.link_by_id(id).transpose()).collect()
    }

    /// The keys with this stem on one domain or on all, deleted links' too. `None` if there are too
    /// many to compare.
    pub fn keys_with_stem(
        &self,
        stem: &[u8],
        domain: Option<&str>,
    ) -> Result<Option<Vec<Key>>, Error> {
        let table_key = |row: &mut Row<'_>| Ok(Stored::read(row)?.link.table_key().into_owned());
        let keys = match domain {
            Some(domain) => {
                self.all(self.sql.links_on_domain, params![stem, domain, COMPARED_MAX], table_key)?
            }
            None => {
                self.all(self.sql.links_on_any_domain, params![stem, COMPARED_MAX], table_key)?
            }
        };
        Ok(Some(keys).filter(|keys| keys.len() < COMPARED_MAX))
    }

    /// The domains that have links with this stem. The empty one stands for none.
    pub fn domains_with_stem(&self, stem: &[u8]) -> Result<Vec<String>, Error> {
        self.all(self.sql.domains_with_stem, params![stem], |row| row.take())
    }

    /// Whether it overlaps a link that is not `owner`'s. On an owned domain, no such link answers.
    pub fn has_rival(&self, reach: Reach<'_>, owner: &str) -> Result<bool, Error> {
        let stem = reach.key.stem();
        let question = RivalQuestion {
            ahead_of_query: reach.key.ahead_of_query().to_vec(),
            ignore_case: reach.ignore_case,
            owner: owner.to_owned(),
        };
        if self.is_known_absent(&stem)
            || self.owner_of_domain(reach.key.domain())?.is_some()
            || self.known.borrow().without_rival.as_ref() == Some(&question)
            || self.has_sibling(reach, &stem, owner)?
        {
            return Ok(false);
        }
        let candidates = match reach.key.domain() {
            "" => {
                let params = params![stem[..], owner, COMPARED_MAX];
                self.all(self.sql.others_links, params, Stored::read)?
            }
            domain => {
                let on = |domain: &str| {
                    let params = params![stem[..], domain, owner, COMPARED_MAX];
                    self.all(self.sql.others_links_on_domain, params, Stored::read)
                };
                [on(domain)?, on("")?].concat()
            }
        };
        let has_rival = reach.meets_any(&candidates);
        self.known.borrow_mut().without_rival = (!has_rival).then_some(question);
        Ok(has_rival)
    }

    /// Whether it would overlap another owner's link with no domain, were its own domain shared.
    pub fn has_rival_with_no_domain(&self, reach: Reach<'_>, owner: &str) -> Result<bool, Error> {
        let stem = reach.key.stem();
        let params = params![stem[..], *"", owner, COMPARED_MAX];
        Ok(reach.meets_any(&self.all(self.sql.others_links_on_domain, params, Stored::read)?))
    }

    /// Whether it overlaps a sealed link.
    pub fn has_sealed_rival(&self, reach: Reach<'_>) -> Result<bool, Error> {
        let stem = reach.key.stem();
        if self.is_known_absent(&stem) {
            return Ok(false);
        }
        let domain = reach.key.domain();
        let is_anywhere = domain.is_empty();
        let behind = if self.owner_of_domain(domain)?.is_some() { domain } else { "" };
        let params = params![stem[..], domain, behind, is_anywhere, COMPARED_MAX];
        Ok(reach.meets_any(&self.all(self.sql.sealed_links, params, Stored::read)?))
    }

    /// Whether `owner` has this path on this domain already, with another query or none. No other
    /// owner can then have come to overlap it, and a site's many queries need not be walked.
    fn has_sibling(&self, reach: Reach<'_>, stem: &[u8], owner: &str) -> Result<bool, Error> {
        let params = params![stem, *reach.key.domain(), SIBLINGS_LOOKED_AT];
        let is_sibling = |other: &Stored| {
            let has_the_path = !reach.ignore_case && other.link.key.path() == reach.key.path();
            other.owner() == owner && (other.link.ignore_case || has_the_path)
        };
        Ok(self.all(self.sql.links_on_domain, params, Stored::read)?.iter().any(is_sibling))
    }
}
