//! A directory in memory that fills up, and that keeps through a loss of power only what a file
//! system has to keep.

use carom_engine::{Error, storage::Disk};
use carom_table::Snapshot;
use fastrand::Rng;
use std::{
    cell::{RefCell, RefMut},
    collections::BTreeMap,
    io::{self, Cursor, ErrorKind, Seek, SeekFrom, Write},
    rc::Rc,
};

/// One of the syncs in the engine's storage code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SyncCall {
    pub during: Activity,
    pub of: Synced,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Activity {
    #[default]
    Recovery,
    Journalling,
    Job,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Synced {
    File,
    Directory,
}

#[derive(Default)]
struct Inode {
    written: Cursor<Vec<u8>>,
    synced: Vec<u8>,
}

type Names = BTreeMap<String, Rc<RefCell<Inode>>>;

/// A change to the directory, which reaches the disk whole or not at all.
struct Relink {
    removed: Option<String>,
    added: Option<(String, Rc<RefCell<Inode>>)>,
}

impl Relink {
    fn apply(&self, names: &mut Names) {
        if let Some(name) = &self.removed {
            names.remove(name);
        }
        names.extend(self.added.clone());
    }
}

#[derive(Default)]
pub struct State {
    names: Names,
    synced_names: Names,
    unsynced: Vec<Relink>,
    pub activity: Activity,
    /// This sync does nothing.
    pub omitted: Option<SyncCall>,
    pub is_full: bool,
    pub cannot_map: bool,
    /// The process ends after this many more changes to the disk, in the middle of whatever it does.
    pub changes_left: Option<u32>,
}

impl State {
    pub fn has_ended(&self) -> bool {
        self.changes_left == Some(0)
    }

    fn spend_change(&mut self) -> io::Result<()> {
        if self.has_ended() {
            return Err(io::Error::other("the process has ended"));
        }
        self.changes_left = self.changes_left.map(|left| left - 1);
        Ok(())
    }

    fn inode(&self, name: &str) -> io::Result<Rc<RefCell<Inode>>> {
        self.names.get(name).cloned().ok_or(ErrorKind::NotFound.into())
    }

    fn relink(&mut self, relink: Relink) -> io::Result<()> {
        self.spend_change()?;
        relink.apply(&mut self.names);
        self.unsynced.push(relink);
        Ok(())
    }

    fn omits(&self, of: Synced) -> bool {
        self.omitted == Some(SyncCall { during: self.activity, of })
    }

    /// Either nothing that is unsynced survives, or some of it: any of the changes to the
    /// directory, and any start of what was appended to a file.
    pub fn lose_power(&mut self, random: &mut Rng) {
        let keeps_some = random.bool();
        for relink in std::mem::take(&mut self.unsynced) {
            if keeps_some && random.bool() {
                relink.apply(&mut self.synced_names);
            }
        }
        self.names = self.synced_names.clone();
        for inode in self.names.values() {
            let Inode { written, synced } = &mut *inode.borrow_mut();
            let written = written.get_mut();
            let longest = if keeps_some { written.len() } else { synced.len() };
            written.truncate(random.usize(synced.len()..=longest));
            synced.clone_from(written);
        }
    }

    pub fn flip_bit(&mut self, name: &str, random: &mut Rng) {
        let Inode { written, synced } = &mut *self.names[name].borrow_mut();
        if !synced.is_empty() {
            let at = random.usize(..synced.len());
            synced[at] ^= 1;
            written.get_mut()[at] ^= 1;
        }
    }

    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let bytes = |inode: &Rc<RefCell<Inode>>| inode.borrow().written.get_ref().clone();
        self.names.iter().map(|(name, inode)| (name.clone(), bytes(inode))).collect()
    }
}

#[derive(Clone, Default)]
pub struct SimulatedDisk(Rc<RefCell<State>>);

impl SimulatedDisk {
    pub fn state(&self) -> RefMut<'_, State> {
        self.0.borrow_mut()
    }
}

impl Disk for SimulatedDisk {
    type Bytes = Vec<u8>;
    type File = File;

    fn list(&self) -> io::Result<Vec<String>> {
        Ok(self.state().names.keys().cloned().collect())
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        Ok(self.state().inode(name)?.borrow().written.get_ref().clone())
    }

    fn map(&self, name: &str) -> Result<Snapshot<Vec<u8>>, carom_table::Error> {
        if self.state().cannot_map {
            return Err(io::Error::from(ErrorKind::OutOfMemory).into());
        }
        Snapshot::open(self.read(name)?)
    }

    fn equip(
        &self,
        snapshot: Snapshot<Vec<u8>>,
        _: &str,
        _: u64,
    ) -> Result<Snapshot<Vec<u8>>, Error> {
        Ok(snapshot)
    }

    fn create(&self, name: &str) -> io::Result<File> {
        let mut state = self.state();
        if state.names.contains_key(name) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        let inode = Rc::<RefCell<Inode>>::default();
        state.relink(Relink { removed: None, added: Some((name.into(), inode.clone())) })?;
        Ok(File { disk: self.clone(), inode })
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let mut state = self.state();
        let added = Some((to.into(), state.inode(from)?));
        state.relink(Relink { removed: Some(from.into()), added })
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        let mut state = self.state();
        state.inode(name)?;
        state.relink(Relink { removed: Some(name.into()), added: None })
    }

    fn sync(&self, name: &str) -> io::Result<()> {
        let mut state = self.state();
        state.spend_change()?;
        let inode = state.inode(name)?;
        if !state.omits(Synced::File) {
            let Inode { written, synced } = &mut *inode.borrow_mut();
            synced.clone_from(written.get_ref());
        }
        Ok(())
    }

    fn sync_directory(&self) -> io::Result<()> {
        let mut state = self.state();
        state.spend_change()?;
        if !state.omits(Synced::Directory) {
            state.synced_names = state.names.clone();
            state.unsynced.clear();
        }
        Ok(())
    }

    fn describe(&self, name: &str) -> String {
        format!("data/{name}")
    }
}

pub struct File {
    disk: SimulatedDisk,
    inode: Rc<RefCell<Inode>>,
}

impl Write for File {
    /// A full disk takes the start of a write, as if that fitted into the file's last block.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut state = self.disk.state();
        state.spend_change()?;
        let written = &mut self.inode.borrow_mut().written;
        if state.is_full {
            written.write_all(&bytes[..bytes.len() / 2])?;
            return Err(ErrorKind::StorageFull.into());
        }
        written.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inode.borrow_mut().written.seek(to)
    }
}
