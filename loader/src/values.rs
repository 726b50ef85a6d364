//! Statuses, flags and counts, as people and programs write them in a cell.

use carom_link::{Refusal, Status, quoted};

/// As people and databases write that there is no value.
#[inline(always)]
pub fn is_blank(text: &str) -> bool {
    // A row is asked for some forty fields, and has few of them.
    text.is_empty() || is_word_for_nothing(text)
}

fn is_word_for_nothing(text: &str) -> bool {
    matches!(text, "-" | "NULL" | "null" | "N/A" | "n/a" | "\\N")
}

/// As `str::trim`, which decodes both ends even of a text that plainly has no space there.
#[inline]
pub fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim(),
    }
}

/// Anything but a blank or a no.
#[inline]
pub fn says_yes(text: &str) -> bool {
    !is_blank(text) && flag(text).unwrap_or(true)
}

/// `None` for a word that only says that the link is live.
pub fn status(text: &str) -> Result<Option<Status>, Refusal> {
    let known = match &*text.to_ascii_lowercase() {
        "active" | "enabled" | "live" | "visible" | "hidden" | "archived" | "scheduled" => {
            return Ok(None);
        }
        "permanent" => Some(Status::MovedPermanently),
        "temporary" | "temp" => Some(Status::Found),
        "seeother" => Some(Status::SeeOther),
        "gone" => Some(Status::Gone),
        "disabled" | "inactive" | "deactivated" => Some(Status::Disabled),
        "deleted" => Some(Status::Deleted),
        "blocked" => Some(Status::Blocked),
        // As in `301 Moved Permanently`, or a spreadsheet's `301.0`.
        other => other
            .split([' ', '.', ','])
            .next()
            .and_then(|code| code.parse().ok())
            .and_then(Status::from_code),
    };
    let unknown = || {
        Refusal::new(format!("{} is not a status", quoted(text)))
            .help("use 301, 302, 303, 307, 308, 410 or 451")
    };
    known.map(Some).ok_or_else(unknown)
}

pub fn flag(text: &str) -> Result<bool, Refusal> {
    match &*text.to_ascii_lowercase() {
        "true" | "yes" | "y" | "on" | "1" | "1.0" => Ok(true),
        "false" | "no" | "n" | "off" | "0" | "0.0" => Ok(false),
        _ => Err(Refusal::new(format!("{} is neither true nor false", quoted(text)))),
    }
}

/// A count has no fraction, so a mark before three digits can only group thousands.
pub fn count(text: &str) -> Result<u64, Refusal> {
    let not_whole = || Refusal::new(format!("{} is not a whole number", quoted(text)));
    let whole = [".0", ".00", ",0", ",00"]
        .iter()
        .find_map(|zeros| text.strip_suffix(zeros))
        .unwrap_or(text);
    let groups = || whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']);
    if groups().skip(1).all(|group| group.len() == 3)
        && let Ok(number) = groups().collect::<String>().parse::<i64>()
    {
        return number.try_into().map_err(|_| not_whole());
    }
    // A spreadsheet may also show it as 1.2E+03.
    match text.parse::<f64>() {
        Ok(number) if text.contains(['e', 'E']) && number.fract() == 0.0 => {
            (number as i64).try_into().map_err(|_| not_whole())
        }
        _ => Err(not_whole()),
    }
}
