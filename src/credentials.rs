//! Secrets that a server leaves for its own user's commands, filed under the address it serves.

use std::{
    fs::{self, DirBuilder},
    io::{self, Write},
    net::SocketAddr,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
    sync::OnceLock,
};

static KEY_OF_FILE: OnceLock<String> = OnceLock::new();

/// Notes the `api_key` of the settings file. Only the first call counts.
pub fn set_key_of_file(key: String) {
    let _ = KEY_OF_FILE.set(key);
}

pub fn api_key() -> Option<String> {
    let given = [std::env::var("CAROM_API_KEY").ok(), KEY_OF_FILE.get().cloned()];
    given.into_iter().flatten().map(|key| key.trim().to_owned()).find(|key| !key.is_empty())
}

/// The key to present to the control at `url`.
pub fn for_control(url: &str) -> Option<String> {
    api_key().or_else(|| {
        url::Url::parse(url).ok()?.socket_addrs(|| None).ok()?.into_iter().find_map(find)
    })
}

pub fn new_token() -> io::Result<String> {
    Ok(format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?))
}

pub fn leave(server: SocketAddr, secret: &str) {
    let write = |directory: &PathBuf| {
        DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
        if !is_private(directory) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(secret.as_bytes())?;
        io::Result::Ok(file.persist(directory.join(server.to_string()))?)
    };
    if !directories().iter().any(|directory| write(directory).is_ok()) {
        tracing::warn!(
            "cannot leave a secret for this user's carom commands; they will need CAROM_API_KEY"
        );
    }
}

/// The newest secret that a server which answers at this address has left.
pub fn find(server: SocketAddr) -> Option<String> {
    let mut names = vec![server.to_string()];
    if server.ip().is_loopback() {
        names.extend(
            ["0.0.0.0", "[::]"].map(|every_address| format!("{every_address}:{}", server.port())),
        );
    }
    let private = directories().into_iter().filter(|directory| is_private(directory));
    let files = private.flat_map(|directory| names.iter().map(move |name| directory.join(name)));
    let (_, newest) =
        files.filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path))).max()?;
    fs::read_to_string(newest).ok()
}

/// The second is for a user with no home to write in.
fn directories() -> Vec<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    let temporary =
        std::env::temp_dir().join(format!("carom-{}", rustix::process::geteuid().as_raw()));
    state.map(|state| state.join("carom")).into_iter().chain([temporary]).collect()
}

fn is_private(directory: &Path) -> bool {
    let mine = |found: fs::Metadata| {
        found.is_dir()
            && found.uid() == rustix::process::geteuid().as_raw()
            && found.mode() & 0o077 == 0
    };
    directory.symlink_metadata().is_ok_and(mine)
}
