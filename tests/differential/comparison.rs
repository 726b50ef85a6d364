//! Running one rule set in both servers.

use crate::{
    harness::{Server, Site, VISITORS, Visitor, eventually},
    words::{Paths, Request},
};
use fastrand::Rng;
use std::{ops::Range, process::Command};

pub const PEER: u16 = 9000;
const REQUESTS: usize = 150;

pub fn seeds() -> Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    number("CAROM_TEST_SEED")
        .map_or(0..number("CAROM_TEST_SEEDS").unwrap_or(25), |seed| seed..seed + 1)
}

pub fn start(site: &Site, command: &mut Command) -> Server {
    let server = site.spawn(command.current_dir(site.path("")));
    eventually("the other server", || Visitor::try_new(site.address(PEER)).is_ok());
    server
}

/// What is compared of an answer. One that is neither a redirect nor a refusal by rule is a 404.
#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub status: u16,
    /// Empty unless it is a redirect.
    pub location: String,
}

pub fn ask(site: &Site, port: u16, request: &Request) -> Outcome {
    let Request { host, target, headers } = request;
    let mut visitor = Visitor::try_new(site.address(port)).unwrap();
    visitor
        .send(format!(
            "GET {target} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n{headers}\r\n"
        ))
        .unwrap();
    let mut head = Vec::new();
    std::io::Read::read_to_end(&mut visitor.0, &mut head).unwrap();
    let status = String::from_utf8_lossy(&head[9..12]).parse().unwrap();
    let mut lines = head.split(|&byte| byte == b'\n').take_while(|line| line.len() > 1);
    let sent = lines.find(|line| line.to_ascii_lowercase().starts_with(b"location:"));
    let mut location = Vec::new();
    carom_link::destination::put_escaped(
        &mut location,
        sent.map_or(&[][..], |line| line[9..].trim_ascii()),
        b"",
    );
    let location = String::from_utf8(location).unwrap();
    match status {
        300..400 => {
            let on_own_host = location
                .strip_prefix(&format!("http://{host}"))
                .filter(|path| path.starts_with('/'));
            Outcome { status, location: on_own_host.unwrap_or(&location).to_owned() }
        }
        403 | 406 | 410 => Outcome { status, location: String::new() },
        _ => Outcome { status: 404, location: String::new() },
    }
}

#[derive(Default)]
pub struct Tally {
    refused: u64,
    redirects: u64,
    differences: Vec<String>,
}

impl Tally {
    /// Builds `input`, and asks carom and `theirs` the same. `rules` is what a failure shows.
    pub fn compare(
        &mut self,
        site: &Site,
        seed: u64,
        input: &str,
        rules: &str,
        paths: Paths,
        theirs: impl FnOnce(&[Request]) -> Vec<Outcome>,
    ) {
        let built = site.run(&format!("snapshot build {input} -o s"));
        if built.stderr.contains("nothing was written") {
            println!("seed {seed} is refused: {}", built.stderr);
            self.refused += 1;
            return;
        }
        built.ok();
        let _engine = site.engine("--snapshot s --cores 1 --exempt 127.0.0.0/8");
        let mut rng = Rng::with_seed(seed);
        let requests: Vec<_> = (0..REQUESTS).map(|_| Request::random(&mut rng, paths)).collect();
        let their_outcomes = theirs(&requests);
        assert_eq!(their_outcomes.len(), requests.len());
        let mut different = Vec::new();
        for (request, theirs) in requests.iter().zip(their_outcomes) {
            let ours = ask(site, VISITORS, request);
            self.redirects += u64::from(!theirs.location.is_empty());
            // Written as a path, such a location would name a host, so carom gives none.
            let is_unsafe = ours.status == 404 && theirs.location.starts_with("//");
            // Apache's answer where a rule has made a redirect, and a later one a path of it again.
            let leads_nowhere = (300..400).contains(&theirs.status) && theirs.location.is_empty();
            if ours != theirs && !is_unsafe && !leads_nowhere {
                different.push(format!(
                    "{}{} {:?}: ours {ours:?}, theirs {theirs:?}",
                    request.host, request.target, request.headers
                ));
            }
        }
        if !different.is_empty() {
            different.truncate(3);
            self.differences
                .push(format!("CAROM_TEST_SEED={seed}\n{rules}\n{}\n", different.join("\n")));
        }
    }

    /// The same for a server that is listening.
    pub fn compare_with_peer(&mut self, site: &Site, seed: u64, input: &str, rules: &str) {
        self.compare(site, seed, input, rules, Paths::Odd, |requests| {
            requests.iter().map(|it| ask(site, PEER, it)).collect()
        });
    }

    pub fn conclude(mut self) {
        let sets = seeds().count() as u64;
        println!("{sets} rule sets, {} refused, {} redirects", self.refused, self.redirects);
        self.differences.sort_by_key(String::len);
        let shown = &self.differences[..self.differences.len().min(4)];
        assert!(
            shown.is_empty(),
            "{} rule sets differ:\n{}",
            self.differences.len(),
            shown.join("\n")
        );
        let says_enough = self.refused * 4 <= sets && self.redirects >= sets * 5;
        assert!(says_enough || sets == 1, "too few answers were compared");
    }
}
