//! The small vocabulary that rules and requests share, so that they often meet.

use fastrand::Rng;

pub const HOSTS: [&str; 3] = ["one.example", "www.one.example", "two.example"];

pub fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Between `least` and `most` of what `make` gives, one after another.
pub fn some(
    rng: &mut Rng,
    least: usize,
    most: usize,
    mut make: impl FnMut(&mut Rng) -> String,
) -> String {
    (0..rng.usize(least..=most)).map(|_| make(rng)).collect()
}

/// Up to two plain segments, each after a slash.
pub fn plain_path(rng: &mut Rng) -> String {
    some(rng, 1, 2, |rng| format!("/{}", pick(rng, &["a", "b", "c", "a", "b", "x.html"])))
}

/// A regular expression for a path, without its leading slash or its anchors.
pub fn expression(rng: &mut Rng) -> String {
    let segments = [
        "a",
        "b",
        "c",
        "(a|b)",
        "([^/]+)",
        "([^/]+)",
        r"(\d+)",
        "(.*)",
        "(.+)",
        r"x\.html",
        r"(\w+)\.html",
        "x.html",
        "[a-c]{1,2}",
    ];
    let count = rng.usize(1..=2);
    let path: Vec<_> = (0..count).map(|_| pick(rng, &segments)).collect();
    path.join("/") + pick(rng, &["", "", "/", "/?", "(/.*)?"])
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Paths {
    Plain,
    /// Some have escapes, dots or empty segments, which only some servers normalize.
    Odd,
}

pub struct Request {
    pub host: &'static str,
    pub target: String,
    pub headers: String,
}

impl Request {
    pub fn random(rng: &mut Rng, paths: Paths) -> Self {
        let plain = ["a", "b", "c", "a", "b", "c", "a", "b", "A", "12", "x.html", "y.html"];
        let odd = [
            "a%20b",
            "caf%C3%A9",
            "%61",
            "a+b",
            "a%26b",
            "a%3Fb",
            "a%23b",
            "a%25b",
            "",
            ".",
            "a;b",
            "~u",
        ];
        let segment = |rng: &mut Rng| {
            let is_plain = paths == Paths::Plain || rng.u8(..8) > 0;
            format!("/{}", pick(rng, if is_plain { &plain } else { &odd }))
        };
        let mut target = some(rng, 0, 3, segment);
        if target.is_empty() || target.ends_with('.') || rng.u8(..4) == 0 {
            target.push('/');
        }
        target +=
            pick(rng, &["", "", "", "?id=7", "?id=abc&x=1", "?x=1", "?q=a%20b+c", "?x=1&id=12"]);
        let accept = pick(
            rng,
            &["", "text/html", "text/turtle", "application/rdf+xml, text/html;q=0.5", "*/*"],
        );
        let others = pick(
            rng,
            &[
                "",
                "",
                "User-Agent: Mozilla/5.0\r\n",
                "X-Beta: yes\r\n",
                "Cookie: theme=dark; lang=de\r\n",
            ],
        );
        let accept =
            if accept.is_empty() { String::new() } else { format!("Accept: {accept}\r\n") };
        Self { host: pick(rng, &HOSTS), target, headers: accept + others }
    }
}
