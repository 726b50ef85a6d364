//! What waits in the world's queue for its time to come.

use carom_engine::replica::{Event, Job};
use carom_table::feed::Poll;

pub enum Message {
    Start(usize),
    /// For one process, and dropped if that has ended.
    Task {
        engine: usize,
        process: u64,
        task: Task,
    },
    Poll(Call),
}

pub enum Task {
    Deliver(Event<Vec<u8>>),
    SyncJournal,
    Job { snapshot_number: u64, job: Job<Vec<u8>> },
}

#[derive(Clone)]
pub struct Call {
    pub engine: usize,
    pub process: u64,
    pub id: u64,
    pub poll: Poll,
    pub to_relay: bool,
    /// Set once it has arrived.
    pub held_until_ms: Option<u64>,
    pub is_counted: bool,
}
