//! Putting a snapshot and a backup aside at intervals.

use crate::{Error, outbound::Backoff, store::Store, threads::blocking};
use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

/// A control asks at least this often whether an archive is due.
const CHECK_EVERY_MAX: Duration = Duration::from_secs(60);

/// Stores a file under a name.
pub type Put = Arc<dyn Fn(&str, &File) -> io::Result<()> + Send + Sync>;

#[derive(Clone)]
pub struct Archive {
    pub put: Put,
    pub every: Duration,
}

pub async fn run(store: Arc<Store>, scratch: PathBuf, archive: Archive) {
    // A control that waits for a restore must not put its empty store in the place of the last good one.
    while !store.read(|db| db.has_links()).await.unwrap_or(false) {
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    let mut backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(600));
    let mut has_failed = false;
    loop {
        // After a failure this control tries again, without waiting for the next period.
        let is_due = has_failed || store.our_turn("archive", archive.every).await.unwrap_or(false);
        let outcome =
            if is_due { save(&store, &scratch, archive.put.clone()).await } else { Ok(()) };
        has_failed = outcome.is_err();
        let retry_wait = backoff.after("archiving", &outcome);
        let wait = if has_failed { retry_wait } else { archive.every.min(CHECK_EVERY_MAX) };
        tokio::time::sleep(wait).await;
    }
}

async fn save(store: &Arc<Store>, scratch: &Path, put: Put) -> Result<(), Error> {
    let backup = tempfile::NamedTempFile::new_in(scratch)?;
    let name = jiff::Timestamp::now().strftime("carom-%Y%m%dT%H%M%SZ.backup").to_string();
    store.back_up(backup.path().into()).await?;
    let source = store.clone();
    let beside = scratch.join("snapshot");
    blocking(move || {
        let (_, snapshot) = source.snapshot(&beside)?;
        put(&name, backup.as_file())
            .and_then(|()| put(carom_table::snapshot::ARCHIVED_NAME, &snapshot))
            .map_err(|cause| Error::Unavailable(cause.to_string()))
    })
    .await?;
    store.note_backup().await;
    Ok(())
}
