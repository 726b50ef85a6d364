//! Checks that need root or other programs. `.ci/run` installs those, and runs
//! `cargo test --test services`.

#[path = "../harness/mod.rs"]
mod harness;

mod acme;
mod archive;
mod browser;
mod clickhouse;
mod clients;
mod cluster;
mod dashboard;
mod database_tls;
mod databases;
mod edge;
mod flood_of_changes;
mod full_disk;
mod http3;
mod kafka;
mod libraries;
mod memory_cap;
mod monitoring;
mod openapi;
mod peers;
mod protected;
mod regions;
mod released;
mod sign_in;
mod signed;
mod sockets;
mod steering;
mod vitess;
mod wrong_clock;

fn variables() -> Vec<(&'static str, String)> {
    Vec::new()
}
