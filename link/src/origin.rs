//! Splitting the scheme and the port off a URL as it was written.

/// The scheme, and what follows its colon.
pub fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let end =
        text.bytes().position(|byte| !byte.is_ascii_alphanumeric() && !b"+-.".contains(&byte))?;
    let rest = text[end..].strip_prefix(':')?;
    text.as_bytes()[0].is_ascii_alphabetic().then(|| (&text[..end], rest))
}

pub fn split_port(authority: &str) -> (&str, &str) {
    authority.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((authority, ""))
}
