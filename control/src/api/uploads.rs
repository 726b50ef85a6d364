//! Large requests: each waits on disk, and only a few are worked on at once.

use super::extract::{BULK_BYTES_MAX, Pieces};
use crate::{
    Error,
    access::Caller,
    threads::{Shares, stopping},
};
use axum::body::{Body, HttpBody};
use carom_loader::Input;
use std::{path::Path, sync::Arc};
use tempfile::TempPath;
use tokio::{
    io::AsyncWriteExt,
    sync::{OwnedSemaphorePermit, Semaphore},
};

/// This bounds control's memory. One owner has fewer, so that it cannot take them all.
const AT_ONCE_MAX: usize = 3;
const OWNERS_AT_ONCE_MAX: usize = 2;

pub struct Uploads {
    all: Arc<Semaphore>,
    by_owner: Shares,
    storing: Shares,
}

impl Default for Uploads {
    fn default() -> Self {
        Self {
            all: Arc::new(Semaphore::new(AT_ONCE_MAX)),
            by_owner: Shares::new(OWNERS_AT_ONCE_MAX),
            storing: Shares::new(1),
        }
    }
}

/// A body in a file, and the right to work on it.
pub struct Upload {
    pub path: TempPath,
    _permits: [OwnedSemaphorePermit; 2],
}

impl Upload {
    /// `name` is what messages call it.
    pub fn as_input(&self, name: &str) -> Result<Input, Error> {
        if self.path.metadata()?.len() == 0 {
            return Err(Error::Malformed("the body is empty; send the file as the body".into()));
        }
        Ok(Input::new(&self.path).named(name))
    }
}

impl Uploads {
    /// The right to work on as much as an upload has.
    pub async fn share(&self, caller: &Caller) -> Result<[OwnedSemaphorePermit; 2], Error> {
        let owners = self.by_owner.take(caller.owner()).await?;
        Ok([owners, self.all.clone().acquire_owned().await.map_err(|_| stopping())?])
    }

    /// The right to store a chunk of an import. Two that one owner stored side by side would end
    /// together, and leave the store idle while their successors are read.
    pub async fn wait_to_store(&self, owner: &str) -> Result<OwnedSemaphorePermit, Error> {
        self.storing.take(owner).await
    }

    /// A slow sender holds up only its own owner.
    pub async fn receive(
        &self,
        caller: &Caller,
        body: Body,
        scratch: &Path,
    ) -> Result<Upload, Error> {
        if body.size_hint().lower() > BULK_BYTES_MAX as u64 {
            return Err(Error::TooLarge(BULK_BYTES_MAX));
        }
        let owners = self.by_owner.take(caller.owner()).await?;
        let path = to_file(body, scratch, Kind::Links).await?;
        let shared = self.all.clone().acquire_owned().await.map_err(|_| stopping())?;
        Ok(Upload { path, _permits: [owners, shared] })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A link file has a size limit, and is never synced to disk.
    Links,
    /// A backup is synced in steps, since one large sync at its end would hold up the store's commits.
    Backup,
}

pub async fn to_file(body: Body, scratch: &Path, kind: Kind) -> Result<TempPath, Error> {
    const STEP: usize = carom_table::writeback::STEP_BYTES as usize;
    let (file, path) = tempfile::NamedTempFile::new_in(scratch)?.into_parts();
    let mut file = tokio::fs::File::from_std(file);
    let mut pieces = Pieces::of(body);
    let mut bytes = 0;
    while let Some(piece) = pieces.next().await? {
        bytes += piece.len();
        if kind == Kind::Links && bytes > BULK_BYTES_MAX {
            return Err(Error::TooLarge(BULK_BYTES_MAX));
        }
        file.write_all(&piece).await?;
        if kind == Kind::Backup && bytes % STEP < piece.len() {
            file.sync_data().await?;
        }
    }
    file.flush().await?;
    Ok(path)
}
