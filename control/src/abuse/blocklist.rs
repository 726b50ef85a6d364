//! Lists of domains and URLs, in the shapes in which they are published.

use super::hosts;
use percent_encoding::percent_decode_str;
use std::{collections::HashSet, net::IpAddr, path::Path};
use url::{Host, Url};

/// What every hosts file maps, and nobody means to block.
const HOSTS_FILE_OWN: [&str; 4] = ["localhost", "localhost.localdomain", "local", "broadcasthost"];

/// Titles and comments that may stand before a table's header or a JSON array.
const PREAMBLE_LINES_MAX: u64 = 20;

#[derive(Default)]
pub struct Blocklist {
    /// Each stands for its subdomains too.
    domains: HashSet<String>,
    pages: HashSet<String>,
}

/// A URL's spellings share these: its host and path, and the same with its query.
fn page(url: &Url) -> [String; 2] {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy();
    let bare = format!("{}{}", hosts::name(url), decode(url.path()).trim_end_matches('/'));
    [url.query().map_or_else(|| bare.clone(), |query| format!("{bare}?{}", decode(query))), bare]
}

impl Blocklist {
    pub fn entries(&self) -> usize {
        self.domains.len() + self.pages.len()
    }

    pub fn lists(&self, url: &Url) -> bool {
        let mut domains =
            std::iter::successors(Some(hosts::name(url)), |name| Some(name.split_once('.')?.1));
        domains.any(|domain| self.domains.contains(domain))
            || (!self.pages.is_empty() && page(url).iter().any(|page| self.pages.contains(page)))
    }

    /// Published lists hold some junk, so a bad entry is only reported.
    pub fn read(&mut self, path: &Path) -> Result<(), String> {
        let failed = |cause: &dyn std::fmt::Display| {
            format!("cannot read {} (--blocklist): {cause}", path.display())
        };
        let bytes = std::fs::read(path).map_err(|cause| failed(&cause))?;
        let text = String::from_utf8_lossy(&bytes);
        if text.contains('\0') {
            return Err(failed(&"it is not UTF-8 text; unpack it, or save it as UTF-8"));
        }
        let text = text.trim_start_matches('\u{feff}');
        let entries = entries(text).map_err(|cause| failed(&cause))?;
        let bad: Vec<_> = entries.iter().filter(|(_, entry)| self.add(entry).is_none()).collect();
        if let Some((place, entry)) = bad.first() {
            if bad.len() == entries.len() {
                return Err(failed(&format_args!(
                    "it lists no domain and no URL; line {place} has {entry:.100?}"
                )));
            }
            tracing::warn!(
                "{}, line {place}: {entry:.100?} is no domain and no URL; {} such are left out",
                path.display(),
                bad.len()
            );
        }
        Ok(())
    }

    fn add(&mut self, entry: &str) -> Option<()> {
        if entry.contains('/') {
            let url = if entry.contains("://") {
                Url::parse(entry)
            } else {
                Url::parse(&format!("http://{entry}"))
            };
            let [whole, _] = page(&url.ok()?);
            self.pages.insert(whole);
        } else {
            let name = entry.trim_start_matches(['|', '*', '.']).trim_end_matches(['^', '.']);
            self.domains.insert(
                Host::parse(name).ok().filter(|_| !name.contains([',', ';', '"']))?.to_string(),
            );
        }
        Some(())
    }
}

/// Each with its line, or in JSON with its place in the array.
fn entries(text: &str) -> Result<Vec<(u64, String)>, Box<dyn std::error::Error>> {
    #[derive(serde::Deserialize)]
    struct Phish {
        url: String,
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut rest = text.as_str();
    for skipped in 0..PREAMBLE_LINES_MAX {
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        if line
            .trim_start()
            .strip_prefix('[')
            .is_some_and(|inside| inside.trim().is_empty() || inside.trim().starts_with(['{', ']']))
        {
            let list: Vec<Phish> = serde_json::from_str(rest.trim_end_matches(['`', '\n']))?;
            return Ok((1..).zip(list).map(|(place, phish)| (place, phish.url)).collect());
        }
        for delimiter in [b',', b';', b'\t'] {
            let is_url = |name: &str| name.trim_matches(['"', ' ']).eq_ignore_ascii_case("url");
            let Some(column) = line.split(char::from(delimiter)).position(is_url) else { continue };
            let rows = csv::ReaderBuilder::new()
                .delimiter(delimiter)
                .flexible(true)
                .from_reader(rest.as_bytes())
                .into_records();
            let cell = |row: csv::StringRecord| {
                (
                    skipped + row.position().map_or(0, csv::Position::line),
                    row.get(column).unwrap_or_default().trim().to_owned(),
                )
            };
            // A comment of a plain list can name a URL too.
            if !line.starts_with('#')
                || after.lines().next().is_some_and(|row| row.contains(char::from(delimiter)))
            {
                return Ok(rows.map(|row| row.map(cell)).collect::<Result<_, _>>()?);
            }
        }
        rest = after;
    }
    let mut entries = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let words: Vec<_> =
            line.split_whitespace().take_while(|word| !word.starts_with(['#', '!', '['])).collect();
        let is_hosts_line = words.len() > 1
            && words[0].split('%').next().is_some_and(|first| first.parse::<IpAddr>().is_ok());
        let names = words[usize::from(is_hosts_line)..].iter().take(if is_hosts_line {
            usize::MAX
        } else {
            1
        });
        entries.extend(
            names
                .filter(|name| !HOSTS_FILE_OWN.contains(name))
                .map(|&name| (number, name.to_owned())),
        );
    }
    Ok(entries)
}
