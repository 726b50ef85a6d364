//! From the flags of `shorten` and `links edit` to the API's members. A null clears one.

use crate::{
    args::{api::LinkSettings, link::Extras},
    text_file,
};
use anyhow::{Context, Result, ensure};
use carom_loader::dates;
use serde_json::{Map, Value, json};
use std::path::Path;

pub fn given<const N: usize>(members: [(&str, Value); N]) -> impl Iterator<Item = (String, Value)> {
    members
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.into(), value))
}

/// `old_preview` is asked for only if a part of the preview changes.
pub fn of(
    settings: LinkSettings,
    old_preview: impl FnOnce() -> Result<Value>,
) -> Result<Map<String, Value>> {
    let extras = settings.extras;
    let tags = settings
        .tags
        .map(|tags| tags.into_iter().filter(|tag| !tag.is_empty()).collect::<Vec<_>>());
    let mut members: Map<_, _> = given([
        ("redirect_status", json!(settings.status)),
        ("cache_seconds", json!(settings.cache)),
        ("forward_query", json!(settings.forward_query)),
        ("title", json!(settings.title)),
        ("tags", json!(tags)),
        ("confirm", json!(extras.confirm)),
        ("replace_query", json!(extras.replace_query)),
    ])
    .collect();
    let mut set = |name: &str, value| members.insert(name.into(), value);
    if let Some(when) = &settings.expires {
        set("expires_at", expiry(when)?);
    }
    match extras.starts.as_deref() {
        None => {}
        Some("" | "now") => _ = set("starts_at", Value::Null),
        Some(when) => _ = set("starts_at", instant(when).context("--starts")?),
    }
    if let Some(argument) = &extras.routes {
        set("routes", routes(argument).context("--routes")?);
    }
    if let Some(url) = &extras.expired_url {
        set("expired_url", json!(Some(url).filter(|url| !url.is_empty())));
    }
    if let Some(limit) = extras.max_clicks {
        set("max_clicks", json!(limit.0));
    }
    if let Some(password) = password(&extras)? {
        set("password", password);
    }
    if let Some(preview) = preview(&extras, old_preview)? {
        set("preview", preview);
    }
    let utm: Map<_, _> = given([
        ("source", json!(settings.utm.utm_source)),
        ("medium", json!(settings.utm.utm_medium)),
        ("campaign", json!(settings.utm.utm_campaign)),
        ("term", json!(settings.utm.utm_term)),
        ("content", json!(settings.utm.utm_content)),
    ])
    .collect();
    if !utm.is_empty() {
        set("utm", utm.into());
    }
    Ok(members)
}

/// The value of `--expires`.
pub fn expiry(when: &str) -> Result<Value> {
    if when == "never" { Ok(Value::Null) } else { instant(when).context("--expires") }
}

/// A time, a date, or a span from now.
fn instant(when: &str) -> Result<Value> {
    let Ok(span) = when.parse::<jiff::Span>() else {
        return Ok(dates::format_ms(dates::parse_ms(when, None)?).into());
    };
    let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC);
    Ok(now.checked_add(span)?.timestamp().to_string().into())
}

fn routes(argument: &str) -> Result<Value> {
    match argument.strip_prefix('@') {
        Some(path) => serde_json::from_str(&text_file::read(Path::new(path))?)
            .with_context(|| format!("{path} is not JSON")),
        None if argument.is_empty() => Ok(Value::Null),
        None => serde_json::from_str(argument).context("it is neither JSON nor @FILE"),
    }
}

fn password(extras: &Extras) -> Result<Option<Value>> {
    if extras.no_password {
        return Ok(Some(Value::Null));
    }
    let Some(path) = &extras.password_file else {
        return Ok(extras.password.as_deref().map(Value::from));
    };
    let text = text_file::read(path).context("--password-file")?;
    let password = text.trim_end_matches(['\r', '\n']);
    ensure!(!password.is_empty(), "--password-file: {} is empty", path.display());
    Ok(Some(password.into()))
}

/// The API replaces a preview whole, so the parts that no flag names are sent again.
fn preview(extras: &Extras, old: impl FnOnce() -> Result<Value>) -> Result<Option<Value>> {
    let flags = [
        ("title", json!(extras.preview_title)),
        ("description", json!(extras.preview_description)),
        ("image", json!(extras.preview_image)),
    ];
    let is_whole = flags.iter().all(|(_, text)| !text.is_null());
    let changes: Vec<_> = given(flags).collect();
    if changes.is_empty() {
        return Ok(None);
    }
    let kept = if is_whole { Value::Null } else { old()? };
    let mut parts = kept.as_object().cloned().unwrap_or_default();
    parts.extend(changes);
    parts.retain(|_, text| text.as_str().is_some_and(|text| !text.is_empty()));
    Ok(Some(if parts.is_empty() { Value::Null } else { parts.into() }))
}
