//! What is measured.

mod cost;

use crate::{lab::Lab, results::Results};

type Scenario = fn(&Lab, &mut Results) -> anyhow::Result<()>;

pub const ALL: [(&str, Scenario); 1] = [("cost", cost::beside_peers)];
