//! Keeping harmful destinations out, and finding those that turn harmful later.

mod blocklist;
mod captcha;
mod hosts;
mod safe_browsing;

pub use captcha::Captcha;
pub use hosts::is_private_address;
pub use safe_browsing::{Answers, Failure, SafeBrowsing};

use crate::{Error, access::Caller, store::Store, threads::blocking};
use blocklist::Blocklist;
use carom_link::{Draft, Refusal, destination::ordinary_host};
use carom_table::Takedowns;
use std::{
    collections::HashSet,
    path::PathBuf,
    sync::{Arc, RwLock},
    time::Duration,
};
use url::Url;

#[derive(Clone)]
pub struct Abuse {
    pub blocklists: Vec<PathBuf>,
    /// Let everyone, and not only admins, link to private addresses.
    pub allow_private: bool,
    pub safe_browsing: Option<SafeBrowsing>,
    pub captcha: Option<Captcha>,
    pub rescan_every: Duration,
}

pub struct Screen {
    settings: Abuse,
    agent: ureq::Agent,
    blocklist: RwLock<Blocklist>,
    takedowns: RwLock<Takedowns>,
    /// Keeps an older reading of the takedowns from overwriting a newer one.
    reloading: tokio::sync::Mutex<()>,
    safe_browsing: safe_browsing::Client,
}

impl Screen {
    pub fn new(settings: Abuse, agent: ureq::Agent) -> Result<Self, Error> {
        let screen = Self {
            settings,
            agent,
            blocklist: RwLock::default(),
            takedowns: RwLock::default(),
            reloading: Default::default(),
            safe_browsing: Default::default(),
        };
        screen.reload_blocklists().map(|()| screen)
    }

    pub fn reload_blocklists(&self) -> Result<(), Error> {
        let mut blocklist = Blocklist::default();
        for path in &self.settings.blocklists {
            blocklist.read(path).map_err(Error::Unavailable)?;
        }
        if !self.settings.blocklists.is_empty() {
            tracing::info!(entries = blocklist.entries(), "read the blocklists");
        }
        *self.blocklist.write().expect("no holder panics") = blocklist;
        Ok(())
    }

    pub async fn reload_takedowns(&self, store: &Store) -> Result<(), Error> {
        let _reloading = self.reloading.lock().await;
        let mut takedowns = Takedowns::default();
        for takedown in store.read(|db| db.takedowns()).await? {
            takedowns.insert(takedown.domain.as_bytes());
        }
        *self.takedowns.write().expect("no holder panics") = takedowns;
        Ok(())
    }

    pub fn is_taken_down(&self, destination: &str) -> bool {
        self.takedowns.read().expect("no holder panics").covers(destination.as_bytes())
    }

    pub fn is_on_blocklist(&self, destination: &str) -> bool {
        web_url(destination).is_some_and(|url| self.is_listed(&url))
    }

    fn is_listed(&self, url: &Url) -> bool {
        self.blocklist.read().expect("no holder panics").lists(url)
    }

    /// All checks that need no other system.
    pub fn check(&self, caller: &Caller, destination: &str) -> Result<(), Refusal> {
        if self.is_plainly_harmless(destination) {
            return Ok(());
        }
        self.check_parsed(caller, destination)
    }

    /// True of most destinations, which are then spared the parser.
    fn is_plainly_harmless(&self, destination: &str) -> bool {
        ordinary_host(destination).is_some_and(|host| {
            !hosts::is_private_name(host)
                && !self.is_taken_down(destination)
                && !self.blocklist.read().expect("no holder panics").may_list(host)
        })
    }

    fn check_parsed(&self, caller: &Caller, destination: &str) -> Result<(), Refusal> {
        let Some(url) = web_url(destination) else {
            // No check can read it, and some clients would follow it all the same.
            let is_web = ["http:", "https:"].iter().any(|scheme| {
                destination
                    .get(..scheme.len())
                    .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
            });
            return if is_web {
                Err(Refusal::new("the destination's host is not valid"))
            } else {
                Ok(())
            };
        };
        let why = if !url.username().is_empty() || url.password().is_some() {
            "holds a user name or a password, which can pass for its host"
        } else if hosts::has_second_host(destination) {
            "has a backslash ahead of an @, so browsers and other clients go to different hosts"
        } else if hosts::is_look_alike(&url) {
            "has a host that imitates other letters, or mixes scripts"
        } else if !caller.is_admin() && !self.settings.allow_private && hosts::is_private(&url) {
            "is a private address, which only an admin can link to"
        } else if !caller.is_admin() && hosts::is_disguised(&url, destination) {
            "has its host written in a disguised form"
        } else if self.is_taken_down(url.as_str()) {
            "is on a domain that has been taken down"
        } else if self.is_listed(&url) {
            "is on a blocklist"
        } else {
            return Ok(());
        };
        Err(Refusal::new(format!("the destination {why}")))
    }

    /// Blocks while it asks Safe Browsing. Gives the destinations of these links that are known to
    /// be threats, and heeds the policy for when it is down.
    pub fn threats<'a>(&self, links: impl Iterator<Item = &'a Draft>) -> Result<Threats, Error> {
        let Some(service) = &self.settings.safe_browsing else { return Ok(Threats::default()) };
        let urls: Vec<_> = links.flat_map(Draft::urls).collect();
        let answers = self.ask(&Vec::from_iter(urls.iter().map(|url| &**url)), u32::MAX);
        match answers.failure {
            Some(failure) if service.required => Err(Error::Unavailable(failure.to_string())),
            _ => Ok(Threats(answers.threats)),
        }
    }

    /// Asks Safe Browsing about one link's destinations, if it is in use.
    pub async fn consult(self: &Arc<Self>, link: &Draft) -> Result<(), Error> {
        if self.settings.safe_browsing.is_none() {
            return Ok(());
        }
        let screen = self.clone();
        let link = link.clone();
        blocking(move || screen.threats([&link].into_iter())?.check(&link)).await
    }

    /// Blocks while it asks Safe Browsing. The threats in the answer are valid even after a failure.
    pub fn ask(&self, destinations: &[&str], calls_max: u32) -> Answers {
        match &self.settings.safe_browsing {
            Some(service) => self.safe_browsing.ask(service, &self.agent, destinations, calls_max),
            None => Answers { settled: destinations.len(), ..Answers::default() },
        }
    }
}

#[derive(Default)]
pub struct Threats(HashSet<String>);

impl Threats {
    pub fn check(&self, link: &Draft) -> Result<(), Error> {
        if self.0.is_empty() {
            return Ok(());
        }
        let checked = link.check_destinations(|destination| {
            if self.0.contains(&*link.url_of(destination)) {
                let cause = "the destination may be unsafe: Google Safe Browsing lists it";
                return Err(Refusal::new(cause));
            }
            Ok(())
        });
        Ok(checked?)
    }
}

pub fn web_url(destination: &str) -> Option<Url> {
    Url::parse(destination).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
