//! Engines' replicas and control's feed, run against each other in virtual time. The state machines
//! and the storage code are those of the product; the network, the disks and the store are not.
//!
//! A seed decides everything that happens. `CAROM_SIM_SEEDS=10000` runs more of them, and
//! `CAROM_SIM_SEED=N` replays one and prints its events.

mod cases;
mod control;
mod disk;
mod engine;
mod faults;
mod machine;
mod message;
mod network;
mod recovery;
mod store;
mod world;

use disk::{Activity, SyncCall, Synced};
use std::{collections::BTreeSet, ops::Range, panic};
use world::World;

const SEEDS_DEFAULT: u64 = 300;
const FAILURES_SHOWN_MAX: usize = 20;

fn variable(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect(name))
}

fn seeds() -> Range<u64> {
    match variable("CAROM_SIM_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..variable("CAROM_SIM_SEEDS").unwrap_or(SEEDS_DEFAULT),
    }
}

/// Gives all that has happened, or the message of the check that has failed.
fn simulate(seed: u64, omitted: Option<SyncCall>) -> Result<Vec<String>, String> {
    let run = || {
        let mut world = World::new(seed, omitted, variable("CAROM_SIM_SEED").is_some());
        world.suffer();
        world.recover();
        world.events
    };
    panic::catch_unwind(run).map_err(|cause| match cause.downcast::<String>() {
        Ok(message) => *message,
        Err(cause) => cause.downcast_ref::<&str>().copied().unwrap_or_default().into(),
    })
}

#[test]
fn every_seed_keeps_the_promises() {
    let failure = |seed| Some(format!("seed {seed}: {}", simulate(seed, None).err()?));
    let failures: Vec<_> = seeds().filter_map(failure).take(FAILURES_SHOWN_MAX).collect();
    assert!(
        failures.is_empty(),
        "{}\nreplay one with: CAROM_SIM_SEED=N cargo test --test simulation every_seed",
        failures.join("\n")
    );
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 0..5 {
        assert_eq!(simulate(seed, None).unwrap(), simulate(seed, None).unwrap());
    }
}

#[test]
fn the_seeds_reach_the_hard_cases() {
    let mut unseen = BTreeSet::from([
        "is refused as foreign",
        "takes another store",
        "downloads from the archive",
        "downloads from the relay",
        "cannot open its files",
        "finds its snapshot damaged",
        "is busy",
        "hears of a block with a full disk and an outdated table",
        "learns its store's name",
    ]);
    for seed in 0..SEEDS_DEFAULT {
        let events = simulate(seed, None).unwrap();
        unseen.retain(|case| !events.iter().any(|event| event.ends_with(case)));
        if unseen.is_empty() {
            return;
        }
    }
    panic!("no engine {unseen:?}");
}

#[test]
fn without_any_one_of_the_syncs_a_loss_of_power_loses_changes() {
    for during in [Activity::Job, Activity::Journalling, Activity::Recovery] {
        for of in [Synced::File, Synced::Directory] {
            let omitted = SyncCall { during, of };
            let failure = (0..SEEDS_DEFAULT).find_map(|seed| simulate(seed, Some(omitted)).err());
            let failure = failure.unwrap_or_else(|| panic!("nothing needs {omitted:?}"));
            assert!(failure.contains("has lost"), "{omitted:?}: {failure}");
        }
    }
}
