//! From a destination as it was written to the value of `Location`.
//!
//! A URL library would normalise it. Here only what cannot stand in a header changes.

use crate::{Refusal, quoted, substitution::Substitution};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use std::{
    fmt,
    ops::{Deref, Range},
};

pub use crate::{
    escape::put_escaped,
    origin::{split_port, split_scheme},
};

pub const BYTES_MAX_DEFAULT: usize = 8192;
/// These run code or read files in the visitor's browser.
pub(crate) const NEVER_ALLOWED: [&str; 5] = ["javascript", "data", "vbscript", "blob", "file"];
const NOT_IN_HEADER: &AsciiSet = &CONTROLS.add(b' ');

/// The value of `Location`. It is empty for a link that has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Destination {
    text: String,
    form: Form,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Form {
    #[default]
    Url,
    /// It is a URL only once a regex rule has filled in its variables, as `${scheme}://a.example` is.
    Template,
    /// No policy allows it. Only a store can give such a one.
    Unsound,
}

impl Destination {
    /// For what a store holds, which is kept even if no policy allows it.
    pub fn stored(text: String) -> Self {
        let form = match Policy::already_checked().judge(&text) {
            _ if text.is_empty() => Form::Url,
            Ok((form, _)) if is_printable(&text) => form,
            _ => Form::Unsound,
        };
        Self { text, form }
    }

    pub fn is_sound(&self) -> bool {
        self.form != Form::Unsound
    }

    /// Refuses one that is no URL by itself.
    pub(crate) fn check_fixed(&self) -> Result<(), Refusal> {
        if self.form != Form::Template {
            return Ok(());
        }
        Err(Refusal::new(format!("the destination {} is not a URL", quoted(self)))
            .help("only the destination of a regex rule can have variables"))
    }
}

impl Deref for Destination {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<Destination> for String {
    fn from(destination: Destination) -> Self {
        destination.text
    }
}

/// Which destinations are allowed.
#[derive(Clone, Debug)]
pub struct Policy {
    /// Allowed besides http and https.
    pub schemes: Vec<String>,
    pub bytes_max: usize,
    pub relative: bool,
    pub any_scheme: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            schemes: Vec::new(),
            bytes_max: BYTES_MAX_DEFAULT,
            relative: true,
            any_scheme: false,
        }
    }
}

impl Policy {
    /// For reading back what has passed another policy.
    pub fn already_checked() -> Self {
        Self { any_scheme: true, bytes_max: usize::MAX, ..Self::default() }
    }

    pub fn clean(&self, written: &str) -> Result<Destination, Refusal> {
        let text = written.trim();
        let printable = is_printable(text);
        if !printable && let Some(control) = text.chars().find(|char| char.is_control()) {
            let number = u32::from(control);
            return Err(Refusal::new(format!(
                "the destination holds the control character U+{number:04X}"
            )));
        }
        let mut location = text.to_owned();
        let (form, punycode) = self.judge(text)?;
        if let Some(Punycode { place, host }) = punycode {
            location.replace_range(place, &host);
        }
        if !printable {
            location = utf8_percent_encode(&location, NOT_IN_HEADER).to_string();
            self.check_length(&location)?;
        }
        Ok(Destination { text: location, form })
    }

    /// For a URL in which no variable is ever filled in.
    pub fn clean_fixed(&self, written: &str) -> Result<Destination, Refusal> {
        let destination = self.clean(written)?;
        destination.check_fixed()?;
        Ok(destination)
    }

    /// For a destination that was made under another policy.
    pub fn allows(&self, destination: &Destination) -> Result<(), Refusal> {
        self.judge(destination).map(drop)
    }

    fn judge(&self, text: &str) -> Result<(Form, Option<Punycode>), Refusal> {
        match self.check(text) {
            Ok(punycode) => Ok((Form::Url, punycode)),
            Err(_) if self.allows_template(text) => Ok((Form::Template, None)),
            Err(refusal) => Err(refusal),
        }
    }

    fn allows_template(&self, text: &str) -> bool {
        let gives_url = |it: Substitution| matches!(self.check(&it.example()), Ok(None));
        text.contains('$')
            && self.check_length(text).is_ok()
            && Substitution::new(text, None).is_ok_and(gives_url)
    }

    fn check(&self, text: &str) -> Result<Option<Punycode>, Refusal> {
        self.check_length(text)?;
        if ordinary_host(text).is_some() {
            return Ok(None);
        }
        match split_scheme(text) {
            // Stores may hold such links, so `Policy::already_checked` lets them pass.
            Some((_, rest)) if !self.any_scheme && has_empty_punycode(rest) => Err(Refusal::new(
                format!("the destination {} is not a valid URL: xn-- is no label", quoted(text)),
            )),
            Some((scheme, rest)) if is_web(scheme) => ascii_host(text, rest),
            Some((scheme, _)) => self.check_scheme(scheme, text).map(|()| None),
            None => self.check_relative(text).map(|()| None),
        }
    }

