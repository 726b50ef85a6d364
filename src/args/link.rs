//! The flags that make a link choose, wait or ask first.

use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Routes, limits and previews (an empty text, or =false, clears one)")]
pub struct Extras {
    /// Other destinations for some visitors: a list in JSON, or @FILE to read it
    #[arg(long, value_name = "JSON")]
    pub routes: Option<String>,
    /// Until when it is answered as an unknown code: a time, a date (UTC), a span such as 2h, or `now`
    #[arg(long, alias = "starts-at", value_name = "WHEN")]
    pub starts: Option<String>,
    /// Where it leads after its expiry or its last click
    #[arg(long, value_name = "URL")]
    pub expired_url: Option<String>,
    /// How many clicks it takes in all, or `none`
    #[arg(long, value_name = "N", value_parser = click_limit)]
    pub max_clicks: Option<ClickLimit>,
    /// Show everyone a page with a button first
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub confirm: Option<bool>,
    /// Ask visitors for this password; other users of this machine can see a command's arguments
    #[arg(long, value_name = "TEXT", group = "secret", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub password: Option<String>,
    /// Read the password from a file; - is standard input
    #[arg(long, value_name = "FILE", group = "secret")]
    pub password_file: Option<PathBuf>,
    /// Remove the password, which an empty value does not
    #[arg(long, group = "secret")]
    pub no_password: bool,
    /// The title that chat apps show for it
    #[arg(long, value_name = "TEXT")]
    pub preview_title: Option<String>,
    /// The text that chat apps show for it
    #[arg(long, value_name = "TEXT")]
    pub preview_description: Option<String>,
    /// The image that chat apps show for it
    #[arg(long, value_name = "URL")]
    pub preview_image: Option<String>,
    /// With --forward-query: a request's parameter replaces the destination's own of that name
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub replace_query: Option<bool>,
}

#[derive(Args)]
#[command(
    next_help_heading = "Campaign parameters, put into the destinations (an empty text removes one)"
)]
pub struct Utm {
    /// Where the visit comes from, such as newsletter
    #[arg(long, value_name = "TEXT")]
    pub utm_source: Option<String>,
    /// The kind of channel, such as email
    #[arg(long, value_name = "TEXT")]
    pub utm_medium: Option<String>,
    /// The campaign's name
    #[arg(long, value_name = "TEXT")]
    pub utm_campaign: Option<String>,
    /// The search term that was paid for
    #[arg(long, value_name = "TEXT")]
    pub utm_term: Option<String>,
    /// Which of several links in one message it is
    #[arg(long, value_name = "TEXT")]
    pub utm_content: Option<String>,
}

/// `None` is no limit.
#[derive(Clone, Copy)]
pub struct ClickLimit(pub Option<u32>);

fn click_limit(text: &str) -> Result<ClickLimit, &'static str> {
    match (text, text.parse()) {
        ("" | "none", _) => Ok(ClickLimit(None)),
        (_, Ok(most @ 1..)) => Ok(ClickLimit(Some(most))),
        _ => Err("expected a whole number from 1, or `none`"),
    }
}
