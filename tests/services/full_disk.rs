//! Control and an engine on a disk that fills up.

use crate::harness::{ADMIN, Ran, Site, eventually};
use serde_json::json;
use std::{fs, path::PathBuf, process::Command};

struct Mounted(PathBuf);

impl Mounted {
    fn tmpfs(path: PathBuf) -> Self {
        fs::create_dir_all(&path).unwrap();
        Ran::of(Command::new("mount").args(["-t", "tmpfs", "-o", "size=8m", "tmpfs"]).arg(&path))
            .ok();
        Self(path)
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[test]
fn writes_are_refused_clearly_redirects_go_on_and_both_recover() {
    let site = Site::new();
    let disk = Mounted::tmpfs(site.path("carom-data"));
    let (api, servers) = site.both("");
    api.alias(201, "before");
    fs::write(disk.0.join("filler"), vec![1; 8 << 20]).unwrap_err();
    let link = json!({"url": format!("https://example.org/{}", "x".repeat(5000))});
    let mut codes = Vec::new();
    let refusal = loop {
        let answer = api.send("POST links", &link);
        if answer.status != 201 {
            break answer;
        }
        codes.push(answer.json()["short_code"].as_str().unwrap().to_owned());
        assert!(codes.len() < 1000, "the full disk has refused nothing");
    };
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
    for code in &codes {
        assert!(site.visit(&format!("/{code}")).starts_with("302"));
    }
}

#[test]
fn an_engine_with_a_full_disk_hears_of_blocks_after_an_erasure_and_a_restore() {
    let site = Site::new();
    let disk = Mounted::tmpfs(site.path("carom-data/engine"));
    let (api, servers) = site.both("");
    api.aliases(201, &["erased", "one", "two"]);
    site.cli("backup saved").ok();
    api.alias(201, "lost");
    fs::write(disk.0.join("filler"), vec![1; 8 << 20]).unwrap_err();

    site.cli("data erase erased").ok();
    site.cli("links block one").ok();
    assert_eq!(["/erased", "/one"].map(|target| site.visit(target)), ["410", "451"]);
    eventually("the alert", || site.metric(ADMIN, "carom_changes_unsaved") == 1.0);

    site.cli("restore saved").ok();
    site.cli("links block two").ok();
    eventually("the block", || site.visit("/two") == "451");
    site.cli("abuse takedown example.org").ok();
    eventually("the takedown", || site.visit("/lost") == "451");

    fs::remove_file(disk.0.join("filler")).unwrap();
    eventually("the restored table", || site.visit("/lost") == "404");
    assert_eq!(site.metric(ADMIN, "carom_changes_unsaved"), 0.0);
    drop(servers);
    let _engine = site.follower("");
    assert_eq!(["/two", "/lost"].map(|target| site.visit(target)), ["451", "404"]);
}
