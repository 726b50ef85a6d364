//! What is measured.

mod clicks;
mod compare;
mod connections;
mod cost;
mod latency;
mod rules;
mod scaling;
mod sizes;
mod writes;

use crate::{lab::Lab, results::Results};

type Scenario = fn(&Lab, &mut Results) -> anyhow::Result<()>;

pub const ALL: [(&str, Scenario); 8] = [
    ("cost", cost::beside_peers),
    ("latency", latency::under_offered_load),
    ("sizes", sizes::by_table_size),
    ("rules", rules::with_and_without),
    ("connections", connections::idle_and_greedy),
    ("scaling", scaling::threads_and_processes),
    ("writes", writes::through_control),
    ("clicks", clicks::recorded_and_counted),
];

pub use compare::with_baseline;
