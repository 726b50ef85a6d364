//! Keys: a domain, a decoded path and sorted query pairs, in one byte string.
//!
//! The fields are set apart by control bytes, which no field may hold. A plain code is therefore
//! its own key, and no request can spell another domain's.

use crate::{
    Refusal,
    escape::{IN_PATH, IN_QUERY},
};
use percent_encoding::{percent_decode, percent_encode};
use smallvec::SmallVec;
use std::{fmt, ops::Range};

/// Starts the domain.
const DOMAIN: u8 = 1;
/// Starts the name of a query's parameter.
const PAIR: u8 = 2;
/// Starts a parameter's value.
const VALUE: u8 = 3;
/// Ends a key that matches in any letter case. Its fields are in lower case.
pub const FOLDED: u8 = 4;

const PATTERN: u8 = 5;
const FALLBACK: u8 = 6;

/// Every kind but the first starts its keys with a mark, so that no request can spell them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Exact,
    /// The path is in the syntax of [`pattern`](crate::pattern), and the domain may start with `*.`.
    Pattern,
    /// The path is a regular expression, and the domain is as for a pattern.
    Regex,
    Fallback,
}

impl Kind {
    /// An engine that knows no regex rules takes one for an unknown fallback. It keeps those in its
    /// files and ignores them.
    fn mark(self) -> &'static [u8] {
        match self {
            Self::Exact => &[],
            Self::Pattern => &[PATTERN],
            Self::Regex => &[FALLBACK, b'~'],
            Self::Fallback => &[FALLBACK],
        }
    }

    #[inline]
    pub fn of(key: &[u8]) -> Self {
        match key {
            [PATTERN, ..] => Self::Pattern,
            [FALLBACK, b'~', ..] => Self::Regex,
            [FALLBACK, ..] => Self::Fallback,
            _ => Self::Exact,
        }
    }
}

/// Whether it is of any other kind than [`Kind::Exact`].
#[inline(always)]
pub fn is_marked(key: &[u8]) -> bool {
    matches!(key.first(), Some(&(PATTERN | FALLBACK)))
}

/// What a sentence leaves on the end of a link that is pasted from it.
pub const PASTED_ENDINGS: &[u8] = b".,;:!)]}>'\"";

pub const KEY_BYTES_MAX: usize = 4096;

/// What [`Key::stem`] gives. Storing a link asks for it many times, and a code's needs no allocation.
pub type Stem = SmallVec<[u8; 24]>;

#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(Vec<u8>);

impl Key {
    /// `domain` is an ASCII host name or empty, `path` is decoded and has no leading slash, and
    /// `query` is as a browser sends it.
    pub fn new(domain: &str, path: &[u8], query: &str) -> Result<Self, Refusal> {
        let mut bytes = Vec::with_capacity(path.len() + domain.len() + query.len() + 2);
        bytes.extend_from_slice(path);
        push_domain(&mut bytes, domain.as_bytes());
        let clean = is_clean(path)
            && is_clean(domain.as_bytes())
            && QuerySorter::default().push(&mut bytes, query.as_bytes(), false);
        if !clean {
            return Err(Refusal::new("the source holds a control character"));
        }
        if bytes.len() > KEY_BYTES_MAX {
            return Err(Refusal::new(format!("the source is over {KEY_BYTES_MAX} bytes long")));
        }
        Ok(Self(bytes))
    }

    /// A rule's key.
    pub fn pattern(domain: &str, text: &str) -> Result<Self, Refusal> {
        crate::pattern::parse(text)?;
        Self::new(domain, text.as_bytes(), "")?;
        Ok(Self::marked(domain, text, Kind::Pattern))
    }

    /// A regex rule's key. The expression itself is checked with its link.
    pub fn regex(domain: &str, expression: &str) -> Result<Self, Refusal> {
        Self::new(domain, expression.as_bytes(), "")?;
        Ok(Self::marked(domain, expression, Kind::Regex))
    }

    pub fn marked(domain: &str, path: &str, kind: Kind) -> Self {
        let mut bytes = [kind.mark(), path.as_bytes()].concat();
        push_domain(&mut bytes, domain.as_bytes());
        Self(bytes)
    }

    pub fn is_pattern(&self) -> bool {
        Kind::of(&self.0) == Kind::Pattern
    }

    pub fn is_regex(&self) -> bool {
        Kind::of(&self.0) == Kind::Regex
    }

