//! Checks that need root or other programs. `.ci/run` installs those, and runs
//! `cargo test --test services`.

#[path = "../harness/mod.rs"]
mod harness;

mod acme;
mod browser;
mod clients;
mod dashboard;
mod full_disk;
mod monitoring;
mod openapi;
mod peers;
