//! Latency with and without stalls.
//!
//! A virtual machine's host stalls it for milliseconds in most turns, which then sets their p99. So a
//! turn is cut into windows, and those with no stall are also counted by themselves. A server's own
//! stalls are left out with the host's, and show only as a larger share of stalled windows.

use crate::results::{Results, Spread};
use carom_load::{Generator, Report};
use std::{io, time::Duration};

const WINDOW: Duration = Duration::from_millis(20);
/// A window in which one answer takes this long has a stall.
const STALL_US: f64 = 1000.0;

/// One server's turns, less their stalls.
#[derive(Default)]
pub struct BetweenStalls {
    /// For each turn. It is `None` if all its windows had a stall.
    p99_us: Vec<Option<f64>>,
    windows: usize,
    stalled_windows: usize,
}

impl BetweenStalls {
    /// Gives the whole turn, with its stalls.
    pub fn take_turn(&mut self, generator: &mut Generator, turn: Duration) -> io::Result<Report> {
        let count = turn.div_duration_f64(WINDOW).ceil() as u32;
        let windows: Vec<_> =
            (0..count).map(|_| generator.run(turn / count)).collect::<Result<_, _>>()?;
        let mut whole = Report::default();
        let mut steady = Report::default();
        for window in &windows {
            whole.add(window);
            if window.latency_us(100.0) < STALL_US {
                steady.add(window);
            } else {
                self.stalled_windows += 1;
            }
        }
        self.windows += windows.len();
        self.p99_us.push((steady.right > 0).then(|| steady.latency_us(99.0)));
        Ok(whole)
    }

    /// Both must have taken the same turns.
    pub fn compare(&self, other: &Self, name: &str, results: &mut Results) {
        let pairs = self.p99_us.iter().zip(&other.p99_us).filter_map(|(a, b)| a.zip(*b));
        let (ours, theirs): (Vec<_>, Vec<_>) = pairs.unzip();
        let p99 = if ours.is_empty() {
            "no turn to compare".into()
        } else {
            let ratio = Spread::ratio(&ours, &theirs);
            format!("{ratio}, from {} µs to {} µs", Spread::of(theirs), Spread::of(ours))
        };
        results.figure(&format!("{name}, between stalls"), p99);
        let [ours, theirs] = [self, other].map(|it| 100 * it.stalled_windows / it.windows);
        results.figure("Windows with a stall", format!("{ours}% against {theirs}%"));
    }
}
