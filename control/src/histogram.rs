//! Durations, counted as Prometheus wants them.

use std::{fmt::Write, sync::Mutex, time::Duration};

const BOUNDS_S: [f64; 11] =
    [0.00025, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, f64::INFINITY];

#[derive(Default)]
pub struct Histogram(Mutex<Totals>);

#[derive(Clone, Copy, Default)]
struct Totals {
    /// For each bound, how many durations were no longer than it.
    counts: [u64; BOUNDS_S.len()],
    sum_s: f64,
}

impl Histogram {
    pub fn record(&self, took: Duration) {
        let took_s = took.as_secs_f64();
        let mut totals = self.0.lock().expect("no holder panics");
        for (count, bound_s) in totals.counts.iter_mut().zip(BOUNDS_S) {
            if took_s <= bound_s {
                *count += 1;
            }
        }
        totals.sum_s += took_s;
    }

    pub fn write(&self, name: &str, help: &str, text: &mut String) {
        let Totals { counts, sum_s } = *self.0.lock().expect("no holder panics");
        let _ = writeln!(text, "# HELP carom_{name} {help}\n# TYPE carom_{name} histogram");
        for (count, bound_s) in counts.iter().zip(BOUNDS_S) {
            let bound = bound_s.to_string().replace("inf", "+Inf");
            let _ = writeln!(text, "carom_{name}_bucket{{le=\"{bound}\"}} {count}");
        }
        let [.., count_of_all] = counts;
        let _ = writeln!(text, "carom_{name}_sum {sum_s}\ncarom_{name}_count {count_of_all}");
    }
}
