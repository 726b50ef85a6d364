//! Keeping what TLS needs current: the operator's certificates, those that control has obtained,
//! and the keys for session tickets.

use crate::{
    clock::Now,
    cores::Cores,
    error::{Doing, Error},
    obtained::{Obtained, Saved},
    remote::Remote,
    threads,
    transport::{acceptor::Credentials, certificates::Certificate, nonces, tickets::Ticketer},
};
use carom_table::tickets::Keyring;
use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

const READ_FILES_EVERY: Duration = Duration::from_millis(500);
const ASK_FOR_CERTIFICATES_EVERY: Duration = Duration::from_secs(1);
const ASK_FOR_TICKET_KEYS_EVERY: Duration = Duration::from_secs(5);
/// While no control has answered yet, or the last attempt has reached none.
const RETRY_TICKET_KEYS_EVERY: Duration = Duration::from_secs(1);

/// A certificate chain and its private key, both in PEM.
#[derive(Clone)]
pub struct CertificateFiles {
    pub chain: PathBuf,
    pub key: PathBuf,
}

struct State {
    from_files: Vec<Certificate>,
    obtained: Obtained,
    keyring: Keyring,
    /// What the reactors have.
    credentials: Credentials,
}

pub struct Reloader {
    files: Vec<CertificateFiles>,
    saved: Mutex<Saved>,
    state: Mutex<State>,
}

impl Reloader {
    /// `keyring` has the ticket keys of the engine that this one replaces.
    pub fn open(
        files: Vec<CertificateFiles>,
        data: &Path,
        mut keyring: Keyring,
    ) -> Result<Self, Error> {
        nonces::seed();
        let from_files = parse_files(&files, &read_files(&files)?)?;
        let (saved, obtained) = Saved::open(data);
        let unix_ms = Now::read().unix_ms;
        keyring.rotate(unix_ms);
        let credentials = Credentials {
            certificates: Arc::new(obtained.behind(&from_files)),
            ticketer: Arc::new(Ticketer::new(&keyring, unix_ms)),
        };
        let state = Mutex::new(State { from_files, obtained, keyring, credentials });
        Ok(Self { files, saved: Mutex::new(saved), state })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    pub fn credentials(&self) -> Credentials {
        self.state().credentials.clone()
    }

    pub fn keyring(&self) -> Keyring {
        self.state().keyring.clone()
    }

    pub fn start(self: &Arc<Self>, remote: Option<Remote>, cores: &Arc<Cores>) {
        if !self.files.is_empty() {
            self.spawn("certificates", cores, Self::watch_files);
        }
        if let Some(remote) = remote.clone() {
            self.spawn("acme", cores, |reloader, cores| {
                reloader.follow_certificates(remote, cores)
            });
        }
        self.spawn("tickets", cores, |reloader, cores| reloader.rotate_ticket_keys(remote, cores));
    }

    fn spawn(
        self: &Arc<Self>,
        name: &str,
        cores: &Arc<Cores>,
        work: impl FnOnce(&Self, &Cores) + Send + 'static,
    ) {
        let reloader = self.clone();
        let cores = cores.clone();
        threads::spawn(name, move || work(&reloader, &cores));
    }

    fn change_certificates(&self, cores: &Cores, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        let certificates = Arc::new(state.obtained.behind(&state.from_files));
        // Held until the reactors have let go of it, so that none of them has to free it.
        let _old = std::mem::replace(&mut state.credentials.certificates, certificates);
        cores.set_credentials(&state.credentials);
    }

    /// Compares contents, since a link that is turned to another file can keep its times.
    fn watch_files(&self, cores: &Cores) {
        let mut last = None;
        loop {
            let contents = read_files(&self.files).map_err(|error| error.to_string());
            if last.as_ref() != Some(&contents) {
                let parsed = contents.clone().and_then(|contents| {
                    parse_files(&self.files, &contents).map_err(|error| error.to_string())
                });
                match parsed {
                    Ok(from_files) => {
                        self.change_certificates(cores, |state| state.from_files = from_files);
                        if last.is_some() {
                            tracing::info!("reloaded the certificates");
                        }
                    }
                    Err(error) => tracing::warn!("{error}; the certificates in use stay"),
                }
                last = Some(contents);
            }
            std::thread::sleep(READ_FILES_EVERY);
        }
    }

    fn follow_certificates(&self, mut remote: Remote, cores: &Cores) {
        let mut saved = self.saved.lock().expect("no holder panics");
        loop {
            let state = self.state();
            let tag = state.obtained.tag().to_owned();
            let domains = state.obtained.domain_count();
            drop(state);
            // The follower reports a control that is out of reach.
            match saved.fetch(&remote, &tag, domains) {
                Ok(Some(changes)) => {
                    self.change_certificates(cores, |state| state.obtained.apply(changes))
                }
                Ok(None) => {}
                Err(_) => remote.fail_over(),
            }
            std::thread::sleep(ASK_FOR_CERTIFICATES_EVERY);
        }
    }

    /// Each control has keys of its own, so all are asked. An engine that hears from none makes
    /// its own, and then resumes only its own sessions.
    fn rotate_ticket_keys(&self, remote: Option<Remote>, cores: &Cores) {
        let mut issuing = None;
        loop {
            let heard: Vec<_> = remote.iter().flat_map(Remote::ticket_keys).collect();
            let unix_ms = Now::read().unix_ms;
            let mut state = self.state();
            let before = state.keyring.clone();
            // New tickets are sealed with the keys that were learned last: the first control's.
            for keyring in heard.iter().rev() {
                state.keyring.learn(keyring);
            }
            state.keyring.rotate(unix_ms);
            if state.keyring != before || state.keyring.issuing(unix_ms) != issuing {
                issuing = state.keyring.issuing(unix_ms);
                state.credentials.ticketer = Arc::new(Ticketer::new(&state.keyring, unix_ms));
                cores.set_credentials(&state.credentials);
            }
            drop(state);
            let has_failed = remote.is_some() && heard.is_empty();
            std::thread::sleep(if has_failed {
                RETRY_TICKET_KEYS_EVERY
            } else {
                ASK_FOR_TICKET_KEYS_EVERY
            });
        }
    }
}

fn read_files(files: &[CertificateFiles]) -> Result<Vec<[Vec<u8>; 2]>, Error> {
    let read = |path: &PathBuf| {
        fs::read(path).doing(format_args!("read {} (--tls-cert, --tls-key)", path.display()))
    };
    files.iter().map(|CertificateFiles { chain, key }| Ok([read(chain)?, read(key)?])).collect()
}

fn parse_files(
    files: &[CertificateFiles],
    contents: &[[Vec<u8>; 2]],
) -> Result<Vec<Certificate>, Error> {
    let parse = |([chain, key], paths): (&[Vec<u8>; 2], &CertificateFiles)| {
        Certificate::parse(chain, key).map_err(|why| {
            let (chain_path, key_path) = (paths.chain.display(), paths.key.display());
            Error::Setup(format!("cannot use {chain_path} with {key_path}: {why}"))
        })
    };
    contents.iter().zip(files).map(parse).collect()
}
