//! Where snapshots and backups are put aside: S3-compatible storage, or a directory.

mod aws;
mod credentials;
mod s3;

use anyhow::{Context, Result};
use s3::S3;
use std::{
    fs::File,
    io::{self, Read, Seek},
    path::{Path, PathBuf},
};

pub enum Archive {
    Directory(PathBuf),
    S3(Box<S3>),
}

impl Archive {
    /// `s3://bucket/prefix` takes its endpoint, region and keys from the usual `AWS_*` variables.
    pub fn new(place: &str, ca_file: Option<&Path>) -> Result<Self> {
        Ok(match place.strip_prefix("s3://") {
            Some(rest) => Self::S3(Box::new(S3::new(rest, ca_file)?)),
            None => Self::Directory(place.into()),
        })
    }

    /// Copies the object that an `s3://` URL names.
    pub fn download(path: &Path, ca_file: Option<&Path>, mut to: &File) -> Result<()> {
        let (place, name) =
            path.to_str().and_then(|url| url.rsplit_once('/')).context("it names no object")?;
        let copied = Self::new(place, ca_file)?
            .get(name)
            .and_then(|mut object| io::copy(&mut object, &mut to));
        copied
            .and_then(|_| to.rewind())
            .with_context(|| format!("cannot download {}", path.display()))
    }

    pub fn get(&self, name: &str) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Directory(directory) => Box::new(File::open(directory.join(name))?),
            Self::S3(s3) => Box::new(s3.get(name)?),
        })
    }

    /// It appears whole or not at all.
    #[cfg_attr(not(feature = "control"), expect(dead_code, reason = "only control writes"))]
    pub fn put(&self, name: &str, mut file: &File) -> io::Result<()> {
        file.rewind()?;
        let directory = match self {
            Self::S3(s3) => return s3.put(name, file),
            Self::Directory(directory) => directory,
        };
        std::fs::create_dir_all(directory)?;
        let mut copy = tempfile::NamedTempFile::new_in(directory)?;
        io::copy(&mut file, &mut copy)?;
        copy.as_file().sync_all()?;
        Ok(copy.persist(directory.join(name)).map(drop)?)
    }
}
