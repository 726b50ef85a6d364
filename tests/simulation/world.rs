//! Everything in one simulation, and its clock.

use crate::{
    control::Control,
    disk::{SimulatedDisk, SyncCall},
    machine::Engine,
    message::Message,
    store::{History, KEYS, Store},
};
use carom_engine::{replica::Settings, storage::Storage};
use carom_table::Status;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

const TICK_MS: u64 = 10;
const ENGINES: usize = 2;

pub struct World {
    pub random: Rng,
    pub now_ms: u64,
    pub engines: Vec<Engine>,
    pub control: Control,
    pub is_control_up: bool,
    pub network_faults_percent: u32,
    pub history: History,
    pub backups: Vec<Store>,
    /// Stores that control has been restarted without.
    pub set_aside: Vec<Store>,
    /// The name of each store that has been restored over another, with that one's.
    pub restores: BTreeSet<(String, String)>,
    pub events: Vec<String>,
    prints_events: bool,
    /// By the time of their arrival, and then in the order of sending.
    messages: BTreeMap<(u64, u64), Message>,
    sent: u64,
}

impl World {
    pub fn new(seed: u64, omitted: Option<SyncCall>, prints_events: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut history = History::default();
        // The store and the engines' files are from a carom whose positions name no store.
        let is_upgraded = random.u8(..4) == 0;
        let mut store =
            Store::new(if is_upgraded { "first.0" } else { "first" }.into(), &mut history);
        store.set(KEYS[0], Status::Found, &mut history);
        let mut new_engine = |at| {
            let disk = SimulatedDisk::default();
            if is_upgraded {
                let file = store.snapshot(&store.head().to_string());
                Storage::new(disk.clone()).install(1, "a snapshot", &file[..], |_| Ok(())).unwrap();
            }
            disk.state().omitted = omitted;
            let settings = Settings {
                controls: if at > 0 && random.bool() { 2 } else { 1 },
                has_archive: random.bool(),
                accepted_store: None,
                stale_after_ms: Some(2000),
                overlay_bytes_max: 1 << random.u32(11..17),
            };
            Engine::new(settings, disk)
        };
        let mut world = Self {
            engines: (0..ENGINES).map(&mut new_engine).collect(),
            random,
            now_ms: 0,
            backups: vec![store.clone()],
            control: Control::start(store),
            is_control_up: true,
            network_faults_percent: 0,
            history,
            set_aside: Vec::new(),
            restores: BTreeSet::new(),
            events: Vec::new(),
            prints_events,
            messages: BTreeMap::new(),
            sent: 0,
        };
        for at in 0..ENGINES {
            world.send(0, Message::Start(at));
        }
        world
    }

    pub fn send(&mut self, delay_ms: u64, message: Message) {
        self.sent += 1;
        self.messages.insert((self.now_ms + delay_ms, self.sent), message);
    }

    pub fn pass_time(&mut self, duration_ms: u64) {
        for _ in 0..duration_ms.div_ceil(TICK_MS) {
            self.now_ms += TICK_MS;
            while let Some(next) =
                self.messages.first_entry().filter(|it| it.key().0 <= self.now_ms)
            {
                let message = next.remove();
                self.receive(message);
            }
            for at in 0..ENGINES {
                self.tick_engine(at);
            }
        }
    }

    /// Whether a chain of restores leads from the one store to the other.
    pub fn has_replaced(&self, new: &str, old: &str) -> bool {
        let mut replaced = BTreeSet::from([new]);
        for _ in &self.restores {
            for (restored, live) in &self.restores {
                if replaced.contains(restored.as_str()) {
                    replaced.insert(live);
                }
            }
        }
        replaced.contains(old)
    }

    pub fn note(&mut self, engine: usize, what: &str) {
        self.log(&format!("engine {engine} {what}"));
    }

    pub fn log(&mut self, what: &str) {
        let event = format!("{:>6} ms: {what}", self.now_ms);
        if self.prints_events {
            println!("{event}");
        }
        self.events.push(event);
    }
}
