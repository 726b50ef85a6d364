//! What a server that holds some link files must answer.

use crate::{args::files::LinkFiles, progress::Progress};
use anyhow::{Result, ensure};
use carom_engine::Now;
use carom_load::{Links, Synthetic};
use carom_loader::{Checker, Probe};

pub struct Expected(Vec<Probe>);

impl Expected {
    /// Bad rows are left out, as `--skip-bad` leaves them out of a table. So are the links that
    /// are guarded, or do not answer all visitors alike.
    pub fn read(files: &LinkFiles) -> Result<Self> {
        let inputs = files.inputs();
        let scratch = std::env::temp_dir();
        let mut staged = Progress::during(&inputs, true, |progress| {
            carom_loader::stage(&inputs, &scratch, &files.options(), true, progress)
        })?;
        let mut checker = Checker::new(&staged, Now::read().unix_ms);
        let mut probes = Vec::new();
        while let Some(more) = checker.next_probes(&mut staged)? {
            probes.extend(more.into_iter().filter(|probe| probe.can_be_sent));
        }
        ensure!(!probes.is_empty(), "the files hold no link to ask for");
        Ok(Self(probes))
    }
}

impl Links for Expected {
    fn count(&self) -> u64 {
        self.0.len() as u64
    }

    fn write_target(&self, link: u64, out: &mut Vec<u8>) {
        match self.0.get(link as usize) {
            Some(probe) => out.extend_from_slice(probe.target.as_bytes()),
            None => out.extend(b"/unknown-".iter().chain(&Synthetic::code(link))),
        }
    }

    fn host(&self, link: u64) -> Option<&str> {
        self.0.get(link as usize).map(|probe| &*probe.host).filter(|host| !host.is_empty())
    }

    fn is_right(&self, link: u64, status: u16, location: &[u8]) -> bool {
        self.0.get(link as usize).map_or(status == 404, |probe| {
            status == probe.status && location == probe.location.as_bytes()
        })
    }
}
