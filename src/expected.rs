//! What a server that holds some link files must answer.

use crate::args::files::LinkFiles;
use anyhow::{Result, ensure};
use carom_engine::http::Now;
use carom_load::{Links, Synthetic};
use std::collections::HashSet;

struct Exchange {
    host: Box<str>,
    target: Box<str>,
    status: u16,
    location: Box<str>,
}

pub struct Expected(Vec<Exchange>);

impl Expected {
    /// Bad and repeated rows are left out, as `--skip-bad` leaves them out of a table.
    pub fn read(files: &LinkFiles) -> Result<Self> {
        let (mut exchanges, mut seen, now_ms) = (Vec::new(), HashSet::new(), Now::read().unix_ms);
        for input in files.inputs() {
            carom_loader::read(&input, &files.options(), &mut |_, link| {
                let first =
                    link.into_iter().filter(|link| seen.insert(link.table_key().into_owned()));
                exchanges.extend(first.map(|link| {
                    let (status, location) = link.answer(now_ms);
                    Exchange {
                        host: link.key.domain().into(),
                        target: link.key.target().into(),
                        status,
                        location: location.into(),
                    }
                }));
                true
            })?;
        }
        ensure!(!exchanges.is_empty(), "the files hold no link to ask for");
        Ok(Self(exchanges))
    }
}

impl Links for Expected {
    fn count(&self) -> u64 {
        self.0.len() as u64
    }

    fn write_target(&self, link: u64, out: &mut Vec<u8>) {
        match self.0.get(link as usize) {
            Some(exchange) => out.extend_from_slice(exchange.target.as_bytes()),
            None => out.extend(b"/unknown-".iter().chain(&Synthetic::code(link))),
        }
    }

    fn host(&self, link: u64) -> Option<&str> {
        self.0.get(link as usize).map(|exchange| &*exchange.host).filter(|host| !host.is_empty())
    }

    fn is_right(&self, link: u64, status: u16, location: &[u8]) -> bool {
        self.0.get(link as usize).map_or(status == 404, |exchange| {
            status == exchange.status && location == exchange.location.as_bytes()
        })
    }
}
