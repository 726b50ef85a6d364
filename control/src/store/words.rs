//! What a search asks for, and the text of a link in which it looks.

use carom_link::Link;
use percent_encoding::percent_decode_str;
use std::collections::BTreeSet;
use unicode_normalization::UnicodeNormalization;
use url::Url;

/// A link has to hold all of them, in any order.
#[derive(Clone, Default)]
pub struct Words(Vec<Word>);

#[derive(Clone)]
struct Word {
    text: String,
    /// The link that it names, if it is a pasted short URL.
    short_url: Option<ShortUrl>,
}

#[derive(Clone)]
struct ShortUrl {
    host: String,
    is_public_host: bool,
    /// Folded, with its first slash and without its last.
    path: String,
}

impl Words {
    /// `public_host` is where the links with no domain answer.
    pub fn new(query: &str, public_host: &str) -> Self {
        let word = |text| Word { text: folded(text), short_url: ShortUrl::new(text, public_host) };
        Self(BTreeSet::from_iter(query.split_whitespace()).into_iter().map(word).collect())
    }

    pub fn are_in(&self, link: &Link) -> bool {
        if self.0.is_empty() {
            return true;
        }
        let text = searched_text(link);
        self.0.iter().all(|word| {
            text.contains(&word.text) || word.short_url.as_ref().is_some_and(|url| url.names(link))
        })
    }

    /// For each word, some texts of which [`searched_text`] has at least one if the word holds.
    pub fn spellings(&self) -> impl Iterator<Item = Vec<&str>> {
        self.0.iter().map(|word| {
            let path = word.short_url.iter().map(|url| &*url.path);
            path.chain([&*word.text]).collect()
        })
    }
}

impl ShortUrl {
    fn new(text: &str, public_host: &str) -> Option<Self> {
        if !text.contains('/') || text.starts_with('/') {
            return None;
        }
        let url = if text.contains("://") { text.into() } else { format!("http://{text}") };
        let url = Url::parse(&url).ok()?;
        let host = url.host_str()?.trim_end_matches('.').to_owned();
        let path = folded(percent_decode_str(url.path()).decode_utf8_lossy().trim_end_matches('/'));
        (!path.is_empty()).then_some(Self { is_public_host: host == public_host, host, path })
    }

    fn names(&self, link: &Link) -> bool {
        let domain = link.key.domain();
        let code = String::from_utf8_lossy(link.key.path());
        (domain == self.host || (domain.is_empty() && self.is_public_host))
            && folded(code.trim_end_matches('/')) == self.path[1..]
    }
}

/// The source, the destinations, the title and the tags, folded, each on a line of its own.
pub fn searched_text(link: &Link) -> String {
    let mut text = String::with_capacity(link.destination.len() + 64);
    let code = String::from_utf8_lossy(link.key.path());
    let query = link.key.query();
    let mark = if query.is_empty() { "" } else { "?" };
    add_address(&mut text, &[link.key.domain(), "/", &code, mark, &query].concat());
    add_address(&mut text, &link.destination);
    for (_, destination) in link.other_destinations() {
        add_address(&mut text, destination);
    }
    for line in link.title.iter().chain(&link.tags) {
        add_line(&mut text, line);
    }
    text
}

/// People type `café`, and paste `caf%C3%A9`.
fn add_address(text: &mut String, address: &str) {
    add_line(text, address);
    if address.contains('%') {
        add_line(text, &percent_decode_str(address).decode_utf8_lossy());
    }
}

fn add_line(text: &mut String, line: &str) {
    fold_into(text, line);
    text.push('\n');
}

/// Without letter case in any script, and without the accents of Latin, Greek and Cyrillic.
pub fn folded(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    fold_into(&mut out, text);
    out
}

fn fold_into(out: &mut String, text: &str) {
    if text.is_ascii() {
        let start = out.len();
        out.push_str(text);
        out[start..].make_ascii_lowercase();
        return;
    }
    let letters = text.nfkd().filter(|letter| !('\u{300}'..='\u{36f}').contains(letter));
    // By way of the capitals, `ß` becomes `ss` and a final `ς` becomes `σ`.
    let capitals = letters.flat_map(char::to_lowercase).flat_map(char::to_uppercase);
    out.extend(capitals.flat_map(char::to_lowercase));
}

#[test]
fn folding_leaves_no_letter_case_in_any_script() {
    for (one, other) in [
        ("Österreich", "österreich"),
        ("O\u{308}sterreich", "OSTERREICH"),
        ("STRAẞE", "strasse"),
        ("ΟΔΟΣ", "οδός"),
        ("İSTANBUL", "istanbul"),
        ("Москва", "МОСКВА"),
        ("ＡＢＣ", "abc"),
    ] {
        assert_eq!(folded(one), folded(other));
    }
    assert_ne!(folded("か"), folded("が"));
}
