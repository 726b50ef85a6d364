//! The second part of a simulation: the faults end one after another, and the engines must recover.

use crate::{
    machine::{Engine, Process},
    store::SPARE_KEYS,
    world::World,
};
use carom_table::{Status, feed::Lineage};

/// For messages that are still under way, and for the polls that wait for them.
const QUIET_MS: u64 = 3000;
const BLOCK_MS_MAX: u64 = 1000;
const CONVERGENCE_MS_MAX: u64 = 30_000;

impl World {
    pub fn recover(&mut self) {
        self.log("the network, control and the processes stop failing");
        self.network_faults_percent = 0;
        self.is_control_up = true;
        for engine in &self.engines {
            engine.disk.state().changes_left = None;
        }
        self.pass_time(QUIET_MS);
        // The first block waits behind every change that an engine has missed, so it gets longer.
        self.check_that_a_block_arrives(SPARE_KEYS[0], CONVERGENCE_MS_MAX);
        self.check_that_a_block_arrives(SPARE_KEYS[1], BLOCK_MS_MAX);

        self.log("the disks have room");
        for at in 0..self.engines.len() {
            self.engines[at].disk.state().is_full = false;
            if !self.can_follow(at) {
                self.engines[at].settings.accepted_store = Some(self.control.store.name().into());
                self.end_engine(at);
            }
        }
        self.converge();
        self.check_erasures();

        self.log("control is gone for good");
        self.pass_time(BLOCK_MS_MAX);
        self.is_control_up = false;
        for at in 0..self.engines.len() {
            self.engines[at].loses_power_at_end = true;
            self.end_engine(at);
        }
        self.pass_time(BLOCK_MS_MAX);
        for engine in &mut self.engines {
            assert_eq!(
                engine.running().served_links(),
                self.control.store.links,
                "an engine has lost links"
            );
        }
        self.check_erasures();
    }

    /// Whether the engine has a table, of control's store or of one that this has replaced.
    fn can_follow(&mut self, at: usize) -> bool {
        let replica = &self.engines[at].running().replica;
        replica.has_table()
            && Lineage(&self.control.store.lineage).succeeds(Lineage::of(replica.position()))
    }

    fn check_that_a_block_arrives(&mut self, key: &'static str, within_ms: u64) {
        self.control.store.set(key, Status::Blocked, &mut self.history);
        let deadline_ms = self.now_ms + within_ms;
        let blocked = Ok(Some((Status::Blocked, String::new())));
        for at in 0..self.engines.len() {
            while self.can_follow(at)
                && self.engines[at].running().is_serving
                && self.engines[at].running().look_up(key) != blocked
            {
                assert!(self.now_ms < deadline_ms, "engine {at} has missed the block of {key}");
                self.pass_time(20);
            }
            let is_outdated = !self.engines[at].running().replica.can_share_snapshot();
            if self.can_follow(at) && is_outdated && self.engines[at].disk.state().is_full {
                self.note(at, "hears of a block with a full disk and an outdated table");
            }
        }
    }

    fn converge(&mut self) {
        let deadline_ms = self.now_ms + CONVERGENCE_MS_MAX;
        let head = self.control.store.position();
        let has_converged = |engine: &Engine, now_ms| {
            let Some(Process { replica, .. }) = &engine.process else { return false };
            let status = replica.status(now_ms);
            let is_healthy = status.is_connected && !status.is_unsaved && !status.is_foreign;
            is_healthy && replica.position() == head && replica.can_share_snapshot()
        };
        while let Some(at) =
            self.engines.iter().position(|engine| !has_converged(engine, self.now_ms))
        {
            assert!(self.now_ms < deadline_ms, "engine {at} does not reach {head}");
            self.pass_time(100);
        }
        for engine in &mut self.engines {
            assert_eq!(engine.running().served_links(), self.control.store.links);
        }
    }

    fn check_erasures(&self) {
        for (name, bytes) in self.engines.iter().flat_map(|engine| engine.disk.state().files()) {
            let text = String::from_utf8_lossy(&bytes);
            let kept = self.control.store.erased.iter().find(|erased| text.contains(*erased));
            assert_eq!(kept, None, "{name} still holds an erased destination");
        }
    }
}