    fn check_length(&self, text: &str) -> Result<(), Refusal> {
        match text.len() {
            0 => Err(Refusal::new("the destination URL is missing")),
            bytes if bytes <= self.bytes_max => Ok(()),
            bytes => Err(Refusal::new(format!(
                "the destination is {bytes} bytes long, over the limit of {}",
                self.bytes_max
            ))
            .help("--url-bytes-max raises the limit")),
        }
    }

    fn check_scheme(&self, scheme: &str, text: &str) -> Result<(), Refusal> {
        let scheme = scheme.to_ascii_lowercase();
        if NEVER_ALLOWED.contains(&scheme.as_str()) {
            return Err(Refusal::new(format!("a {scheme}: destination is never allowed")));
        }
        if self.any_scheme
            || self
                .schemes
                .iter()
                .any(|allowed| allowed.trim_end_matches(':').eq_ignore_ascii_case(&scheme))
        {
            return Ok(());
        }
        Err(Refusal::new(format!("the destination {} is neither http nor https", quoted(text)))
            .help(format!("--allow-scheme {scheme} (CAROM_ALLOW_SCHEME) allows it")))
    }

    fn check_relative(&self, text: &str) -> Result<(), Refusal> {
        let names_host = text.starts_with("//") || text.starts_with("/\\");
        if self.relative
            && !names_host
            && ["/", "./", "../"].iter().any(|start| text.starts_with(start))
        {
            return Ok(());
        }
        let or_path =
            if self.relative { ", or with a single / for a path on the same host" } else { "" };
        Err(Refusal::new(format!("the destination {} is not a URL", quoted(text)))
            .help(format!("start it with https://{or_path}")))
    }
}

pub fn is_web(scheme: &str) -> bool {
    scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http")
}

/// The host of a web URL, if every parser reads it as it is written: a name in lower case that is no
/// punycode, with no user name, no port, and no dot or backslash at its end.
pub fn ordinary_host(url: &str) -> Option<&str> {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
    // Every destination comes through here, so the host is read only once.
    let mut last_label = 0;
    let mut last_four = 0u32;
    let mut end = 0;
    for byte in rest.bytes().take_while(|&byte| IN_ORDINARY_HOST[usize::from(byte)]) {
        end += 1;
        last_label = if byte == b'.' { end } else { last_label };
        last_four = last_four << 8 | u32::from(byte);
        if last_four == u32::from_be_bytes(*b"xn--") {
            return None;
        }
    }
    let (host, after) = rest.split_at(end);
    let is_whole = matches!(after.as_bytes(), [] | [b'/' | b'?' | b'#', ..]);
    // A host whose last label is a number is an IPv4 address, which has many spellings.
    let is_name = host.as_bytes().get(last_label).is_some_and(u8::is_ascii_lowercase);
    (is_whole && is_name).then_some(host)
}

const IN_ORDINARY_HOST: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = matches!(byte as u8, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b'_');
        byte += 1;
    }
    table
};

fn is_printable(text: &str) -> bool {
    text.bytes().fold(true, |all, byte| all & byte.is_ascii_graphic())
}

/// Browsers refuse such a host.
fn has_empty_punycode(after_scheme: &str) -> bool {
    let rest = after_scheme.strip_prefix("//").unwrap_or_default().as_bytes();
    let authority =
        rest.split(|byte| matches!(byte, b'/' | b'?' | b'#')).next().unwrap_or_default();
    authority
        .split(|byte| matches!(byte, b'.' | b':'))
        .any(|label| label.eq_ignore_ascii_case(b"xn--"))
}

/// What takes the place of a host that is not ASCII.
struct Punycode {
    place: Range<usize>,
    host: String,
}

/// Checks a web URL's authority.
fn ascii_host(text: &str, after_scheme: &str) -> Result<Option<Punycode>, Refusal> {
    let invalid = |why: &str| {
        Refusal::new(format!("the destination {} is not a valid URL: {why}", quoted(text)))
    };
    let rest =
        after_scheme.strip_prefix("//").ok_or_else(|| invalid("// must follow the scheme"))?;
    let authority = authority(rest);
    if is_ascii_name(authority) {
        return Ok(None);
    }
    let start = authority.rfind('@').map_or(0, |at| at + 1);
    let (host, port) = split_port(&authority[start..]);
    if !port.is_empty() && (port.starts_with('+') || port.parse::<u16>().is_err()) {
        return Err(invalid("the port is not a number up to 65535"));
    }
    let parsed = url::Host::parse(host).map_err(|cause| invalid(&cause.to_string()))?;
    let start = text.len() - rest.len() + start;
    let place = start..start + host.len();
    Ok((!host.is_ascii()).then(|| Punycode { place, host: parsed.to_string() }))
}

fn authority(after_slashes: &str) -> &str {
    // Browsers read a backslash as a slash.
    let end = after_slashes.bytes().position(|byte| matches!(byte, b'/' | b'?' | b'#' | b'\\'));
    &after_slashes[..end.unwrap_or(after_slashes.len())]
}

/// True of nearly every host, and ten times as fast as the full rules.
fn is_ascii_name(authority: &str) -> bool {
    authority.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_'))
        && authority
            .rsplit('.')
            .next()
            .is_some_and(|last| last.starts_with(|char: char| char.is_ascii_alphabetic()))
}
