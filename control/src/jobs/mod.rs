//! What control does by itself. With several controls, one of them takes each turn at a job.

pub mod acme;
pub mod archive;
mod clock;
pub mod edge;
pub mod other_controls;
pub mod purge;
pub mod rescan;
pub mod threat_scan;
pub mod unsound;
pub mod upkeep;
