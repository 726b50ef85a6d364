//! The `[[redirects]]` of `netlify.toml`.

use super::{Reader, Redirect};
use crate::{
    configuration::{File, LineCount},
    ruleset::unfit,
    sink::Sink,
    stream::Stream,
};
use carom_link::{Refusal, quoted};
use std::io;
use toml::de::{DeTable, DeValue};

pub fn read(stream: Stream<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    let file = File::main(stream, sink)?;
    let mut counted = LineCount::default();
    let mut line_at = |offset: usize| {
        file.place_of(&file.text[file.text.floor_char_boundary(offset)..], &mut counted).line
    };
    let root = DeTable::parse(&file.text).map_err(|error| {
        io::Error::other(format!(
            "line {}: {}",
            line_at(error.span().map_or(0, |span| span.start)),
            error.message()
        ))
    })?;
    let mut reader = Reader::new(sink);
    for (name, member) in root.get_ref() {
        match (&**name.get_ref(), member.get_ref()) {
            ("redirects", DeValue::Array(items)) => {
                for item in items.iter() {
                    reader.take(line_at(item.span().start), redirect(item.get_ref()), sink);
                }
            }
            ("redirects", _) => sink.link(
                line_at(name.span().start),
                Err(Refusal::new("write each redirect under [[redirects]]")),
            ),
            (name, _) => sink.note_unread_directive(name),
        }
    }
    reader.finish(sink);
    Ok(())
}

fn redirect(item: &DeValue<'_>) -> Result<Redirect, Refusal> {
    let table = |value: &DeValue<'_>| -> Result<Vec<(String, Vec<String>)>, Refusal> {
        let members =
            value.as_table().ok_or_else(|| Refusal::new("query and conditions must be tables"))?;
        let texts = |value: &DeValue<'_>| match value.as_array() {
            Some(list) => list.iter().map(|it| text(it.get_ref())).collect(),
            None => text(value).map(|text| vec![text]),
        };
        members
            .iter()
            .map(|(name, value)| Ok((name.get_ref().to_string(), texts(value.get_ref())?)))
            .collect()
    };
    let mut redirect = Redirect::default();
    for (name, value) in item.as_table().ok_or_else(|| Refusal::new("it is not a table"))? {
        let value = value.get_ref();
        match &**name.get_ref() {
            "from" | "origin" => redirect.from = text(value)?,
            "to" | "destination" => redirect.to = text(value)?,
            "status" => redirect.status = text(value)?,
            "query" | "params" | "parameters" => {
                redirect.parameters =
                    table(value)?.into_iter().map(|(name, value)| (name, value.concat())).collect();
            }
            "conditions" => redirect.conditions = table(value)?,
            // The first is about the site's own files, and the others are for a proxy.
            "force" | "headers" | "signed" | "sign" | "signing" => {}
            other => return Err(unfit(format!("it does not know the key {}", quoted(other)))),
        }
    }
    if redirect.from.is_empty() {
        return Err(Refusal::new("the source is missing").help("give it as from"));
    }
    Ok(redirect)
}

fn text(value: &DeValue<'_>) -> Result<String, Refusal> {
    match value {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) => Ok(number.to_string()),
        _ => Err(Refusal::new("a value must be a string or a number")),
    }
}
