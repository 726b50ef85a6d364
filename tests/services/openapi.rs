//! The API against its own OpenAPI document.

use crate::harness::{API, KEY, Ran, Site};
use std::process::Command;

#[test]
fn schemathesis_finds_no_5xx_and_no_mismatch() {
    let site = Site::new();
    let (_, _servers) = site.both("");
    // Left out: that all schema-valid data is accepted. A URL or a cursor can fit and be refused.
    let checks = "--checks all --exclude-checks positive_data_acceptance";
    let mut command = Command::new("schemathesis");
    command
        .current_dir(site.path(""))
        .args(["run", &format!("http://{}/api/v1/openapi.json", site.address(API))]);
    command
        .args([
            "--header",
            &format!("Authorization: Bearer {KEY}"),
            "--seed",
            "1",
            "--max-examples",
            "25",
        ])
        .args(checks.split(' '));
    println!("{}", Ran::of(&mut command).ok());
}