    /// It is a pattern or a regular expression, and so stands for many paths.
    pub fn is_rule(&self) -> bool {
        self.is_pattern() || self.is_regex()
    }

    /// It holds a domain's setting, and no link.
    pub fn is_fallback(&self) -> bool {
        Kind::of(&self.0) == Kind::Fallback
    }

    /// Whether [`Key::new`], [`Key::pattern`] or [`Key::regex`] can have made it.
    pub fn is_well_formed(&self) -> bool {
        if is_clean(&self.0) {
            return self.0.len() <= KEY_BYTES_MAX;
        }
        let again = match str::from_utf8(self.path()) {
            Ok(text) if self.is_pattern() => Self::pattern(self.domain(), text),
            Ok(text) if self.is_regex() => Self::regex(self.domain(), text),
            _ => Self::new(self.domain(), self.path(), &self.query()),
        };
        again.is_ok_and(|again| again == *self)
    }

    /// Wraps bytes that [`Key::as_bytes`] gave. A link that is made with it checks them.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into())
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn path(&self) -> &[u8] {
        Fields::of(&self.0).path
    }

    pub fn domain(&self) -> &str {
        str::from_utf8(Fields::of(&self.0).domain).unwrap_or_default()
    }

    /// The query as a browser would send it; empty if there is none.
    pub fn query(&self) -> String {
        let spell = |pair: &[u8]| {
            let halves = pair.split(|&byte| byte == VALUE);
            halves
                .map(|half| percent_encode(half, IN_QUERY).to_string())
                .collect::<Vec<_>>()
                .join("=")
        };
        Fields::of(&self.0)
            .query
            .split(|&byte| byte == PAIR)
            .skip(1)
            .map(spell)
            .collect::<Vec<_>>()
            .join("&")
    }

    /// The request target that asks for exactly this key. For a rule, its pattern or expression.
    pub fn target(&self) -> String {
        if self.is_regex() {
            return String::from_utf8_lossy(self.path()).into();
        }
        if self.is_pattern() {
            return format!("/{}", String::from_utf8_lossy(self.path()));
        }
        let mut target = String::with_capacity(self.0.len() + 1);
        target.push('/');
        target.extend(percent_encode(self.path(), IN_PATH));
        let query = self.query();
        if !query.is_empty() {
            target.push('?');
            target.push_str(&query);
        }
        target
    }

    /// The path without the endings that fallback spellings add or drop.
    pub fn bare_path(&self) -> &[u8] {
        without_endings(self.path())
    }

    /// What every key with this path and domain starts with, whatever its query.
    pub fn ahead_of_query(&self) -> &[u8] {
        let fields = Fields::of(&self.0);
        &self.0[..self.0.len() - fields.query.len() - usize::from(fields.folded)]
    }

    /// What all keys that one request could reach have in common.
    pub fn stem(&self) -> Stem {
        stem_of(self.path())
    }

    /// What an import sorts its links by. That is the order of the store's index, except that a
    /// path's queries come ahead of the path alone, which may lead to one of them.
    pub fn import_order(&self) -> Stem {
        let mut order = self.stem();
        // No stem holds a control byte, so a stem still comes ahead of all that are longer.
        order.push(self.query().is_empty().into());
        order
    }

    /// The key that matches this one in any letter case.
    pub fn folded(&self) -> Self {
        let mut bytes = Vec::with_capacity(self.0.len() + 1);
        bytes.extend_from_slice(Kind::of(&self.0).mark());
        if self.is_regex() {
            // In lower case, `\D` would become its opposite.
            bytes.extend_from_slice(self.path());
        } else {
            push_lowercase(&mut bytes, self.path());
        }
        push_domain(&mut bytes, self.domain().as_bytes());
        QuerySorter::default().push(&mut bytes, self.query().as_bytes(), true);
        bytes.push(FOLDED);
        Self(bytes)
    }

    /// The key without its mark from [`Key::folded`], and whether it had one.
    pub fn unfolded(mut self) -> (Self, bool) {
        let folded = self.0.pop_if(|last| *last == FOLDED).is_some();
        (self, folded)
    }
}

/// As people write it: `spring`, or `example.org/spring?lang=en`. A regex rule is `~^/a/(.*)`.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (domain, query) = (self.domain(), self.query());
        if self.is_regex() {
            return write!(f, "{domain}~{}", self.target());
        }
        let slash = if domain.is_empty() && !self.path().is_empty() { "" } else { "/" };
        let mark = if query.is_empty() { "" } else { "?" };
        write!(f, "{domain}{slash}{}{mark}{query}", String::from_utf8_lossy(self.path()))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{self}\"")
    }
}

