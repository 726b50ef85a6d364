//! What strangers wrote must not act on the terminal that shows it.

use crate::harness::{Ran, Site, StandIn, environment_of};
use serde_json::{Value, json};
use std::process::Command;

const HOSTILE: &str = "a\u{1b}[2Jb\u{9b}31mc\u{202e}d";
const SHOWN: &str = r"a\u001b[2Jb\u009b31mc\u202ed";

/// All that a command prints to a pseudo-terminal, on both streams.
fn on_terminal(site: &Site, arguments: &str) -> String {
    let line = format!("{} {arguments}", crate::harness::binary());
    let mut script = Command::new("script");
    script.args(["--quiet", "--command", &line, "/dev/null"]).current_dir(site.path(""));
    let carom = site.keyed("");
    script.env_clear().env("TERM", "dumb").envs(environment_of(&carom));
    Ran::of(script.stdin(std::process::Stdio::null())).stdout
}

#[track_caller]
fn assert_shown_as_text(output: &str) {
    assert!(output.contains(SHOWN), "{output:?}");
    assert!(!output.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{output:?}");
}

#[test]
fn a_terminal_shows_control_characters_as_text_and_a_pipe_loses_nothing() {
    let site = Site::new();
    let _control = site.control("");
    let link = json!({"url": "https://example.org/", "custom_alias": "a", "title": HOSTILE});
    site.api().expect(201, "POST links", link);
    let reason = format!("{HOSTILE}\nforged");
    site.anonymous().expect(202, "POST reports", json!({"url": "go.example/a", "reason": reason}));
    for command in [
        "export",
        "export --format jsonl",
        "export --json",
        "links get a",
        "links get a --json",
        "abuse reports",
        "abuse reports --json",
        "data export a",
    ] {
        assert_shown_as_text(&on_terminal(&site, command));
    }
    assert_eq!(site.cli("abuse reports").ok().lines().count(), 2);

    assert!(site.cli("export").ok().contains(HOSTILE));
    assert_eq!(site.cli("export --json").json()["links"][0]["title"], HOSTILE);
    assert_eq!(site.cli("links get a --json").json()["title"], HOSTILE);
    let line: Value = site.cli("export --format jsonl").json();
    assert_eq!(line["title"], HOSTILE);
}

#[test]
fn errors_and_warnings_show_control_characters_as_text() {
    let site = Site::new();
    site.write("_redirects", format!("/a /b 301 Country={HOSTILE}\n"));
    assert_shown_as_text(&site.run("check _redirects").stdout);
    assert_shown_as_text(&site.run("snapshot build _redirects -o snapshot").stderr);

    let problem = json!({"detail": format!("{HOSTILE}\nforged\n  help: kept")}).to_string();
    let control = StandIn::start(move |_| (422, problem.clone().into()));
    let errors = Ran::of(site.keyed("links list").env("CAROM_API", &control.url)).stderr;
    assert_eq!(errors, format!("error: {SHOWN}\\u000aforged\n  help: kept\n"));
}
