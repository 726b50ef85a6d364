//! JSON Lines: one object a link.

use super::is_blank_or_comment;
use crate::{Refusal, columns::Columns, lines::Lines, read::Sink, row::Row};
use serde_json::{Map, Value};
use std::{borrow::Cow, io};

pub fn read_lines(lines: &mut Lines<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    let mut objects = Objects::default();
    while let Some((number, line)) = lines.next()?.filter(|_| !sink.stopped) {
        if line.as_ref().is_ok_and(|line| is_blank_or_comment(line)) {
            continue;
        }
        let parse = |line| {
            serde_json::from_str(line)
                .map_err(|cause| Refusal::new(format!("it is not a JSON object: {cause}")))
        };
        match line.and_then(parse) {
            Ok(object) => objects.emit(number, &object, sink),
            Err(refusal) => sink.row(number, Err(refusal)),
        }
    }
    Ok(())
}

/// Remembers the last object's members, since the next one nearly always has the same.
#[derive(Default)]
struct Objects {
    names: Vec<String>,
    columns: Columns,
}

impl Objects {
    fn emit(&mut self, line: u64, object: &Map<String, Value>, sink: &mut Sink<'_>) {
        if !object.keys().eq(&self.names) {
            self.names = object.keys().cloned().collect();
            self.columns = Columns::by_name(self.names.iter().map(String::as_str));
        }
        let cells: Vec<_> = object.values().map(cell).collect();
        sink.row(line, Ok(Row(self.columns.pick(|at| Some(&cells[at])))));
    }
}

fn cell(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join("|").into(),
        other => other.to_string().into(),
    }
}
