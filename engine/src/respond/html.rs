//! The pages that an engine has built in. They load nothing, and work without scripts.

use crate::message::{HTML, Response, Status};
use carom_table::extension::Extension;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use std::io::Write;

macro_rules! page {
    ($title:literal, $($body:expr),*) => {
        concat!(
            include_str!("head.html"),
            "<title>", $title, "</title>\n<main>\n<h1>", $title, "</h1>\n",
            $($body, "\n"),*
        )
    };
}

/// A form with no action posts to the page's own URL, query included.
///
/// A browser drops the answer to a first press when a second one comes, and that answer may have
/// taken the link's last click. So the script ignores presses for ten seconds after one. The policy
/// in `head.html` allows it by its SHA-256.
macro_rules! form {
    ($fields:literal) => {
        concat!(
            "<form method=\"post\">\n",
            $fields,
            "<button>Open the link</button>\n</form>\n",
            "<script>let sent=0;onpageshow=()=>{sent=0};",
            "onsubmit=()=>{if(Date.now()-sent<1e4)return false;sent=Date.now()}</script>"
        )
    };
}

macro_rules! password_form {
    () => {
        form!(
            r#"<p><label>Password <input type="password" name="password" required autofocus autocomplete="off"></label>
"#
        )
    };
}

const NOT_FOUND: &str = page!(
    "This link was not found",
    "<p>Check the address for a typing mistake. Capital and small letters may differ."
);
const GONE: &str = page!(
    "This link is no longer available",
    "<p>It has expired or been removed. Whoever gave it to you may have a new one."
);
const BLOCKED: &str = page!(
    "This link has been blocked",
    "<p>It may not be shown to you for legal reasons, or it led to a harmful site."
);
const UNAVAILABLE: &str =
    page!("This link cannot be opened just now", "<p>Load this page again in a moment.");
pub const CONFIRM: &str =
    page!("Open this link?", "<p>It opens only when you ask for it.", form!(""));
pub const PASSWORD: &str = page!("This link needs a password", password_form!());
pub const WRONG_PASSWORD: &str = page!(
    "This link needs a password",
    r#"<p role="alert">That password is wrong."#,
    password_form!()
);
pub const TOO_MANY_GUESSES: &str = page!(
    "This link needs a password",
    r#"<p role="alert">Too many wrong passwords have been tried. Wait a minute, and try again."#,
    password_form!()
);
const WHERE_IT_GOES: &str = page!("Where this link goes",);

pub fn page(status: Status, html: &'static str) -> Response<'static> {
    Response::page(status, HTML, html.as_bytes())
}

/// What a browser gets in place of a bare 404, 410 or 451, or the 503 of a protected link.
#[inline]
pub fn refusal(status: Status, accepts_html: bool) -> Response<'static> {
    match status {
        Status::NotFound if accepts_html => page(status, NOT_FOUND),
        Status::Gone if accepts_html => page(status, GONE),
        Status::Blocked if accepts_html => page(status, BLOCKED),
        Status::Unavailable if accepts_html => page(status, UNAVAILABLE),
        _ => Response::refusal(status),
    }
}

/// A path as people would write it, unless that could hide or reorder a part of it.
fn readable(link: &str) -> String {
    let decoded = percent_decode_str(link).decode_utf8().unwrap_or(link.into());
    let is_safe = |char: char| {
        !char.is_control()
            && !matches!(char, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
    };
    escape(if decoded.chars().all(is_safe) { &decoded } else { link })
}

/// A protected link has no `destination` to show. The host and its port stand in the address bar.
pub fn put_where_it_goes(
    host: &str,
    target: &str,
    destination: Option<&str>,
    has_routes: bool,
    report_url: Option<&str>,
    out: &mut Vec<u8>,
) {
    out.extend_from_slice(WHERE_IT_GOES.as_bytes());
    let _ = match destination.map(escape) {
        Some(url) => writeln!(
            out,
            "<p>The link {} leads to:\n<p><strong><a rel=\"nofollow noreferrer\" href=\"{url}\">{url}</a></strong>",
            readable(target)
        ),
        None => writeln!(
            out,
            "<p>The link {} shows where it leads only when it is opened.",
            readable(target)
        ),
    };
    if has_routes {
        out.extend_from_slice(b"<p>It may lead elsewhere for other visitors, or at other times.\n");
    }
    if let Some(url) = report_url.map(escape) {
        let link = percent_encode([host, target].concat().as_bytes(), NON_ALPHANUMERIC).to_string();
        let _ = writeln!(out, "<p><a href=\"{url}?url={link}\">Report this link</a>");
    }
}

/// A link's own title, description and image, in the tags that chat apps read.
pub fn put_card(link: &Extension<'_>, out: &mut Vec<u8>) {
    let [title, description, image] = link.preview().map(|text| escape(&text));
    let _ = writeln!(out, "<!doctype html>\n<html>\n<head>\n<meta charset=\"utf-8\">");
    let _ = writeln!(out, "<title>{title}</title>");
    for (name, text) in [("title", &title), ("description", &description), ("image", &image)] {
        if !text.is_empty() {
            let _ = writeln!(out, "<meta property=\"og:{name}\" content=\"{text}\">");
            let _ = writeln!(out, "<meta name=\"twitter:{name}\" content=\"{text}\">");
        }
    }
    let size = if image.is_empty() { "summary" } else { "summary_large_image" };
    let _ = writeln!(out, "<meta name=\"twitter:card\" content=\"{size}\">");
    let _ = writeln!(out, "<meta property=\"og:type\" content=\"website\">\n</head>");
    let _ = writeln!(out, "<body>\n<h1>{title}</h1>\n<p>{description}");
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
