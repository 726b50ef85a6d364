//! The API against its own OpenAPI document.

use crate::harness::{API, KEY, Ran, Site};
use std::process::Command;

#[test]
fn schemathesis_finds_no_5xx_and_no_mismatch() {
    let site = Site::new();
    let _servers = site.both("");
    // A URL or a cursor can fit its schema and be refused, and a bulk create refuses each bad link
    // within an answer of 200. To a sync, no body is an empty file. A revoked key stays on record.
    site.write(
        "schemathesis.toml",
        "checks.positive_data_acceptance.enabled = false\n\
[[operations]]\ninclude-path = '/api/v1/bulk'\nchecks.negative_data_rejection.enabled = false\n\
[[operations]]\ninclude-path = '/api/v1/sets/{name}'\nchecks.negative_data_rejection.enabled = false\n\
[[operations]]\ninclude-path = '/api/v1/keys/{id}'\nchecks.use_after_free.enabled = false\n",
    );
    let mut command = Command::new("schemathesis");
    command
        .current_dir(site.path(""))
        .args(["run", &format!("http://{}/api/v1/openapi.json", site.address(API))]);
    command.args([
        "--header",
        &format!("Authorization: Bearer {KEY}"),
        "--seed",
        "1",
        "--max-examples",
        "25",
    ]);
    println!("{}", Ran::of(&mut command).ok());
}
