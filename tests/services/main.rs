//! Checks that need root or other programs. `.ci/run` installs those, and runs
//! `cargo test --test services`.

#[path = "../harness/mod.rs"]
mod harness;

mod browser;
mod dashboard;
mod full_disk;
mod openapi;
mod peers;
