//! Signed URLs that OpenSSL has made.

use crate::harness::{Ran, Site};
use std::process::Command;

const PAGE: &str = "https://example.org/~page?a=1#top";

#[test]
fn the_manuals_shell_function_signs_as_control_does() {
    let site = Site::new();
    let (api, _servers) = site.both("");
    api.alias(201, "mail");
    let secret = site.cli("signing-keys add mail").ok();
    let mut blocks = include_str!("../../docs/signed.md").split("```");
    let function = blocks.find_map(|block| block.split_once("sign mail 7")).unwrap().0;
    let script = format!("{}sign mail 1 {secret} 0 '{PAGE}'", function.trim_start_matches("sh"));
    let path = format!("/{}", Ran::of(Command::new("sh").args(["-c", &script])).ok());
    assert_eq!(site.visit(&path), format!("302 {PAGE}"));
    assert_eq!(
        site.cli(&format!("sign {PAGE} --link mail")).ok(),
        format!("https://go.example{path}")
    );
}
