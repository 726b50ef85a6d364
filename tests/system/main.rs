//! The binary as users run it.

#[path = "../harness/mod.rs"]
mod harness;

mod confine;
mod connections;
mod loading;
mod settings;
mod snapshots;
