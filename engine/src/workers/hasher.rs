//! The thread that runs Argon2.
//!
//! It gives way to a reactor at once, but each check still empties the caches of the CPU that they
//! share. So links that are being guessed at share a slow lane, and the others pass them.

use crate::{errand::Guess, threads};
use carom_link::{HashingMemory, PasswordHash};
use crossbeam_channel::{Receiver, RecvError, Sender, bounded, select, unbounded};
use std::time::{Duration, Instant};

/// Each lane holds a few seconds of checks.
const PROMPT_CHECKS_MAX: usize = 64;
const PACED_CHECKS_MAX: usize = 16;
/// That keeps hashing to about a tenth of a CPU.
const PACED_CHECK_EVERY: Duration = Duration::from_millis(250);
/// Giving the memory of a check back keeps the reactor off its CPU for a millisecond or two, so that
/// waits for a pause.
const MEMORY_KEPT_FOR: Duration = Duration::from_secs(30);

/// Of a link's hash and a password, under a key that only this process has.
pub type Digest = [u8; 32];
pub type Check = (Digest, Guess);

pub struct Checked {
    pub digest: Digest,
    pub hash: Vec<u8>,
    pub is_right: bool,
}

/// The ends of the two queues.
pub struct Lanes<End> {
    pub prompt: End,
    pub paced: End,
}

pub fn start() -> (Lanes<Sender<Check>>, Receiver<Checked>) {
    let (prompt, prompt_checks) = bounded(PROMPT_CHECKS_MAX);
    let (paced, paced_checks) = bounded(PACED_CHECKS_MAX);
    let (results, checked) = unbounded();
    let lanes = Lanes { prompt: prompt_checks, paced: paced_checks };
    threads::spawn("passwords", move || _ = hash_each(&lanes, &results));
    (Lanes { prompt, paced }, checked)
}

/// Runs until the lanes are closed.
fn hash_each(lanes: &Lanes<Receiver<Check>>, results: &Sender<Checked>) -> Result<(), RecvError> {
    threads::run_when_idle();
    let mut memory = HashingMemory::default();
    let mut paced_due = Instant::now();
    loop {
        let check = match lanes.prompt.recv_deadline(paced_due) {
            Ok(check) => check,
            Err(_) => select! {
                recv(lanes.prompt) -> check => check?,
                recv(lanes.paced) -> check => {
                    paced_due = Instant::now() + PACED_CHECK_EVERY;
                    check?
                }
                default(MEMORY_KEPT_FOR) => {
                    memory = HashingMemory::default();
                    continue;
                }
            },
        };
        // A thread that has just woken can be picked ahead of a waiting reactor, whatever its
        // policy, and would then keep the CPU until the next tick.
        std::thread::yield_now();
        let _ = results.send(hash_one(check, &mut memory));
    }
}

fn hash_one((digest, Guess { hash, password, .. }): Check, memory: &mut HashingMemory) -> Checked {
    // Parsing refuses a hash that would take too long, whoever has written the snapshot.
    let parsed = str::from_utf8(&hash).ok().and_then(|text| PasswordHash::parse(text).ok());
    let is_right = parsed.is_some_and(|parsed| parsed.is_of(&password, memory));
    Checked { digest, hash, is_right }
}
