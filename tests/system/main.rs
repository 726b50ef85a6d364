//! The binary as users run it.

#[path = "../harness/mod.rs"]
mod harness;

mod access;
mod api;
mod clicks;
mod commands;
mod confine;
mod connections;
mod fixtures;
mod following;
mod kills;
mod loading;
mod moving;
mod settings;
mod snapshots;
mod up;
