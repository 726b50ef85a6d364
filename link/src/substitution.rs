//! The destination of a regex rule, with its variables: `https://$1.example.org/new/${rest}`.
//!
//! A request can fill in the labels under a domain that the author has written, and name the host
//! that it has itself asked. Nothing else that it carries reaches the scheme or the host.

use crate::{
    Expression, Refusal,
    escape::put_escaped,
    origin::{split_port, split_scheme},
    pattern::name_length,
    quoted,
};

/// Stands for the request's host where a destination is judged without a request.
pub(crate) const EXAMPLE_HOST: &str = "host.invalid";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(String),
    Group(usize),
    Scheme,
    Host,
    Path,
    Query,
}

pub struct Substitution {
    /// The scheme and the host. It is empty for a relative destination.
    origin: Vec<Piece>,
    rest: Vec<Piece>,
}

/// What the variables stand for. All of it is still percent-encoded.
pub struct Values<'a, F> {
    pub is_https: bool,
    pub host: &'a [u8],
    /// Without its leading slash.
    pub path: &'a [u8],
    pub query: &'a [u8],
    /// Appends what a group has matched.
    pub put_group: F,
}

impl Substitution {
    /// Without an expression, every group is taken to exist.
    pub fn new(text: &str, expression: Option<&Expression>) -> Result<Self, Refusal> {
        let mut origin = split_variables(text, expression)?;
        let has_variables = origin.iter().any(|piece| !matches!(piece, Piece::Text(_)));
        let rest = match &origin[..] {
            _ if !has_variables => Vec::new(),
            [Piece::Group(_) | Piece::Path, ..] => std::mem::take(&mut origin),
            [Piece::Text(start), ..] if start.starts_with(['/', '.']) => std::mem::take(&mut origin),
            _ => split_off_path(&mut origin).ok_or_else(|| {
                Refusal::new(format!(
                    "the destination {} would let a request choose its scheme or its host",
                    quoted(text)
                ))
                .help("put the variable after the host, or ahead of a domain: https://$1.example.org/")
            })?,
        };
        Ok(Self { origin, rest })
    }

    /// A URL that it can give, which can be screened in its place.
    pub fn example(&self) -> String {
        let mut url = String::new();
        for piece in &self.origin {
            url += match piece {
                Piece::Text(text) => text,
                Piece::Scheme => "https",
                Piece::Host => EXAMPLE_HOST,
                _ => "any",
            };
        }
        for (at, piece) in self.rest.iter().enumerate() {
            url += match piece {
                Piece::Text(text) => text,
                _ if at == 0 => "/any",
                _ => "any",
            };
        }
        url
    }

    /// Puts the location in place of what `out` holds. False if it would have another host than the
    /// author meant.
    pub fn expand(
        &self,
        values: &Values<'_, impl Fn(usize, &[u8], &mut Vec<u8>)>,
        out: &mut Vec<u8>,
    ) -> bool {
        out.clear();
        for piece in &self.origin {
            let start = out.len();
            put(piece, values, out);
            if matches!(piece, Piece::Group(_) | Piece::Host)
                && !out[start..].iter().all(is_in_host)
            {
                return false;
            }
        }
        if self.origin.len() > 1 && has_empty_label(out) {
            return false;
        }
        let origin_bytes = out.len();
        let mut pieces = self.rest.iter().peekable();
        while let Some(piece) = pieces.next() {
            // An empty query leaves no separator of its own behind.
            if *piece == Piece::Query
                && values.query.is_empty()
                && matches!(out.last(), Some(b'?' | b'&'))
            {
                match pieces.peek() {
                    Some(Piece::Text(text)) if text.starts_with('&') => {
                        out.extend_from_slice(&text.as_bytes()[1..]);
                        pieces.next();
                    }
                    Some(Piece::Text(text)) if text.starts_with('#') => _ = out.pop(),
                    Some(_) => {}
                    None => _ = out.pop(),
                }
            }
            put(piece, values, out);
        }
        match &out[origin_bytes..] {
            rest if origin_bytes > 0 => rest.first().is_none_or(|first| b"/?#".contains(first)),
            [b'/', b'/' | b'\\', ..] => false,
            rest => [&b"/"[..], b"./", b"../"].iter().any(|start| rest.starts_with(start)),
        }
    }
}

fn put(piece: &Piece, values: &Values<'_, impl Fn(usize, &[u8], &mut Vec<u8>)>, out: &mut Vec<u8>) {
    // In a query these two would end a value or change it.
    let reserved = |before: &[u8]| -> &'static [u8] {
        if before.contains(&b'?') && !before.contains(&b'#') { b"&+" } else { b"" }
    };
    match piece {
        Piece::Text(text) => out.extend_from_slice(text.as_bytes()),
        Piece::Group(number) => (values.put_group)(*number, reserved(out), out),
        Piece::Scheme => out.extend_from_slice(if values.is_https { b"https" } else { b"http" }),
        Piece::Host => {
            let start = out.len();
            put_escaped(out, values.host, reserved(out));
            out[start..].make_ascii_lowercase();
        }
        Piece::Path => {
            out.push(b'/');
            put_escaped(out, values.path, reserved(out));
        }
        Piece::Query => put_escaped(out, values.query, b""),
    }
}

fn is_in_host(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.".contains(byte)
}

/// `origin` is a scheme and a host.
fn has_empty_label(origin: &[u8]) -> bool {
    origin.ends_with(b"//")
        || origin.array_windows().any(|pair| matches!(pair, b"/." | b".." | b"/:"))
}

