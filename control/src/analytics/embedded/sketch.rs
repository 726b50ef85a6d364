//! Counting distinct visitors: exactly while they are few, then by HyperLogLog.
//!
//! Written here because its bytes are stored, and must not change with a library's version.

use serde::{Deserialize, Serialize};

/// A standard error of 0.6%.
const INDEX_BITS: u32 = 15;
const RANK_BITS: u32 = 32 - INDEX_BITS;
const EXACT_MAX: usize = 4096;

#[derive(Default, Serialize, Deserialize)]
pub struct Sketch {
    /// Sorted. Empty once there are registers.
    exact: Vec<u32>,
    registers: Vec<u8>,
}

impl Sketch {
    pub fn extend(&mut self, hashes: impl Iterator<Item = u32>) {
        self.exact.extend(hashes);
        if self.registers.is_empty() {
            self.exact.sort_unstable();
            self.exact.dedup();
            if self.exact.len() <= EXACT_MAX {
                return;
            }
        }
        self.registers.resize(1 << INDEX_BITS, 0);
        for hash in self.exact.drain(..) {
            let register = &mut self.registers[(hash >> RANK_BITS) as usize];
            let rank = (hash << INDEX_BITS).leading_zeros().min(RANK_BITS) as u8 + 1;
            *register = rank.max(*register);
        }
    }

    /// By Ertl's improved estimator, which needs no table of corrections.
    pub fn count(&self) -> u64 {
        if self.registers.is_empty() {
            return self.exact.len() as u64;
        }
        let mut with_rank = [0.0; RANK_BITS as usize + 2];
        for &rank in &self.registers {
            with_rank[usize::from(rank).min(RANK_BITS as usize + 1)] += 1.0;
        }
        let registers = self.registers.len() as f64;
        let ranked: f64 =
            (1..).zip(&with_rank[1..]).map(|(rank, count)| count / 2f64.powi(rank)).sum();
        let empty = with_rank[0] / registers;
        let sigma = empty
            + (1..40).map(|term| empty.powf(2f64.powi(term)) * 2f64.powi(term - 1)).sum::<f64>();
        (registers * registers / (2.0 * std::f64::consts::LN_2) / (registers * sigma + ranked))
            .round() as u64
    }
}

#[test]
fn is_within_two_percent_at_every_size() {
    let mut sketch = Sketch::default();
    let mut random = fastrand::Rng::with_seed(3);
    let mut added = 0;
    for size in [1, 100, 4096, 4097, 20_000, 80_000, 200_000, 2_000_000] {
        let hashes: Vec<_> = (added..size).map(|_| random.u32(..)).collect();
        sketch.extend(hashes.iter().chain(&hashes).copied());
        added = size;
        assert!(sketch.count().abs_diff(size) <= size / 50, "{} for {size}", sketch.count());
    }
}
