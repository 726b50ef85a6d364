//! Links as people read them.

use crate::output::{columns, text};
use serde_json::Value;

/// One member a line, without those that are not set.
pub fn one(link: &Value) -> String {
    let mut lines = Vec::new();
    let mut add = |label: &str, value: String| lines.push(format!("{label:16} {value}"));
    for (name, value) in link.as_object().into_iter().flatten() {
        match name.as_str() {
            _ if !is_set(value) => {}
            "spent_clicks" if link["max_clicks"].is_null() => {}
            "redirect_status" if link["script"].is_object() => {}
            "routes" => {
                for (number, route) in (1..).zip(value.as_array().into_iter().flatten()) {
                    let name = route.get("name").map_or(number.to_string(), text);
                    add(&format!("route {name}"), describe_route(route));
                }
            }
            "preview" | "utm" => {
                for (part, value) in members(value) {
                    add(&format!("{name} {part}"), text(value));
                }
            }
            _ => add(&name.replace('_', " "), text(value)),
        }
    }
    lines.join("\n")
}

/// One link a line. The column of notes is there only if some link needs it.
pub fn list(links: &Value) -> String {
    let mut rows = links.as_array().cloned().unwrap_or_default();
    for row in &mut rows {
        row["notes"] = notes(row).into();
        if row["script"].is_object() {
            row["long_url"] = row["title"].clone();
        }
    }
    let names: &[&str] = if rows.iter().any(|row| is_set(&row["notes"])) {
        &["short_url", "status", "total_clicks", "notes", "long_url"]
    } else {
        &["short_url", "status", "total_clicks", "long_url"]
    };
    columns(&rows.into(), names)
}

fn notes(link: &Value) -> Vec<String> {
    let mut notes = Vec::new();
    if link["regex"] == true {
        notes.push(format!("regex {}", text(&link["short_code"])));
    }
    for (member, note) in
        [("routes", "routes"), ("has_password", "password"), ("confirm", "confirm")]
    {
        if is_set(&link[member]) {
            notes.push(note.into());
        }
    }
    if let Some(most) = link["max_clicks"].as_u64() {
        notes.push(format!("{} of {most} spent", text(&link["spent_clicks"])));
    }
    notes
}

fn is_set(value: &Value) -> bool {
    *value != false && !text(value).is_empty()
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
}

/// As in `country GB or IE, device ios → 301 https://example.org/`.
fn describe_route(route: &Value) -> String {
    let mut conditions = Vec::new();
    for (kind, value) in members(&route["when"]) {
        if value.is_object() {
            for (name, tests) in members(value) {
                conditions.push(format!(
                    "{kind} {} {}",
                    text(&name.as_str().into()),
                    any_of(tests, test)
                ));
            }
        } else {
            conditions.push(format!("{kind} {}", any_of(value, text)));
        }
    }
    let who = if conditions.is_empty() { "everyone".into() } else { conditions.join(", ") };
    let variant =
        |it: &Value| format!("{} (weight {})", text(&it["long_url"]), text(&it["weight"]));
    let place = if route["split"].is_array() {
        any_of(&route["split"], variant)
    } else {
        text(&route["long_url"])
    };
    let answer = format!("{} {place}", text(&route["redirect_status"]));
    format!("{who} → {}", answer.trim())
}

/// A list, or one value that stands for a list of itself.
fn any_of(values: &Value, describe: impl Fn(&Value) -> String) -> String {
    let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
    values.iter().map(describe).collect::<Vec<_>>().join(" or ")
}

fn test(test: &Value) -> String {
    match test {
        Value::Bool(true) => "is present".into(),
        Value::Bool(false) => "is absent".into(),
        Value::Object(_) => format!("matches {}", text(&test["regex"])),
        value => format!("is \"{}\"", text(value)),
    }
}
