//! Real redirect maps. Each file is read here a second time, by the simplest means, and every row
//! is asked of a running engine.

use crate::harness::Site;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::collections::HashMap;

/// A request, and the answer that its row calls for. `None` for a line that is no row.
fn exchange(line: &str) -> Option<(String, String)> {
    let encode = |text: &str| {
        utf8_percent_encode(text, percent_encoding::CONTROLS).to_string().replace(' ', "%20")
    };
    if line.starts_with("http") {
        let record = csv::ReaderBuilder::new()
            .has_headers(false)
            .from_reader(line.as_bytes())
            .records()
            .next()?
            .unwrap();
        let answer = if &record[2] == "410" {
            "410".into()
        } else {
            format!("{} {}", &record[2], encode(record[1].trim()))
        };
        let source = encode(record[0].trim().split_once("://")?.1);
        return Some((if source.contains('/') { source } else { source + "/" }, answer));
    }
    if let Some((source, destination)) = line.split_once('\t').filter(|_| line.starts_with('/')) {
        let request = utf8_percent_encode(source, NON_ALPHANUMERIC).to_string().replace("%2F", "/");
        return Some((request, format!("301 {}", encode(destination))));
    }
    let words: Vec<_> = line.split_whitespace().collect();
    let status = words.get(2).map_or("301", |status| status.trim_end_matches('!'));
    line.starts_with('/').then(|| {
        (
            words[0].replace('*', "zz/yy"),
            format!("{status} {}", words[1].replace(":splat", "zz/yy")),
        )
    })
}

/// What two requests for one key have in common.
fn identity(request: &str) -> (String, Vec<String>) {
    let (path, query) = request.split_once('?').unwrap_or((request, ""));
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut pairs: Vec<_> = query.split('&').filter(|pair| !pair.is_empty()).map(decode).collect();
    pairs.sort();
    (decode(path.trim_end_matches('/')), pairs)
}

#[test]
fn every_row_answers_or_is_reported_with_a_true_reason() {
    for file in crate::files("redirects") {
        let text = std::fs::read_to_string(&file).unwrap();
        let rows: HashMap<_, _> = (1..)
            .zip(text.lines())
            .filter_map(|(number, line)| Some((number, exchange(line)?)))
            .collect();
        assert!(!rows.is_empty(), "{file:?} has no row that this test can read");
        for command in ["snapshot build -o s", "import"] {
            let site = Site::new();
            let is_import = command == "import";
            let _servers = is_import.then(|| site.both(""));
            let loaded = site.cli(&format!("{command} --skip-bad {}", file.display()));
            let reported = crate::skipped_lines(&loaded.stderr);
            loaded.ok();
            let _lone_engine = (!is_import).then(|| site.engine("--snapshot s"));
            let mut visitor = site.visitor();
            for (number, (request, answer)) in &rows {
                let Some(reason) = reported.get(number) else {
                    assert_eq!(&visitor.get(request).brief(), answer, "{file:?}, line {number}");
                    continue;
                };
                // The one true reason in these files: an earlier row takes the same request.
                let digits = reason
                    .rsplit_once("line ")
                    .expect(reason)
                    .1
                    .split(|char: char| !char.is_ascii_digit())
                    .next();
                let earlier: usize = digits.unwrap().parse().unwrap();
                let (other, other_answer) = &rows[&earlier];
                let takes_it = identity(other) == identity(request)
                    || other
                        .split_once("zz/yy")
                        .is_some_and(|(start, _)| format!("{request}/").starts_with(start));
                assert!(earlier < *number && takes_it, "{file:?}, line {number}: {reason}");
                assert_eq!(visitor.get(request).brief()[..3], other_answer[..3]);
            }
            println!("{file:?}: {} rows, {} reported", rows.len(), reported.len());
        }
    }
}
