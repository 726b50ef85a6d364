//! Vercel's and Firebase's rules, judged by their own libraries.

use crate::{
    comparison::{Outcome, Tally, seeds},
    harness::{Ran, Site},
    words::{Paths, Request, pick, plain_path, some},
};
use fastrand::Rng;
use serde_json::{Value, json};
use std::process::Command;

fn judge(site: &Site, service: &str, requests: &[Request]) -> Vec<Outcome> {
    site.write(
        "targets.json",
        json!(Vec::from_iter(requests.iter().map(|it| &it.target))).to_string(),
    );
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/js/judge.js");
    let judged = Ran::of(Command::new("node").args([program, service]).current_dir(site.path("")));
    let pairs: Vec<(u16, String)> = serde_json::from_value(judged.json()).unwrap();
    pairs.into_iter().map(|(status, location)| Outcome { status, location }).collect()
}

fn compare(service: &str, paths: Paths, configuration: impl Fn(&mut Rng) -> Value) {
    let mut tally = Tally::default();
    for seed in seeds() {
        let site = Site::new();
        let rules = format!("{:#}", configuration(&mut Rng::with_seed(seed)));
        site.write("rules.json", &rules);
        tally.compare(&site, seed, "rules.json", &rules, paths, |requests| {
            judge(&site, service, requests)
        });
    }
    tally.conclude();
}

#[test]
fn vercel() {
    let redirect = |rng: &mut Rng| {
        let endings = [
            "",
            "/",
            "/:p",
            "/:p*",
            "/:p+",
            "/:p?",
            r"/:p(\d+)",
            "/:p(a|b)/c",
            "/:p.html",
            "/(.*)",
            "{/:p}?",
            "/:p((?!a).*)",
        ];
        let source = some(rng, 0, 1, plain_path) + pick(rng, &endings);
        let source = if source.starts_with('/') { source } else { format!("/a{source}") };
        let uses = if source.contains(":p") {
            ["/:p", "/:p*", "/:p/x", "?k=:p"]
        } else if source.contains('(') {
            ["/$1"; 4]
        } else {
            [""; 4]
        };
        let destination =
            format!("{}{}", pick(rng, &["/new", "https://new.example/n"]), pick(rng, &uses));
        let mut redirect = json!({"source": source, "destination": destination});
        match rng.u8(..3) {
            0 => redirect["permanent"] = rng.bool().into(),
            1 => redirect["statusCode"] = 301.into(),
            _ => {}
        }
        redirect
    };
    compare("vercel", Paths::Odd, |rng| {
        let mut configuration =
            json!({"redirects": Vec::from_iter((0..rng.usize(3..9)).map(|_| redirect(rng)))});
        for setting in ["cleanUrls", "trailingSlash"] {
            if rng.u8(..5) == 0 {
                configuration[setting] = rng.bool().into();
            }
        }
        configuration
    });
}

#[test]
fn firebase() {
    let redirect = |rng: &mut Rng| {
        let start = plain_path(rng);
        let (member, source, ending) = match rng.u8(..4) {
            0 => ("source", start + pick(rng, &["/:p", "/:p*"]), pick(rng, &["/:p*", "/:p*/x"])),
            1 => (
                "regex",
                format!("^{start}{}", pick(rng, &["/(?<p>[^/]+)$", r"/(?<p>\d+)"])),
                "/:p",
            ),
            _ => (
                "source",
                start
                    + pick(
                        rng,
                        &[
                            "", "/", "/*", "/**", "{,/**}", "/*.html", "/**/b", "/@(a|b)",
                            "/{a,b}/c", "/?", "/[a-b]",
                        ],
                    ),
                "",
            ),
        };
        json!({member: source, "destination": format!("/new{ending}"), "type": 301 + rng.u16(..2)})
    };
    compare(
        "firebase",
        Paths::Plain,
        |rng| json!({"hosting": {"redirects": Vec::from_iter((0..rng.usize(4..10)).map(|_| redirect(rng)))}}),
    );
}
