//! A JSON file of rules, held whole, whose parts know their lines.

use crate::{
    configuration::{File, LineCount},
    place::Place,
    sink::Sink,
    values,
};
use carom_link::{Refusal, quoted};
use serde_json::{Value, value::RawValue};
use std::{cell::Cell, collections::BTreeMap, io};

pub struct Document<'a> {
    file: &'a File,
    counted: Cell<LineCount>,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    text: &'a str,
}

impl<'a> Document<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file, counted: Cell::default() }
    }

    pub fn root(&'a self) -> io::Result<Node<'a>> {
        let whole: &RawValue = serde_json::from_str(&self.file.text)?;
        Ok(Node { document: self, text: whole.get() })
    }
}

impl<'a> Node<'a> {
    pub fn place(&self) -> Place {
        let mut counted = self.document.counted.get();
        let place = self.document.file.place_of(self.text, &mut counted);
        self.document.counted.set(counted);
        place
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn is_list(&self) -> bool {
        self.text.starts_with('[')
    }

    fn child(&self, raw: &'a RawValue) -> Self {
        Self { text: raw.get(), ..*self }
    }

    /// There are none unless it is an object.
    pub fn members(&self) -> BTreeMap<String, Self> {
        let raw: BTreeMap<String, &RawValue> = serde_json::from_str(self.text).unwrap_or_default();
        raw.into_iter().map(|(name, value)| (name, self.child(value))).collect()
    }

    pub fn get(&self, name: &str) -> Option<Self> {
        self.members().remove(name).filter(|member| member.text != "null")
    }

    /// Anything but a list is reported.
    pub fn items(&self, sink: &mut Sink<'_>) -> Vec<Self> {
        let Ok(raw) = serde_json::from_str::<Vec<&RawValue>>(self.text) else {
            sink.refuse(&self.place(), Refusal::new("it must be a list"));
            return Vec::new();
        };
        raw.into_iter().map(|item| self.child(item)).collect()
    }

    /// It is null if it is nested too deep.
    pub fn value(&self) -> Value {
        serde_json::from_str(self.text).unwrap_or_default()
    }
}

/// Refuses anything but an object that has no other members than these.
pub fn allow_only(object: &Value, known: &[&str]) -> Result<(), Refusal> {
    let members = object.as_object().ok_or_else(|| Refusal::new("it is not a JSON object"))?;
    match members.keys().find(|name| !known.contains(&name.as_str())) {
        Some(name) => {
            Err(crate::ruleset::unfit(format!("it does not know the member {}", quoted(name))))
        }
        None => Ok(()),
    }
}

pub fn text<'a>(object: &'a Value, name: &str) -> Result<&'a str, Refusal> {
    object[name]
        .as_str()
        .ok_or_else(|| Refusal::new(format!("it needs a string in {}", quoted(name))))
}

/// A number, or one in a string. `None` if the member is absent.
pub fn status(object: &Value, name: &str) -> Result<Option<u16>, Refusal> {
    let text = match &object[name] {
        Value::Null => return Ok(None),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(|_| Refusal::new(format!("{} is not a status", quoted(&text))))
}

/// A whole number, also as `9.0` or `"9"`, which converters write. `name` is its member's.
pub fn count(value: &Value, name: &str) -> Result<Option<u64>, Refusal> {
    spelled(value, values::count).map_err(|refusal| refusal.at(name))
}

/// True or false, also as `1` or `"true"`.
pub fn flag(value: &Value, name: &str) -> Result<Option<bool>, Refusal> {
    spelled(value, values::flag).map_err(|refusal| refusal.at(name))
}

fn spelled<T>(value: &Value, read: fn(&str) -> Result<T, Refusal>) -> Result<Option<T>, Refusal> {
    match value {
        Value::Null => Ok(None),
        Value::String(text) => read(text).map(Some),
        other => read(&other.to_string()).map(Some),
    }
}
