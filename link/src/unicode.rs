//! The other spellings of a path that look the same: `é` as one character or two, and an emoji with
//! or without its variation selector. Keyboards, file systems and apps differ in which they send.

use unicode_normalization::UnicodeNormalization;

const SELECTOR: char = '\u{fe0f}';
const KEYCAP: char = '\u{20e3}';
/// Every choice of selectors is tried for so many emoji. A path with more gets all or none.
const CHOICES_MAX: usize = 3;
/// Normalizing is slow, and codes are short.
const PATH_BYTES_MAX: usize = 512;

/// `path` is decoded, and is not among them.
pub fn look_alikes(path: &[u8]) -> Vec<String> {
    let is_worth_it = !path.is_ascii() && path.len() <= PATH_BYTES_MAX;
    let Some(path) = str::from_utf8(path).ok().filter(|_| is_worth_it) else { return Vec::new() };
    let mut all: Vec<String> = vec![path.nfc().collect(), path.nfd().collect()];
    let bare: Vec<char> = path.chars().filter(|&char| char != SELECTOR).collect();
    let takes_selector = |at: &usize| is_symbol(bare[*at]) || bare.get(at + 1) == Some(&KEYCAP);
    let places: Vec<usize> = (0..bare.len()).filter(takes_selector).collect();
    let with_selectors = |is_chosen: &dyn Fn(usize) -> bool| {
        let mut spelling = String::new();
        for (at, &char) in bare.iter().enumerate() {
            spelling.push(char);
            if places.binary_search(&at).is_ok_and(is_chosen) {
                spelling.push(SELECTOR);
            }
        }
        spelling
    };
    if places.len() <= CHOICES_MAX {
        let choices = 0..1usize << places.len();
        all.extend(choices.map(|bits| with_selectors(&|place| bits >> place & 1 == 1)));
    } else {
        all.extend([false, true].map(|everywhere| with_selectors(&|_| everywhere)));
    }
    let mut distinct = Vec::new();
    for spelling in all {
        if spelling != path && !distinct.contains(&spelling) {
            distinct.push(spelling);
        }
    }
    distinct
}

/// The blocks in which Unicode has characters that a selector turns into emoji.
fn is_symbol(char: char) -> bool {
    matches!(
        char,
        '©' | '®' | '\u{203c}' | '\u{2049}' | '\u{2122}'..='\u{2b55}' | '\u{3030}' | '\u{303d}'
        | '\u{3297}' | '\u{3299}' | '\u{1f004}'..='\u{1f3fa}' | '\u{1f400}'..='\u{1f6ff}'
    )
}

#[test]
fn spellings_that_look_alike() {
    for (path, expected) in [
        ("cafe", &[][..]),
        ("caf\u{e9}", &["cafe\u{301}"]),
        ("cafe\u{301}", &["caf\u{e9}"]),
        ("\u{2764}", &["\u{2764}\u{fe0f}"]),
        ("\u{2764}\u{fe0f}", &["\u{2764}"]),
        ("1\u{20e3}", &["1\u{fe0f}\u{20e3}"]),
        ("日本", &[]),
    ] {
        assert_eq!(look_alikes(path.as_bytes()), expected, "{path}");
    }
}