fn split_variables(text: &str, expression: Option<&Expression>) -> Result<Vec<Piece>, Refusal> {
    let mut pieces = Vec::new();
    let mut literal = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('$') {
        literal += before;
        let Variable { piece, written_bytes } = take_variable(after, expression).map_err(|written| {
            Refusal::new(format!("the destination has ${written}, which is no group of the rule"))
                .help("the variables are $1, ${name}, ${scheme}, ${host}, ${path} and ${query}; $$ is a dollar sign")
        })?;
        match piece {
            None => literal.push('$'),
            Some(piece) if literal.is_empty() => pieces.push(piece),
            Some(piece) => pieces.extend([Piece::Text(std::mem::take(&mut literal)), piece]),
        }
        rest = &after[written_bytes..];
    }
    literal += rest;
    if !literal.is_empty() {
        pieces.push(Piece::Text(literal));
    }
    Ok(pieces)
}

/// What follows a dollar sign.
struct Variable {
    /// `None` if the sign stands for itself.
    piece: Option<Piece>,
    /// Not counting the sign.
    written_bytes: usize,
}

/// `text` follows a dollar sign. The error is a variable that does not exist. An unknown word without
/// braces is text, as in `?$filter=`.
fn take_variable<'a>(text: &'a str, expression: Option<&Expression>) -> Result<Variable, &'a str> {
    if text.starts_with('$') {
        return Ok(Variable { piece: None, written_bytes: 1 });
    }
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        let digit = &text[..1];
        let piece = variable(digit, expression).ok_or(digit)?;
        return Ok(Variable { piece: Some(piece), written_bytes: 1 });
    }
    if let Some((name, _)) = text.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
        let unchecked = expression.is_none().then_some(Piece::Group(0));
        let written = &text[..name.len() + 2];
        let piece = variable(name, expression).or(unchecked).ok_or(written)?;
        return Ok(Variable { piece: Some(piece), written_bytes: written.len() });
    }
    let name = &text[..name_length(text.as_bytes())];
    let piece = variable(name, expression);
    let written_bytes = if piece.is_some() { name.len() } else { 0 };
    Ok(Variable { piece, written_bytes })
}

fn variable(name: &str, expression: Option<&Expression>) -> Option<Piece> {
    if let Ok(number) = name.parse() {
        let exists = expression.is_none_or(|expression| number <= expression.group_count());
        return exists.then_some(Piece::Group(number));
    }
    match (expression.and_then(|expression| expression.group_named(name)), name) {
        (Some(number), _) => Some(Piece::Group(number)),
        (None, "scheme") => Some(Piece::Scheme),
        (None, "host") => Some(Piece::Host),
        (None, "path") => Some(Piece::Path),
        (None, "query") => Some(Piece::Query),
        (None, _) => None,
    }
}

/// Leaves the scheme and the host in `pieces`, and gives what follows them. `None` if a variable
/// stands where it could change either.
fn split_off_path(pieces: &mut Vec<Piece>) -> Option<Vec<Piece>> {
    let (first, mut host_start) = match &pieces[..] {
        [Piece::Scheme, Piece::Text(text), ..] if text.starts_with("://") => (1, 3),
        [Piece::Text(text), ..] => {
            let (scheme, _) = split_scheme(text).filter(|(_, rest)| rest.starts_with("//"))?;
            (0, scheme.len() + 3)
        }
        _ => return None,
    };
    let mut host = Host::default();
    for at in first..pieces.len() {
        match &mut pieces[at] {
            Piece::Text(text) => {
                let start = std::mem::take(&mut host_start);
                let length = text[start..].find(['/', '?', '#', '\\']);
                host.fixed += &text[start..][..length.unwrap_or(text.len() - start)];
                if host.fixed.contains('@') {
                    return None;
                }
                if let Some(length) = length {
                    let path = Piece::Text(text.split_off(start + length));
                    let rest = [path].into_iter().chain(pieces.drain(at + 1..)).collect();
                    return host.is_bounded().then_some(rest);
                }
            }
            Piece::Host => host.fixed += EXAMPLE_HOST,
            Piece::Group(_) if !host.looks_whole() => {
                host = Host { fixed: "".into(), has_group: true }
            }
            Piece::Group(_) | Piece::Path => {
                return host.is_bounded().then(|| pieces.split_off(at));
            }
            Piece::Scheme | Piece::Query => return None,
        }
    }
    host.is_bounded().then(Vec::new)
}

/// A destination's host, as far as it has been read.
#[derive(Default)]
struct Host {
    has_group: bool,
    /// The text since the last group.
    fixed: String,
}

impl Host {
    /// Whether every host that it can become is the author's.
    fn is_bounded(&self) -> bool {
        let name = split_port(&self.fixed).0.trim_end_matches('.');
        if !self.has_group {
            return !name.is_empty();
        }
        // Text that touches the group is no part of the domain: anyone can register `xshop.co.uk`.
        let Some(domain) = name.strip_prefix('.') else { return false };
        let domain: Vec<_> = domain.split('.').collect();
        let is_name = |label: &&str| label.starts_with(|first: char| first.is_ascii_alphabetic());
        domain.len() >= 2 && domain.last().is_some_and(is_name)
    }

    /// Whether a group that comes next starts the path, as in `https://example.org$1`.
    fn looks_whole(&self) -> bool {
        self.is_bounded() && self.fixed.contains(['.', ':']) && !self.fixed.ends_with(['.', '-'])
    }
}