pub struct Fields<'a> {
    pub path: &'a [u8],
    pub domain: &'a [u8],
    pub query: &'a [u8],
    pub folded: bool,
    pub kind: Kind,
}

impl<'a> Fields<'a> {
    pub fn of(key: &'a [u8]) -> Self {
        let until_mark = |bytes: &'a [u8]| {
            bytes.split_at(bytes.iter().position(|&b| b < b' ').unwrap_or(bytes.len()))
        };
        let kind = Kind::of(key);
        let key = &key[kind.mark().len()..];
        let unmarked = key.strip_suffix(&[FOLDED]);
        let (path, rest) = until_mark(unmarked.unwrap_or(key));
        let (domain, query) = rest.strip_prefix(&[DOMAIN]).map_or((&[][..], rest), until_mark);
        Self { path, domain, query, folded: unmarked.is_some(), kind }
    }
}

/// The decoded names in [`Fields::query`].
#[inline]
pub fn query_names(query: &[u8]) -> impl Iterator<Item = &[u8]> {
    let pairs = query.split(|&byte| byte == PAIR).skip(1);
    pairs.flat_map(|pair| pair.split(|&byte| byte == VALUE).next())
}

/// Whether it holds no control byte, and so can be a field of a key.
#[inline]
pub fn is_clean(field: &[u8]) -> bool {
    !field.iter().any(u8::is_ascii_control)
}

#[inline]
pub fn push_domain(out: &mut Vec<u8>, domain: &[u8]) {
    if !domain.is_empty() {
        out.push(DOMAIN);
        out.extend(domain.iter().map(u8::to_ascii_lowercase));
    }
}

fn without_endings(path: &[u8]) -> &[u8] {
    let is_ending = |byte: &u8| *byte == b'/' || PASTED_ENDINGS.contains(byte);
    let last = path.iter().rposition(|byte| !is_ending(byte));
    &path[..last.map_or(0, |last| last + 1)]
}

/// The [stem](Key::stem) of every key with this decoded path.
pub fn stem_of(path: &[u8]) -> Stem {
    let path = without_endings(path);
    if path.is_ascii() {
        let mut stem = Stem::from_slice(path);
        stem.make_ascii_lowercase();
        return stem;
    }
    let mut stem = Vec::with_capacity(path.len());
    push_lowercase(&mut stem, path);
    stem.into()
}

pub fn push_lowercase(out: &mut Vec<u8>, field: &[u8]) {
    if field.is_ascii() {
        out.extend(field.iter().map(u8::to_ascii_lowercase));
        return;
    }
    for chunk in field.utf8_chunks() {
        for lower in chunk.valid().chars().flat_map(char::to_lowercase) {
            out.extend_from_slice(lower.encode_utf8(&mut [0; 4]).as_bytes());
        }
        out.extend_from_slice(chunk.invalid());
    }
}

/// Puts a query into its one spelling. Keeps its buffers, so that reuse does not allocate.
#[derive(Default)]
pub struct QuerySorter {
    half: Vec<u8>,
    decoded: Vec<u8>,
    pairs: Vec<Range<usize>>,
}

impl QuerySorter {
    /// Appends the decoded, sorted pairs. False if one holds a control character.
    pub fn push(&mut self, out: &mut Vec<u8>, query: &[u8], fold: bool) -> bool {
        self.decoded.clear();
        self.pairs.clear();
        for pair in query.split(|&byte| byte == b'&').filter(|pair| !pair.is_empty()) {
            let start = self.decoded.len();
            for (mark, half) in [PAIR, VALUE].into_iter().zip(pair.splitn(2, |&byte| byte == b'='))
            {
                self.half.clear();
                self.half.extend(percent_decode(half));
                if !is_clean(&self.half) {
                    return false;
                }
                self.decoded.push(mark);
                if fold {
                    push_lowercase(&mut self.decoded, &self.half);
                } else {
                    self.decoded.extend_from_slice(&self.half);
                }
            }
            self.pairs.push(start..self.decoded.len());
        }
        self.pairs.sort_unstable_by_key(|pair| &self.decoded[pair.clone()]);
        for pair in &self.pairs {
            out.extend_from_slice(&self.decoded[pair.clone()]);
        }
        true
    }
}
