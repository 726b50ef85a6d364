//! The leading apostrophe that keeps a spreadsheet from running or reformatting a cell.

use std::borrow::Cow;

pub fn guard(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

#[inline]
pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

/// A formula, a number such as `007` or `1e5`, a date such as `1-2`, or a truth value.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    let numeric = text.contains(|char: char| char.is_ascii_digit())
        && text.bytes().all(|byte| b"0123456789eE.,-/:%".contains(&byte));
    numeric
        || text.starts_with(['=', '+', '-', '@'])
        || ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text))
}
