//! The certificates that control has obtained: following its changes, and saving them.
//!
//! The file holds updates as control sends them, one after another, so a change costs the same among
//! ten thousand certificates as among ten.

use crate::{
    error::Error,
    remote::Remote,
    transport::certificates::{Certificate, Certificates},
};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufReader, Write},
    path::{Path, PathBuf},
};

const SAVED: &str = "certificates.json";
/// The file is written afresh once it has so many entries more than twice the live ones.
const SPARE_ENTRIES: usize = 100;

#[derive(Default, Serialize, Deserialize)]
struct Update {
    /// The tag that it follows. Without one, it holds all that there is.
    after: Option<String>,
    tag: String,
    thumbprint: Option<String>,
    certificates: Vec<Entry>,
    #[serde(default)]
    more: bool,
}

/// With no chain and no owner, it removes its domain.
#[derive(Serialize, Deserialize)]
struct Entry {
    /// A control of the first release gives none, and always sends all.
    domain: Option<String>,
    chain: Option<String>,
    key: Option<String>,
    #[serde(default)]
    owned: bool,
}

impl Update {
    fn append(&mut self, later: Self) {
        match later.after {
            None => *self = later,
            Some(after) if after == self.tag => {
                self.certificates.extend(later.certificates);
                self.tag = later.tag;
                self.thumbprint = later.thumbprint;
                self.more = later.more;
            }
            // During a take-over, two engines write the same updates to one file.
            Some(_) => {}
        }
    }

    /// The last entry of each domain.
    fn take_latest(&mut self) -> BTreeMap<String, Entry> {
        let name = |at: usize, entry: &Entry| entry.domain.clone().unwrap_or(format!("#{at:09}"));
        let entries = self.certificates.drain(..).enumerate();
        entries.map(|(at, entry)| (name(at, &entry), entry)).collect()
    }
}

impl Entry {
    fn is_removal(&self) -> bool {
        self.chain.is_none() && !self.owned
    }

    fn parse(&self) -> Option<Certificate> {
        Certificate::parse(self.chain.as_ref()?.as_bytes(), self.key.as_ref()?.as_bytes()).ok()
    }
}

struct Domain {
    certificate: Option<Certificate>,
    is_owned: bool,
}

#[derive(Default)]
pub struct Obtained {
    tag: String,
    thumbprint: Option<String>,
    domains: BTreeMap<String, Domain>,
}

/// An update whose certificates have been parsed, which takes long for many.
pub struct Changes {
    is_whole: bool,
    tag: String,
    thumbprint: Option<String>,
    /// `None` removes its domain.
    domains: Vec<(String, Option<Domain>)>,
}

impl Changes {
    fn of(mut update: Update) -> Self {
        let parse = |(name, entry): (String, Entry)| {
            if entry.is_removal() {
                return (name, None);
            }
            (name, Some(Domain { certificate: entry.parse(), is_owned: entry.owned }))
        };
        let domains = update.take_latest().into_iter().map(parse).collect();
        let Update { after, tag, thumbprint, .. } = update;
        Self { is_whole: after.is_none(), tag, thumbprint, domains }
    }
}

impl Obtained {
    pub fn tag(&self) -> &str {
        &self.tag
    }

    pub fn domain_count(&self) -> usize {
        self.domains.len()
    }

    pub fn apply(&mut self, changes: Changes) {
        if changes.is_whole {
            self.domains.clear();
        }
        for (name, domain) in changes.domains {
            match domain {
                Some(domain) => self.domains.insert(name, domain),
                None => self.domains.remove(&name),
            };
        }
        self.tag = changes.tag;
        self.thumbprint = changes.thumbprint;
    }

    /// All certificates in force. The operator's own, `from_files`, win over these.
    pub fn behind(&self, from_files: &[Certificate]) -> Certificates {
        let shared = self.domains.values().filter(|domain| !domain.is_owned);
        let shared = shared.filter_map(|domain| domain.certificate.as_ref());
        let own = from_files.iter().chain(shared).cloned();
        let mut certificates = Certificates::new(own, self.thumbprint.clone());
        for (name, domain) in self.domains.iter().filter(|(_, domain)| domain.is_owned) {
            certificates.add_owned(name, domain.certificate.as_ref());
        }
        certificates
    }
}

