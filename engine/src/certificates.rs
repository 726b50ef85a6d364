//! Keeping the certificates current: the operator's files, and those that control has obtained.

use crate::transport::certificates::{Certificates, parse};
use crate::{Error, cores::Cores, error::Doing, remote::Remote};
use rustls::{server::ProducesTickets, sign::CertifiedKey};
use serde::Deserialize;
use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

const CHECK_EVERY: Duration = Duration::from_secs(1);
const SAVED: &str = "certificates.json";

/// As control sends it, and as it is saved.
#[derive(Default, Deserialize)]
struct Obtained {
    /// Changes with the rest.
    tag: String,
    thumbprint: Option<String>,
    certificates: Vec<Pair>,
}

#[derive(Deserialize)]
struct Pair {
    chain: String,
    key: String,
}

#[derive(Default)]
struct Held {
    from_files: Vec<Arc<CertifiedKey>>,
    obtained: Obtained,
}

pub struct Keeper {
    /// Each a chain and its key.
    files: Vec<[PathBuf; 2]>,
    saved: PathBuf,
    tickets: Arc<dyn ProducesTickets>,
    held: Mutex<Held>,
}

impl Keeper {
    pub fn open(files: Vec<[PathBuf; 2]>, data: &Path) -> Result<Self, Error> {
        let tickets = rustls::crypto::aws_lc_rs::Ticketer::new()
            .map_err(|cause| Error::Setup(cause.to_string()))?;
        let keeper = Self { files, saved: data.join(SAVED), tickets, held: Mutex::default() };
        let obtained =
            fs::read(&keeper.saved).ok().and_then(|text| serde_json::from_slice(&text).ok());
        *keeper.held() = Held {
            from_files: keeper.parse_files(&keeper.read_files()?)?,
            obtained: obtained.unwrap_or_default(),
        };
        Ok(keeper)
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().expect("no holder panics")
    }

    pub fn current(&self) -> Arc<Certificates> {
        self.assemble(&self.held())
    }

    fn assemble(&self, Held { from_files, obtained }: &Held) -> Arc<Certificates> {
        let from_control = obtained
            .certificates
            .iter()
            .flat_map(|pair| parse(pair.chain.as_bytes(), pair.key.as_bytes()));
        Arc::new(Certificates::new(
            from_files.iter().cloned().chain(from_control),
            obtained.thumbprint.clone(),
            self.tickets.clone(),
        ))
    }

    fn change(&self, cores: &Cores, change: impl FnOnce(&mut Held)) {
        let mut held = self.held();
        change(&mut held);
        cores.set_certificates(&self.assemble(&held));
    }

    pub fn start(self, remote: Option<Remote>, cores: &Arc<Cores>) {
        let keeper = Arc::new(self);
        if let Some(remote) = remote {
            let (keeper, cores) = (keeper.clone(), cores.clone());
            crate::spawn("acme", move || keeper.follow_control(remote, &cores));
        }
        if !keeper.files.is_empty() {
            let cores = cores.clone();
            crate::spawn("certificates", move || keeper.watch_files(&cores));
        }
    }

    fn read_files(&self) -> Result<Vec<Vec<u8>>, Error> {
        self.files
            .as_flattened()
            .iter()
            .map(|path| {
                fs::read(path)
                    .doing(format_args!("read {} (--tls-cert, --tls-key)", path.display()))
            })
            .collect()
    }

    fn parse_files(&self, contents: &[Vec<u8>]) -> Result<Vec<Arc<CertifiedKey>>, Error> {
        let parse_pair =
            |([chain, key], [chain_path, key_path]): (&[Vec<u8>; 2], &[PathBuf; 2])| {
                parse(chain, key).map_err(|why| {
                    Error::Setup(format!(
                        "cannot use {} with {}: {why}",
                        chain_path.display(),
                        key_path.display()
                    ))
                })
            };
        contents.as_chunks().0.iter().zip(&self.files).map(parse_pair).collect()
    }

    /// Compares contents, since a link that is turned to another file can keep its times.
    fn watch_files(&self, cores: &Cores) {
        let mut last = None;
        loop {
            let contents = self.read_files().map_err(|error| error.to_string());
            if last.as_ref() != Some(&contents) {
                match contents.clone().and_then(|contents| {
                    self.parse_files(&contents).map_err(|error| error.to_string())
                }) {
                    Ok(keys) => {
                        self.change(cores, |held| held.from_files = keys);
                        last.inspect(|_| tracing::info!("reloaded the certificates"));
                    }
                    Err(error) => tracing::warn!("{error}; the certificates in use stay"),
                }
                last = Some(contents);
            }
            std::thread::sleep(CHECK_EVERY / 4);
        }
    }

    fn follow_control(&self, mut remote: Remote, cores: &Cores) {
        loop {
            let tag = self.held().obtained.tag.clone();
            // The follower reports a control that is out of reach.
            match remote.certificates(&tag) {
                Ok(text) => {
                    if let Ok(obtained) = serde_json::from_slice(&text) {
                        self.change(cores, |held| held.obtained = obtained);
                        self.save(&text).unwrap_or_else(|cause| {
                            tracing::warn!("cannot save {}: {cause}", self.saved.display())
                        });
                    }
                }
                Err(_) => remote.turn_to_next(),
            }
            std::thread::sleep(CHECK_EVERY);
        }
    }

    /// Only this user can read the file.
    fn save(&self, text: &[u8]) -> std::io::Result<()> {
        let mut file = tempfile::Builder::new()
            .suffix(".partial")
            .tempfile_in(self.saved.with_file_name(""))?;
        file.write_all(text)?;
        file.as_file().sync_all()?;
        Ok(file.persist(&self.saved).map(drop)?)
    }
}
