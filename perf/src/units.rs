//! The units in which figures are reported.

use std::time::Duration;

pub const MIB: u64 = 1 << 20;

pub fn mib(bytes: u64) -> f64 {
    bytes as f64 / MIB as f64
}

pub fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
