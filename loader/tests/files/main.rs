//! Whole files in, links out.

mod checks;
mod choices;
mod exports;
mod limits;
mod plain;
mod round_trips;
mod rulesets;
mod servers;
mod sorted;
mod workbooks;

use carom_link::Link;
use carom_loader::{Input, Options, dates};

/// Each row as one line of text. A file that cannot be read gives its error last.
fn rows(content: impl AsRef<[u8]>, options: &Options) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let mut rows = Vec::new();
    let result = carom_loader::read(&Input::new(file.path()), options, &mut |line, link| {
        rows.push(
            link.map_or_else(|refusal| format!("line {line}: {refusal}"), |link| describe(&link)),
        );
        true
    });
    rows.extend(result.err().map(|error| error.to_string()));
    rows
}

/// The links of a file that has no bad row.
#[track_caller]
fn links(content: impl Into<Vec<u8>>) -> Vec<Link> {
    let mut links = Vec::new();
    let input = Input::in_memory("file", content.into());
    carom_loader::read(&input, &Options::default(), &mut |_, link| {
        links.push(link.unwrap());
        true
    })
    .unwrap();
    links
}

fn describe(link: &Link) -> String {
    let extras = &link.extras;
    let details = [
        (!extras.routes.is_empty()).then(|| format!("routes={}", extras.routes.len())),
        extras.starts_at_ms.map(|at_ms| format!("starts={}", dates::format_ms(at_ms))),
        extras.expired_url.as_ref().map(|url| format!("then={url}")),
        extras.max_clicks.map(|most| format!("spent={}/{most}", link.spent_clicks)),
        extras.confirm.then(|| "confirm".into()),
        extras.password.is_some().then(|| "password".into()),
        extras.preview.as_ref().map(|preview| format!("preview={}", preview.to_json())),
        extras.replace_query.then(|| "replace".into()),
        link.suspended.map(|status| format!("{status:?}")),
        link.ignore_case.then(|| "any-case".into()),
        link.forward_query.then(|| "forward".into()),
        link.cache_s.map(|seconds| format!("cache={seconds}")),
        link.expires_at_ms.map(|at_ms| format!("expires={}", dates::format_ms(at_ms))),
        link.created_at_ms.map(|at_ms| format!("created={}", dates::format_ms(at_ms))),
        link.title.as_ref().map(|title| format!("title={title:?}")),
        (!link.tags.is_empty()).then(|| format!("tags={}", link.tags.join("+"))),
        (link.clicks > 0).then(|| format!("clicks={}", link.clicks)),
    ];
    let main = format!(
        "{}{} {} {}",
        if link.key.is_pattern() { "rule " } else { "" },
        link.key,
        link.status.code(),
        link.destination
    );
    details
        .into_iter()
        .flatten()
        .fold(main.trim_end().into(), |text, detail| format!("{text} {detail}"))
}

/// A row must equal what is expected of it, or hold both halves of an `expected…text`.
#[track_caller]
fn check_with(content: impl AsRef<[u8]>, options: &Options, expected: &[&str]) {
    let rows = rows(content, options);
    let fits = |(row, expected): (&String, &&str)| match expected.split_once('…') {
        Some((start, part)) => row.starts_with(start) && row.contains(part),
        None => row == expected,
    };
    assert!(
        rows.len() == expected.len() && rows.iter().zip(expected).all(fits),
        "got {rows:#?}\nexpected {expected:#?}"
    );
}

#[track_caller]
fn check(content: impl AsRef<[u8]>, expected: &[&str]) {
    check_with(content, &Options::default(), expected);
}
