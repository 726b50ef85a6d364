//! Control and an engine on a disk that fills up.

use crate::harness::{ADMIN, Ran, Site, eventually};
use serde_json::json;
use std::{fs, path::PathBuf, process::Command};

struct Mounted(PathBuf);

impl Drop for Mounted {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[test]
fn writes_are_refused_clearly_redirects_go_on_and_both_recover() {
    let site = Site::new();
    let disk = Mounted(site.path("carom-data"));
    fs::create_dir(&disk.0).unwrap();
    Ran::of(Command::new("mount").args(["-t", "tmpfs", "-o", "size=8m", "tmpfs"]).arg(&disk.0))
        .ok();
    let (api, servers) = site.both("");
    api.alias(201, "before");
    fs::write(disk.0.join("filler"), vec![1; 8 << 20]).unwrap_err();
    let link = json!({"url": format!("https://example.org/{}", "x".repeat(5000))});
    let mut codes = Vec::new();
    let answers = (0..1000).map(|_| api.send("POST links", &link));
    let refusal = answers
        .inspect(|answer| codes.extend(answer.json()["short_code"].as_str().map(String::from)))
        .find(|answer| answer.status != 201)
        .unwrap();
    assert!(
        refusal.status == 503
            && refusal.body.contains("disk is full")
            && refusal.header("retry-after").is_some(),
        "{refusal:?}"
    );
    assert_eq!(site.visit("/before"), "302 https://example.org/before");
    fs::remove_file(disk.0.join("filler")).unwrap();
    codes.push(api.shorten("https://example.org/after"));
    eventually("the engine to save again", || site.metric(ADMIN, "carom_changes_unsaved") == 0.0);
    drop(servers);
    let _engine = site.follower("");
    codes.iter().for_each(|code| assert!(site.visit(&format!("/{code}")).starts_with("302")));
}
