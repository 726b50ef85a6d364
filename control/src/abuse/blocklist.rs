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

/// What all spellings of a URL have in common.
struct Page {
    /// The host, the path and, if the URL has one, the query.
    whole: String,
    without_query: String,
}

impl Page {
    fn of(url: &Url) -> Self {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy();
        let without_query =
            format!("{}{}", hosts::name(url), decode(url.path()).trim_end_matches('/'));
        let whole = match url.query() {
            Some(query) => format!("{without_query}?{}", decode(query)),
            None => without_query.clone(),
        };
        Self { whole, without_query }
    }
}

struct Entry {
    /// In JSON, this is its place in the array.
    line: u64,
    text: String,
}

impl Blocklist {
    pub fn entries(&self) -> usize {
        self.domains.len() + self.pages.len()
    }

    fn lists_domain_of(&self, host: &str) -> bool {
        let mut domains = std::iter::successors(Some(host), |name| Some(name.split_once('.')?.1));
        !self.domains.is_empty() && domains.any(|domain| self.domains.contains(domain))
    }

    /// False only if no URL on this host is listed.
    pub fn may_list(&self, host: &str) -> bool {
        !self.pages.is_empty() || self.lists_domain_of(host)
    }

    pub fn lists(&self, url: &Url) -> bool {
        if self.lists_domain_of(hosts::name(url)) {
            return true;
        }
        if self.pages.is_empty() {
            return false;
        }
        let page = Page::of(url);
        self.pages.contains(&page.whole) || self.pages.contains(&page.without_query)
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
        let mut bad = Vec::new();
        for entry in &entries {
            if !self.add(&entry.text) {
                bad.push(entry);
            }
        }
        if let Some(Entry { line, text }) = bad.first() {
            if bad.len() == entries.len() {
                return Err(failed(&format_args!(
                    "it lists no domain and no URL; line {line} has {text:.100?}"
                )));
            }
            tracing::warn!(
                "{}, line {line}: {text:.100?} is no domain and no URL; {} such are left out",
                path.display(),
                bad.len()
            );
        }
        Ok(())
    }

    /// Returns false for an entry that is neither a URL nor a domain.
    fn add(&mut self, entry: &str) -> bool {
        if entry.contains('/') {
            let url = if entry.contains("://") {
                Url::parse(entry)
            } else {
                Url::parse(&format!("http://{entry}"))
            };
            let Ok(url) = url else { return false };
            self.pages.insert(Page::of(&url).whole);
        } else {
            let name = entry.trim_start_matches(['|', '*', '.']).trim_end_matches(['^', '.']);
            if name.contains([',', ';', '"']) {
                return false;
            }
            let Ok(host) = Host::parse(name) else { return false };
            self.domains.insert(host.to_string());
        }
        true
    }
}

/// Tells a JSON array, a table and a plain list apart by their first lines.
fn entries(text: &str) -> Result<Vec<Entry>, Box<dyn std::error::Error>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut rest = text.as_str();
    for skipped_lines in 0..PREAMBLE_LINES_MAX {
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        if starts_json_array(line) {
            return Ok(json_entries(rest)?);
        }
        if let Some(header) = Header::parse(line, after) {
            return Ok(table_entries(rest, header, skipped_lines)?);
        }
        rest = after;
    }
    Ok(plain_entries(&text))
}

/// A title such as `[Adblock Plus]` does not.
fn starts_json_array(line: &str) -> bool {
    let Some(inside) = line.trim_start().strip_prefix('[') else { return false };
    let inside = inside.trim();
    inside.is_empty() || inside.starts_with(['{', ']'])
}

fn json_entries(text: &str) -> serde_json::Result<Vec<Entry>> {
    #[derive(serde::Deserialize)]
    struct Phish {
        url: String,
    }
    let list: Vec<Phish> = serde_json::from_str(text.trim_end_matches(['`', '\n']))?;
    Ok((1..).zip(list).map(|(line, phish)| Entry { line, text: phish.url }).collect())
}

/// The first line of a table that has a column named `url`.
struct Header {
    delimiter: u8,
    url_column: usize,
}

impl Header {
    /// `after` is the text that follows `line`.
    fn parse(line: &str, after: &str) -> Option<Self> {
        let is_url = |name: &str| name.trim_matches(['"', ' ']).eq_ignore_ascii_case("url");
        let next_line = after.lines().next().unwrap_or_default();
        for delimiter in [b',', b';', b'\t'] {
            let Some(url_column) = line.split(char::from(delimiter)).position(is_url) else {
                continue;
            };
            // A comment in a plain list can hold the word too, but no row follows it.
            if !line.starts_with('#') || next_line.contains(char::from(delimiter)) {
                return Some(Self { delimiter, url_column });
            }
        }
        None
    }
}

fn table_entries(text: &str, header: Header, skipped_lines: u64) -> csv::Result<Vec<Entry>> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(header.delimiter)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut entries = Vec::new();
    for row in reader.into_records() {
        let row = row?;
        entries.push(Entry {
            line: skipped_lines + row.position().map_or(0, csv::Position::line),
            text: row.get(header.url_column).unwrap_or_default().trim().to_owned(),
        });
    }
    Ok(entries)
}

/// A line gives its first word or, in a hosts file, all names after the address.
fn plain_entries(text: &str) -> Vec<Entry> {
    let is_address =
        |word: &str| word.split('%').next().is_some_and(|first| first.parse::<IpAddr>().is_ok());
    let mut entries = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let words: Vec<_> =
            line.split_whitespace().take_while(|word| !word.starts_with(['#', '!', '['])).collect();
        let names = match &words[..] {
            [] => continue,
            [first, names @ ..] if !names.is_empty() && is_address(first) => names,
            _ => &words[..1],
        };
        for &name in names {
            if !HOSTS_FILE_OWN.contains(&name) {
                entries.push(Entry { line: number, text: name.to_owned() });
            }
        }
    }
    entries
}
