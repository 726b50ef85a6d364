//! An engine's machine: its disk, the process that may be running on it, and what it has promised.

use crate::{
    disk::SimulatedDisk,
    store::{DOMAIN, KEYS, Links, SPARE_KEYS},
};
use carom_engine::{
    replica::{Replica, Settings},
    storage::Storage,
};
use carom_table::{Lookups, Stall, Table, Target, Visit};
use std::collections::VecDeque;

pub struct Process {
    /// Tells the messages for this process from those for the ones before it.
    pub id: u64,
    pub replica: Replica<Vec<u8>>,
    pub storage: Storage<SimulatedDisk>,
    /// What the cores have.
    pub served: Table<Vec<u8>>,
    /// Until the cores have a table, they answer 503.
    pub is_serving: bool,
    /// Its polls go to the first engine, and not to control.
    pub uses_relay: bool,
}

pub struct Engine {
    pub settings: Settings,
    pub disk: SimulatedDisk,
    pub process: Option<Process>,
    pub loses_power_at_end: bool,
    /// A bit of its snapshot has been flipped since its last download.
    pub is_corrupted: bool,
    /// The last position that it has had.
    pub position: String,
    /// The order of the oldest version that a restart may bring back.
    pub durable: Option<usize>,
    pub saved: VecDeque<SavedVersion>,
}

/// A version that an engine has reported as saved.
pub struct SavedVersion {
    pub order: usize,
    /// From this time on, it has to survive a loss of power.
    pub durable_at_ms: u64,
}

impl Engine {
    pub fn new(settings: Settings, disk: SimulatedDisk) -> Self {
        Self {
            settings,
            disk,
            process: None,
            loses_power_at_end: false,
            is_corrupted: false,
            position: String::new(),
            durable: None,
            saved: VecDeque::new(),
        }
    }

    pub fn running(&mut self) -> &mut Process {
        self.process.as_mut().expect("the engine is running")
    }
}

impl Process {
    pub fn look_up(&self, key: &str) -> Result<Option<(carom_table::Status, String)>, Stall> {
        let mut lookups = Lookups::default();
        let ticket =
            lookups.ask(&self.served, Target { path: key.as_bytes(), ..Target::default() });
        let record = lookups.take(&self.served, ticket, &Visit::default())?.map(|it| it.record);
        Ok(record.map(|it| (it.status, String::from_utf8_lossy(it.destination).into())))
    }

    pub fn served_links(&self) -> Links {
        let found = |key| Some((key, self.look_up(key).expect("the table is sound")?));
        Links {
            by_key: KEYS.into_iter().chain(SPARE_KEYS).filter_map(found).collect(),
            is_taken_down: self.served.takedowns.covers(format!("https://{DOMAIN}/").as_bytes()),
        }
    }
}