/// The file, which only this user can read.
pub struct Saved {
    path: PathBuf,
    entries: usize,
    /// No update is missing from it, or torn.
    is_sound: bool,
}

impl Saved {
    pub fn open(data: &Path) -> (Self, Obtained) {
        let mut saved = Self { path: data.join(SAVED), entries: 0, is_sound: false };
        let mut obtained = Obtained::default();
        obtained.apply(Changes::of(saved.read()));
        (saved, obtained)
    }

    /// Gives all that comes before a torn update.
    fn read(&mut self) -> Update {
        let mut all = Update::default();
        let Ok(file) = File::open(&self.path) else { return all };
        self.is_sound = true;
        for update in serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter() {
            match update {
                Ok(update) => all.append(update),
                Err(_) => self.is_sound = false,
            }
        }
        self.entries = all.certificates.len();
        all
    }

    /// Fetches and saves what has changed since `tag`, among so many `domains`. All pages come
    /// first, so that a new start of the list takes no certificate away meanwhile.
    pub fn fetch(
        &mut self,
        remote: &Remote,
        tag: &str,
        domains: usize,
    ) -> Result<Option<Changes>, Error> {
        let page = |tag: &str| {
            remote.certificates(tag).map(|text| serde_json::from_slice::<Update>(&text).ok())
        };
        let Some(mut update) = page(tag)? else { return Ok(None) };
        if !self.is_sound && update.after.is_some() {
            let Some(first) = page("")? else { return Ok(None) };
            update = first;
        }
        while update.more {
            let Some(next) = page(&update.tag)? else { break };
            update.append(next);
        }
        if let Err(cause) = self.save(&update, domains) {
            self.is_sound = false;
            tracing::warn!("cannot save {}: {cause}", self.path.display());
        }
        Ok(Some(Changes::of(update)))
    }

    fn save(&mut self, update: &Update, domains: usize) -> io::Result<()> {
        if update.after.is_none() {
            return self.replace(update);
        }
        if self.entries > 2 * domains + SPARE_ENTRIES {
            let mut all = self.read();
            let latest = all.take_latest().into_values();
            all.certificates = latest.filter(|entry| !entry.is_removal()).collect();
            self.replace(&all)?;
        }
        let mut file = File::options().append(true).open(&self.path)?;
        file.write_all(&serde_json::to_vec(update)?)?;
        self.entries += update.certificates.len();
        file.sync_data()
    }

    fn replace(&mut self, all: &Update) -> io::Result<()> {
        let directory = self.path.with_file_name("");
        let mut file = tempfile::Builder::new().suffix(".partial").tempfile_in(directory)?;
        file.write_all(&serde_json::to_vec(all)?)?;
        file.as_file().sync_all()?;
        file.persist(&self.path)?;
        self.entries = all.certificates.len();
        self.is_sound = true;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It makes one domain owned, or removes it.
    fn update(number: usize, domain: &str, owned: bool) -> Update {
        Update {
            after: number.checked_sub(1).map(|before| before.to_string()),
            tag: number.to_string(),
            certificates: vec![Entry {
                domain: Some(domain.into()),
                chain: None,
                key: None,
                owned,
            }],
            ..Update::default()
        }
    }

    fn reopened(data: &Path) -> (String, Vec<String>) {
        let (_, obtained) = Saved::open(data);
        (obtained.tag, obtained.domains.into_keys().collect())
    }

    #[test]
    fn the_file_stays_small_and_outlives_a_torn_update() {
        let data = tempfile::tempdir().unwrap();
        let (mut saved, _) = Saved::open(data.path());
        saved.save(&update(0, "stays", true), 1).unwrap();
        for number in 1..=3 * SPARE_ENTRIES {
            saved.save(&update(number, "flaps", number % 2 == 1), 1).unwrap();
        }
        assert!(saved.entries <= SPARE_ENTRIES + 3);
        assert_eq!(reopened(data.path()), ("300".into(), vec!["stays".into()]));

        let mut file = File::options().append(true).open(&saved.path).unwrap();
        file.write_all(br#"{"after":"300","tag":"3"#).unwrap();
        let (saved, obtained) = Saved::open(data.path());
        assert_eq!((&*obtained.tag, saved.is_sound), ("300", false));
    }
}
