//! What a row of a file does to a link, member by member.

use carom_link::Link;
use carom_loader::export::Format;
use serde::Serialize;
use serde_json::{Map, Value};
use std::collections::BTreeSet;

/// An answer lists so many rows. Its counts are of all.
pub const LISTED_MAX: usize = 10_000;
const VALUE_BYTES_MAX: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = RowAction)]
pub enum Action {
    Add,
    Change,
    /// Only its place in its file changes.
    Move,
    Remove,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct Difference {
    /// The row's line. A link that is removed has none.
    line: Option<u64>,
    /// What becomes of the link.
    action: Action,
    /// As people write it, with its domain.
    source: String,
    /// The link's destination or, for a rule with a script, its title.
    summary: String,
    /// The members that change.
    fields: Vec<FieldChange>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct FieldChange {
    /// As an export in JSON Lines calls the member.
    name: String,
    /// A long value is cut, and a null is one that is not set.
    from: Option<String>,
    /// The new value, in the same form.
    to: Option<String>,
}

impl Difference {
    pub fn new(line: u64, old: Option<&Link>, new: &Link) -> Self {
        match old.filter(|old| old.suspended != Some(carom_link::Status::Deleted)) {
            None => Self::of(Some(line), Action::Add, new),
            Some(old) if new.is_moved(old) => Self::of(Some(line), Action::Move, new),
            Some(old) => {
                Self { fields: fields(old, new), ..Self::of(Some(line), Action::Change, new) }
            }
        }
    }

    pub fn removal(old: &Link) -> Self {
        Self::of(None, Action::Remove, old)
    }

    pub fn action(&self) -> Action {
        self.action
    }

    pub fn line(&self) -> Option<u64> {
        self.line
    }

    fn of(line: Option<u64>, action: Action, link: &Link) -> Self {
        let summary = match &link.title {
            Some(title) if link.extras.script.is_some() => title.clone(),
            _ => format!("{} {}", link.answer().code(), link.destination).trim_end().into(),
        };
        Self {
            line,
            action,
            source: cut(link.key.to_string()),
            summary: cut(summary),
            fields: Vec::new(),
        }
    }
}

fn cut(mut text: String) -> String {
    if text.len() > VALUE_BYTES_MAX {
        text.truncate(text.floor_char_boundary(VALUE_BYTES_MAX));
        text.push('…');
    }
    text
}

fn members(link: &Link) -> Map<String, Value> {
    let mut line = Vec::new();
    Format::Jsonl.write(link, &mut line);
    serde_json::from_slice(&line).expect("it has just been written as an object")
}

pub fn fields(old: &Link, new: &Link) -> Vec<FieldChange> {
    let [from, to] = [old, new].map(members);
    let names: BTreeSet<_> =
        from.keys().chain(to.keys()).filter(|name| from.get(*name) != to.get(*name)).collect();
    let change = |name: &String| {
        let shown = |value: &Value| match value {
            _ if name == "password_hash" || name == "script" => "…".into(),
            Value::String(text) => cut(text.clone()),
            other => cut(other.to_string()),
        };
        FieldChange {
            name: name.clone(),
            from: from.get(name).map(shown),
            to: to.get(name).map(shown),
        }
    };
    names.into_iter().map(change).collect()
}
