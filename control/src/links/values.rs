//! Checking the values that a caller gives.

use crate::{Error, access::ANONYMOUS};
use carom_link::{Destination, Key, Status, destination::Policy};
use serde::{Deserialize, Deserializer};

const ALIAS_CHARS_MAX: usize = 50;
const TITLE_CHARS_MAX: usize = 1000;
const TAG_CHARS_MAX: usize = 100;
const TAGS_MAX: usize = 50;
const NAME_CHARS_MAX: usize = 100;
/// Paths that browsers, crawlers and people take for the site's own.
const RESERVED: [&str; 14] = [
    ".well-known",
    "admin",
    "api",
    "assets",
    "dashboard",
    "favicon.ico",
    "health",
    "healthz",
    "login",
    "metrics",
    "readyz",
    "robots.txt",
    "sitemap.xml",
    "static",
];

/// Tells a null, `Some(None)`, from a member that is absent.
pub fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

fn refuse<T>(why: String) -> Result<T, Error> {
    Err(Error::Refused(why))
}

/// With no alias, the key holds only the domain.
pub fn alias_key(domain: &str, alias: Option<&str>) -> Result<Key, Error> {
    if let Some(alias) = alias {
        check_alias(alias)?;
    }
    Ok(Key::new(domain, alias.unwrap_or_default().as_bytes(), "")?)
}

pub fn regex_and_pattern() -> Error {
    Error::Refused("a rule is a regex or a pattern, and not both".into())
}

fn check_alias(alias: &str) -> Result<(), Error> {
    let length = alias.chars().count();
    if !(1..=ALIAS_CHARS_MAX).contains(&length) {
        return refuse(format!(
            "an alias has 1 to {ALIAS_CHARS_MAX} characters, and this one has {length}"
        ));
    }
    if let Some(char) = alias
        .chars()
        .find(|&char| char.is_control() || char.is_whitespace() || "?#\\".contains(char))
    {
        return refuse(format!("an alias cannot hold the character {char:?}"));
    }
    for segment in alias.strip_suffix('/').unwrap_or(alias).split('/') {
        match segment {
            "" => {
                return refuse(
                    "an alias cannot start with the character '/' or hold two in a row".into(),
                );
            }
            "." | ".." => {
                return refuse(format!(
                    "an alias cannot be just the character '.' ({segment:?}): browsers remove that from a path"
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Ignores what a fallback spelling would: letter case and punctuation at the end.
pub fn not_reserved(path: &str, also_reserved: &[String]) -> Result<(), Error> {
    let first = path
        .split('/')
        .next()
        .unwrap_or(path)
        .trim_end_matches(|char: char| char.is_ascii_punctuation())
        .to_lowercase();
    if RESERVED.contains(&first.as_str())
        || also_reserved.iter().any(|word| word.to_lowercase() == first)
    {
        return refuse(format!("the word {first:?} is reserved"));
    }
    Ok(())
}

fn instant(member: &str, text: &str) -> Result<jiff::Timestamp, Error> {
    text.parse().or_else(|_| {
        refuse(format!(
            "{member} is not an RFC 3339 time with an offset, such as 2031-01-01T00:00:00+05:30"
        ))
    })
}

pub fn expiry(text: &str, now_ms: u64) -> Result<u64, Error> {
    let instant = instant("expires_at", text)?;
    match u64::try_from(instant.as_millisecond()) {
        Ok(at_ms) if at_ms > now_ms => Ok(at_ms),
        _ => refuse(format!("expires_at is in the past: {instant}")),
    }
}

/// It may be in the past, since "from now on" is late by the time that it arrives.
pub fn start(text: &str) -> Result<u64, Error> {
    Ok(u64::try_from(instant("starts_at", text)?.as_millisecond()).unwrap_or(0))
}

pub fn max_clicks(count: i64) -> Result<u32, Error> {
    match u32::try_from(count) {
        Ok(count @ 1..) => Ok(count),
        _ => refuse(format!("max_clicks is from 1 to {}, and not {count}", u32::MAX)),
    }
}

pub fn expired_url(text: &str, policy: &Policy) -> Result<Destination, Error> {
    Ok(policy.clean(text).map_err(|refusal| refusal.at("expired_url"))?)
}

pub fn redirect_status(code: i64) -> Result<Status, Error> {
    let status =
        u16::try_from(code).ok().and_then(Status::from_code).filter(|status| status.redirects());
    status.ok_or_else(|| {
        Error::Refused(format!("redirect_status is 301, 302, 303, 307 or 308, and not {code}"))
    })
}

pub fn details(title: Option<&str>, tags: &[String]) -> Result<(), Error> {
    if title.is_some_and(|title| title.chars().count() > TITLE_CHARS_MAX || title.contains('\0')) {
        return refuse(format!("a title has at most {TITLE_CHARS_MAX} characters, and no NUL"));
    }
    let unfit = |tag: &String| !is_label(tag, TAG_CHARS_MAX) || tag.contains(['|', ',']);
    if tags.len() > TAGS_MAX || tags.iter().any(unfit) {
        return refuse(format!(
            "a link has at most {TAGS_MAX} tags of 1 to {TAG_CHARS_MAX} characters, with no '|', ',' or space at an end"
        ));
    }
    Ok(())
}

/// A title as an export and an import would leave it.
pub fn title(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().replace("\r\n", "\n")).filter(|text| !text.is_empty())
}

/// The name of a key or an owner.
pub fn name(name: &str) -> Result<(), Error> {
    if is_label(name, NAME_CHARS_MAX) {
        return Ok(());
    }
    refuse(format!(
        "a name or an owner has 1 to {NAME_CHARS_MAX} characters, with no control character or space at an end"
    ))
}

/// The name of an owner that is to have a key or a domain.
pub fn owner(owner: &str) -> Result<(), Error> {
    if owner == ANONYMOUS {
        return refuse(format!("the owner {ANONYMOUS:?} is that of links made with no key"));
    }
    name(owner)
}

/// Whether DNS can have this name, which is in ASCII, or it is an IP address.
pub fn is_host_name(name: &str) -> bool {
    let can_stand = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    name.starts_with('[')
        || name
            .split('.')
            .all(|label| (1..=63).contains(&label.len()) && label.bytes().all(can_stand))
}

/// For a domain that is not in the store yet.
pub fn new_domain(name: &str) -> Result<(), Error> {
    if name.is_empty() || is_host_name(name) {
        return Ok(());
    }
    refuse(format!("{name:.100?} is not a host name, such as go.example.org"))
}

fn is_label(text: &str, chars_max: usize) -> bool {
    (1..=chars_max).contains(&text.chars().count())
        && text.trim() == text
        && !text.contains(char::is_control)
}
