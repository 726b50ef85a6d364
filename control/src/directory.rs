//! Control's `--data`, and finding the store.

use crate::{
    Error,
    store::{self, Location, Store},
};
use std::{
    fmt::Display,
    fs::{self, File},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

const SQLITE: &str = "links.sqlite";
const DAMAGED: &str = "is empty or damaged";
/// Each of these is made only once there is a store.
const SIGNS_OF_USE: [&str; 2] = ["clicks.sqlite", "links.sqlite-wal"];

/// No other control can use it while this is held.
pub struct Directory {
    path: PathBuf,
    _lock: File,
}

/// Makes a failure's message name the directory or the flag that cannot be used.
fn about<T>(what: impl Display, result: Result<T, impl Display>) -> Result<T, Error> {
    result.map_err(|cause| Error::Unavailable(format!("cannot use {what}: {cause}")))
}

impl Directory {
    pub fn claim(path: &Path) -> Result<Self, Error> {
        let claim = || -> std::io::Result<Self> {
            if let Some(parent) = path.parent() {
                fs::create_dir_all(parent)?;
            }
            fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
            let lock = File::create(path.join("lock"))?;
            lock.try_lock().map_err(|_| std::io::Error::other("another control is using it"))?;
            let directory = Self { path: path.into(), _lock: lock };
            let _ = fs::remove_dir_all(directory.scratch());
            fs::create_dir(directory.scratch())?;
            Ok(directory)
        };
        about(format_args!("{} (--data)", path.display()), claim())
    }

    /// For temporary files, on the same disk as the store. It is emptied at every start.
    pub fn scratch(&self) -> PathBuf {
        self.path.join("scratch")
    }

    fn sqlite(&self) -> PathBuf {
        self.path.join(SQLITE)
    }

    /// With `new_store`, a SQLite store that is lost or damaged is replaced by an empty one.
    pub async fn open_store(&self, url: Option<&str>, new_store: bool) -> Result<Store, Error> {
        let Some(url) = url else {
            return about(
                format_args!("{} (--data)", self.path.display()),
                self.open_file(new_store),
            );
        };
        let store = about("--store", Location::parse(url).and_then(Store::open))?;
        if !store.read(|db| db.has_links()).await? && store::is_left_behind(&self.sqlite()) {
            return Err(Error::Refused(format!(
                "--store has no links, and {} has some; move them with `carom migrate`",
                self.path.display()
            )));
        }
        store.refresh().await.map(|()| store)
    }

    fn open_file(&self, new_store: bool) -> Result<Store, Error> {
        let path = self.sqlite();
        let was_used = SIGNS_OF_USE.iter().any(|name| self.path.join(name).exists());
        let fault = match path.exists() {
            false if was_used => "is missing, though the directory has been used",
            true if !store::is_store(&path) || (new_store && store::is_damaged(&path)) => DAMAGED,
            _ => match Store::open(Location::File(path.clone())) {
                Err(_) if store::is_damaged(&path) => DAMAGED,
                opened => return opened,
            },
        };
        if !new_store {
            return Err(Error::Refused(format!(
                "{SQLITE} {fault}\n  help: put the file back, or pass --store if the links are in a database; \
                 to go on from a backup, start once with --new-store and run `carom restore`"
            )));
        }
        let aside = store::set_aside(&path)?;
        tracing::warn!(
            "starting with a new store; what is left of the old is {}*",
            aside.display()
        );
        Store::open(Location::File(path))
    }

    /// Without a URL, the store is this directory's SQLite file.
    fn locate(&self, flag: &str, url: Option<&str>) -> Result<Location, Error> {
        match url {
            Some(url) => about(flag, Location::parse(url)),
            None => Ok(Location::File(self.sqlite())),
        }
    }
}

/// Lets a store be used again although its links have begun to move.
pub fn abandon_move(data: &Path, from: Option<&str>) -> Result<(), Error> {
    store::abandon_move(&Directory::claim(data)?.locate("--from", from)?)
}

/// Moves a store whose controls are stopped, and gives the number of links. A missing URL means
/// the SQLite file in `data`.
pub fn move_store(data: &Path, from: Option<&str>, to: Option<&str>) -> Result<u64, Error> {
    if from == to {
        return Err(Error::Refused("--from and --store name the same store".into()));
    }
    if from.is_none() && !data.join(SQLITE).exists() {
        return Err(Error::Refused(format!(
            "there is no {}; name the store to move from with --data or --from",
            data.join(SQLITE).display()
        )));
    }
    let directory = Directory::claim(data)?;
    let from = directory.locate("--from", from)?;
    let to = directory.locate("--store", to)?;
    store::move_store(&from, &to, &directory.scratch())
}
