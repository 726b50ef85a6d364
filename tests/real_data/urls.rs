//! Lists of real URLs, served byte for byte.

use crate::harness::{DRIVERS, Site};

#[test]
fn every_valid_url_is_served_and_the_others_are_reported() {
    for file in crate::files("urls") {
        let text = std::fs::read_to_string(&file).unwrap();
        let urls: Vec<_> = (1..).zip(text.trim_start_matches('\u{feff}').lines()).collect();
        assert!(!urls.is_empty(), "{file:?} is empty");
        let site = Site::new();
        site.write(
            "urls.tsv",
            urls.iter().map(|(line, url)| format!("u{line}\t{url}\n")).collect::<String>(),
        );
        let built = site.run("snapshot build urls.tsv -o s --skip-bad");
        // The `url` crate is the judge of validity: it follows the browsers' standard.
        let is_valid = |url: &str| {
            url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
        };
        let invalid: Vec<_> =
            urls.iter().filter(|(_, url)| !is_valid(url)).map(|(line, _)| *line).collect();
        assert_eq!(crate::skipped_lines(&built.stderr).into_keys().collect::<Vec<_>>(), invalid);
        built.ok();
        for io in DRIVERS {
            let _engine = site.engine(&format!("--snapshot s --io {io}"));
            let mut visitor = site.visitor();
            for (line, url) in &urls {
                let expected = if is_valid(url) {
                    format!("302 {}", url.trim().replace(' ', "%20"))
                } else {
                    "404".into()
                };
                assert_eq!(
                    visitor.get(&format!("/u{line}")).brief(),
                    expected,
                    "{file:?}, line {line}, {io}"
                );
            }
        }
    }
}
