//! Latency between stalls.
//!
//! A virtual machine's host stalls it for milliseconds in most turns, which then sets their p99. So a
//! turn's answers are cut into windows, and those with no stall are also counted by themselves. A
//! server's own stalls are left out with the host's, and show only as more windows with a stall. No
//! target is therefore judged by these figures.

use crate::results::{Results, Spread};
use carom_load::{Generator, Report};
use std::{io, time::Duration};

const WINDOW: Duration = Duration::from_millis(20);
/// A window in which one answer takes this long has a stall.
const STALL: Duration = Duration::from_millis(1);

/// One server's turns in an open loop, less their stalls.
#[derive(Default)]
pub struct BetweenStalls {
    turns: Vec<Turn>,
}

struct Turn {
    /// `None` if most windows had a stall.
    p99_us: Option<f64>,
    stalled_share: f64,
}

impl Turn {
    /// The latencies are in the order of their answers, and there is at least one.
    fn of(latencies: &[Duration], window_count: usize) -> Self {
        let windows = latencies.chunks(latencies.len().div_ceil(window_count));
        let is_steady = |window: &&[Duration]| window.iter().all(|&latency| latency < STALL);
        let mut steady: Vec<_> = windows.filter(is_steady).flatten().collect();
        steady.sort();
        let stalled_share = 1.0 - steady.len() as f64 / latencies.len() as f64;
        let p99 = steady.get(steady.len() * 99 / 100).filter(|_| stalled_share <= 0.5);
        Self { p99_us: p99.map(|p99| p99.as_secs_f64() * 1e6), stalled_share }
    }
}

impl BetweenStalls {
    /// Gives the whole turn, with its stalls.
    pub fn take_turn(&mut self, generator: &mut Generator, turn: Duration) -> io::Result<Report> {
        let (report, latencies) = generator.run_keeping_latencies(turn)?;
        if !latencies.is_empty() {
            self.turns.push(Turn::of(&latencies, turn.div_duration_f64(WINDOW).ceil() as usize));
        }
        Ok(report)
    }

    /// For a first turn that has only opened the connections.
    pub fn forget_first_turn(&mut self) {
        self.turns.remove(0);
    }

    /// Reports its p99 against that of `base`, which must have taken the same turns.
    pub fn compare(&self, base: &Self, name: &str, results: &mut Results) {
        let pairs = self.turns.iter().zip(&base.turns);
        let (ours, bases): (Vec<_>, Vec<_>) =
            pairs.filter_map(|(ours, base)| ours.p99_us.zip(base.p99_us)).unzip();
        let mut p99 = format!("{} of {} turns", ours.len(), self.turns.len());
        if !ours.is_empty() {
            let ratio = Spread::ratio(&ours, &bases);
            let [ours, bases] = [ours, bases].map(|p99s| Spread::of(p99s).median);
            p99 = format!("{ratio}; {ours:.0} µs against {bases:.0}, in {p99}");
        }
        results.figure(&format!("{name}: p99 between stalls"), p99);
        let shares =
            format!("{:.1}% against {:.1}%", self.stalled_percent(), base.stalled_percent());
        results.figure(&format!("{name}: windows with a stall"), shares);
    }

    fn stalled_percent(&self) -> f64 {
        let sum: f64 = self.turns.iter().map(|turn| turn.stalled_share).sum();
        100.0 * sum / self.turns.len() as f64
    }
}
