//! A domain's settings, and the records that carry them to engines.

use crate::{Refusal, destination::Policy};
use carom_table::{Occasion, Record, Status};
use serde::{Deserialize, Serialize};

const PAGE_BYTES_MAX: usize = 16 << 10;

/// A URL wins over a page. With neither, the answer is the plain 404 or 410.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DomainSettings {
    pub ignore_case: bool,
    pub root_url: Option<String>,
    pub root_page: Option<String>,
    pub unknown_url: Option<String>,
    pub unknown_page: Option<String>,
    pub expired_url: Option<String>,
    pub expired_page: Option<String>,
}

impl DomainSettings {
    /// An empty value is none.
    pub fn clean(mut self, policy: &Policy) -> Result<Self, Refusal> {
        for url in [&mut self.root_url, &mut self.unknown_url, &mut self.expired_url] {
            *url = url
                .take()
                .filter(|url| !url.is_empty())
                .map(|url| policy.clean(&url))
                .transpose()?;
        }
        for page in [&mut self.root_page, &mut self.unknown_page, &mut self.expired_page] {
            page.take_if(|page| page.is_empty());
            if page.as_ref().is_some_and(|page| page.len() > PAGE_BYTES_MAX) {
                return Err(Refusal::new(format!("a page has at most {PAGE_BYTES_MAX} bytes")));
            }
        }
        Ok(self)
    }

    /// Lends one record for each occasion. That of an unset one removes its key.
    pub fn each_record(&self, domain: &str, mut use_it: impl FnMut(&Record<'_>)) {
        let choices = [
            (&self.root_url, &self.root_page),
            (&self.unknown_url, &self.unknown_page),
            (&self.expired_url, &self.expired_page),
        ];
        for (occasion, choice) in Occasion::ALL.into_iter().zip(choices) {
            let (status, destination) = match choice {
                (Some(url), _) => (Status::Found, url.clone()),
                (_, Some(page)) => (Status::Gone, carom_table::pattern::literal(page.as_bytes())),
                _ => (Status::Removed, String::new()),
            };
            use_it(&Record {
                key: occasion.key(domain).as_bytes(),
                destination: destination.as_bytes(),
                status,
                ..Record::default()
            });
        }
    }
}
