//! The binary as users run it.

#[path = "../harness/mod.rs"]
mod harness;

mod abuse;
mod access;
mod api;
mod clicks;
mod commands;
mod confine;
mod connections;
mod fixtures;
mod following;
mod front;
mod h2;
mod kills;
mod loading;
mod moving;
mod settings;
mod snapshots;
mod tls;
mod up;
mod upgrades;
