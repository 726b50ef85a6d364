//! Putting a snapshot and a backup aside at intervals.

use crate::{Error, outbound::Backoff, store::Store, threads::blocking};
use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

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
    let (mut backoff, mut owed) =
        (Backoff::new(Duration::from_secs(1), Duration::from_secs(600)), false);
    loop {
        // A turn that has failed stays ours until it is done.
        owed = owed || store.our_turn("archive", archive.every).await.unwrap_or(false);
        let outcome = if owed { save(&store, &scratch, archive.put.clone()).await } else { Ok(()) };
        owed = outcome.is_err();
        let wait = backoff.after("archiving", &outcome);
        tokio::time::sleep(if owed { wait } else { archive.every.min(Duration::from_secs(60)) })
            .await;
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
