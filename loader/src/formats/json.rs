//! JSON Lines, and JSON documents that hold a list of links, such as Kutt's and Sink's exports.

use super::{shorteners, vercel};
use crate::{
    Format,
    columns::{Columns, Tool},
    lines::Lines,
    row::Row,
    sink::Sink,
};
use carom_link::Refusal;
use serde::de::{DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use std::{
    borrow::Cow,
    cell::Cell,
    io::{self, BufReader, Read},
};

/// Room for the export of a link that has every member at its limit.
const ITEM_BYTES_MAX: usize = 128 << 10;

/// The members under which exports keep their list.
const LISTS: [&str; 8] =
    ["result", "data", "links", "items", "results", "urls", "redirects", "shortUrls"];

pub fn is_link_object(line: &str) -> bool {
    serde_json::from_str::<Map<String, Value>>(line)
        .is_ok_and(|object| !LISTS.iter().any(|list| object.contains_key(*list)))
}

/// Whether the text is one object that is itself a link.
fn has_own_address(text: &str) -> bool {
    let is_address = |value: &Value| value.as_str().is_some_and(crate::source::is_address);
    serde_json::from_str::<Map<String, Value>>(text).is_ok_and(|object| {
        object.iter().any(|(name, value)| crate::columns::is_known(name) && is_address(value))
    })
}

/// Which tool's rules a JSON file has, by its name and its start. `None` for a list of links.
pub fn rules_format(name: &str, start: &[u8]) -> Option<Format> {
    let text = String::from_utf8_lossy(start);
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let redirects = if text.starts_with('[') {
        leading_items(text)
    } else {
        after_member(text, "redirects").map(leading_items).unwrap_or_default()
    };
    let is_vercels = redirects.iter().any(has_conditions)
        || (!redirects.is_empty() && redirects.iter().all(vercel::is_redirect));
    let has = |name: &str| after_member(text, name).is_some();
    let is_list = |name: &str| after_member(text, name).is_some_and(|it| it.starts_with('['));
    if text.starts_with('[') {
        (is_vercels && redirects.iter().any(is_no_plain_row)).then_some(Format::Next)
    } else if has_own_address(text) {
        None
    } else if is_outermost(text, "hosting")
        || redirects.iter().any(|it| it["type"].is_u64() && it["destination"].is_string())
    {
        Some(Format::Firebase)
    } else if is_list("redirections") && has("redirect_url") {
        Some(Format::Microsoft)
    } else if redirects.iter().any(|item| item["action_type"].is_string())
        || is_outermost(text, "plugin")
    {
        Some(Format::Wordpress)
    } else if has("pages404") {
        Some(Format::Next)
    } else {
        let has_routing =
            is_list("rewrites") || (is_list("routes") && has("src")) || has("cleanUrls");
        let is_rooted = redirects
            .iter()
            .any(|item| item["source"].as_str().is_some_and(|it| it.starts_with('/')));
        ((is_vercels && is_rooted) || has_routing || name.ends_with("vercel.json"))
            .then_some(Format::Vercel)
    }
}

/// The text from the value of the first member of this name on.
fn after_member<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let quoted = format!("\"{name}\"");
    text.match_indices(&quoted).find_map(|(at, _)| {
        Some(text[at + quoted.len()..].trim_start().strip_prefix(':')?.trim_start())
    })
}

/// Whether the first member of this name is an object or a list in the document's own object.
fn is_outermost(text: &str, name: &str) -> bool {
    let Some(rest) = after_member(text, name).filter(|it| it.starts_with(['{', '['])) else {
        return false;
    };
    let before = &text[..text.trim_end().len().saturating_sub(rest.trim_end().len())];
    // Braces in strings are rare, and come in pairs.
    before.matches('{').count() == before.matches('}').count() + 1
}

/// The whole items at the start of a list, which may be cut off.
fn leading_items(list: &str) -> Vec<Value> {
    let mut rest = list.strip_prefix('[').unwrap_or_default();
    let mut items = Vec::new();
    loop {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let Some(Ok(item)) = values.next() else { return items };
        items.push(item);
        rest = rest[values.byte_offset()..].trim_start().strip_prefix(',').unwrap_or_default();
    }
}

fn has_conditions(item: &Value) -> bool {
    item["source"].is_string() && (item["has"].is_array() || item["missing"].is_array())
}

/// Whether an item has something of Next.js's beyond a source and a destination.
fn is_no_plain_row(item: &Value) -> bool {
    let has_parameter = |source: &str| {
        source.contains("/:") || (source.contains('(') && item["statusCode"].is_u64())
    };
    ["permanent", "has", "missing"].iter().any(|name| !item[name].is_null())
        || item["source"].as_str().is_some_and(has_parameter)
}

pub fn read_lines(lines: &mut Lines<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    lines.bytes_max = ITEM_BYTES_MAX;
    let mut objects = Objects::default();
    super::each_line(lines, sink, |number, line, sink| {
        let value = serde_json::from_str(line)
            .map_err(|cause| Refusal::new(format!("it is not a JSON object: {cause}")))?;
        objects.emit(number, value, sink);
        Ok(())
    })
}

/// Holds one link at a time. serde_json refuses nesting over 128 deep.
pub fn read_document(stream: impl Read, sink: &mut Sink<'_>) -> io::Result<()> {
    let progress = Progress { line: 1.into(), item_bytes: 0.into() };
    let without_bom = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(stream);
    let mut document = serde_json::Deserializer::from_reader(Tracked {
        reader: BufReader::new(without_bom),
        progress: &progress,
    });
    let mut walk = Walk {
        objects: Objects::default(),
        progress: &progress,
        sink,
        total: None,
        has_more: false,
    };
    match (&mut walk).deserialize(&mut document).and_then(|()| document.end()) {
        Err(error) if !walk.sink.stopped => return Err(error.into()),
        _ => walk.warn_of_other_pages(),
    }
    Ok(())
}

/// Remembers the last object's members, since the next one nearly always has the same.
#[derive(Default)]
struct Objects {
    names: Vec<String>,
    columns: Columns,
    count: u64,
}

impl Objects {
    fn emit(&mut self, line: u64, value: Value, sink: &mut Sink<'_>) {
        let Value::Object(mut object) = value else {
            return sink.link(line, Err(Refusal::new("it is not a JSON object")));
        };
        self.count += 1;
        // Some tools keep the password and the expiry one level down.
        if let Some(Value::Object(inner)) = object.remove("meta") {
            for (name, value) in inner {
                let outer = object.entry(name).or_insert(Value::Null);
                if outer.is_null() {
                    *outer = value;
                }
            }
        }
        let tool = match shorteners::reword(&mut object) {
            Ok(tool) => tool,
            Err(refusal) => return sink.link(line, Err(refusal)),
        };
        if !object.keys().eq(&self.names) {
            self.names = object.keys().cloned().collect();
            self.columns =
                Columns::by_name(self.names.iter().map(String::as_str), &sink.options.columns);
            sink.note_unread(&self.columns);
        }
        self.columns.tool = tool;
        let members: Vec<_> = object.values().collect();
        let cells: Vec<_> = object.values().map(cell).collect();
        match Row::in_columns(&self.columns, |at| Some(cells.get(at)?)) {
            Ok(mut row) => {
                row.hosted = tool == Some(Tool::Cloudflare);
                row.heeds_scheme = row.hosted;
                sink.row(line, &row.with_members(&members));
            }
            Err(refusal) => sink.link(line, Err(refusal)),
        }
    }
}

fn cell(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join("|").into(),
        Value::Object(tag) if tag.contains_key("name") => cell(&tag["name"]),
        other => other.to_string().into(),
    }
}

/// The line that is being read, and how much has been read of the current item.
struct Progress {
    line: Cell<u64>,
    item_bytes: Cell<usize>,
}

/// serde_json reads byte by byte, so this knows where it stands.
struct Tracked<'a, R> {
    reader: R,
    progress: &'a Progress,
}

impl<R: Read> Read for Tracked<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.reader.read(buffer)?;
        let Progress { line, item_bytes } = self.progress;
        let line_ends = buffer[..bytes].iter().filter(|&&byte| byte == b'\n').count();
        line.update(|line| line + line_ends as u64);
        item_bytes.update(|so_far| so_far + bytes);
        if item_bytes.get() > ITEM_BYTES_MAX {
            return Err(io::Error::other(format!(
                "line {}: one item is too long: over {ITEM_BYTES_MAX} bytes",
                line.get()
            )));
        }
        Ok(bytes)
    }
}

struct Walk<'a, 'b> {
    objects: Objects,
    progress: &'a Progress,
    sink: &'a mut Sink<'b>,
    /// What a paged reply says of the links that it does not hold.
    total: Option<u64>,
    has_more: bool,
}

impl Walk<'_, '_> {
    fn warn_of_other_pages(&mut self) {
        let count = self.objects.count;
        let extent = match self.total.filter(|total| *total > count) {
            Some(total) => format!("{count} of {total} links"),
            None if self.has_more => format!("{count} links, and more follow"),
            None => return,
        };
        let warning = Refusal::warning(format!("this is one page of a reply: it has {extent}"));
        self.sink.link(1, Err(warning.help("fetch the other pages, and name each as a file")));
    }
}

/// One item of a list, with the line on which it starts.
struct Item<'a>(&'a Progress);

impl<'de> DeserializeSeed<'de> for Item<'_> {
    type Value = (u64, Value);

    fn deserialize<D: Deserializer<'de>>(self, item: D) -> Result<Self::Value, D::Error> {
        self.0.item_bytes.set(0);
        Ok((self.0.line.get(), serde::Deserialize::deserialize(item)?))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        value.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list of links")
    }

    /// YOURLS says `"result": "success"`, where Cloudflare has its list.
    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<(), E> {
        if text == "success" {
            Ok(())
        } else {
            Err(E::invalid_type(serde::de::Unexpected::Str(text), &self))
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some((line, item)) = items.next_element_seed(Item(self.progress))? {
            self.objects.emit(line, item, self.sink);
            if self.sink.stopped {
                // Only an error leaves the lists and objects around this one unread.
                return Err(A::Error::custom("stopped"));
            }
        }
        Ok(())
    }

    /// An object with no list in it is taken for one link.
    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let line = self.progress.line.get();
        // The other members, until a list shows that the object is no link itself.
        let mut rest = Some(Map::new());
        while let Some(name) = members.next_key::<String>()? {
            if LISTS.contains(&&*name) {
                members.next_value_seed(&mut *self)?;
                rest = None;
            } else if name.strip_prefix("link_").is_some_and(|number| number.parse::<u64>().is_ok())
            {
                // YOURLS numbers its links, in place of a list.
                let (line, item) = members.next_value_seed(Item(self.progress))?;
                self.objects.emit(line, item, self.sink);
                rest = None;
            } else {
                let value: Value = members.next_value()?;
                self.total = self.total.or(shorteners::total(&name, &value));
                self.has_more |= shorteners::has_more(&name, &value);
                if let Some(rest) = &mut rest {
                    rest.insert(name, value);
                }
            }
        }
        if let Some(object) = rest {
            self.objects.emit(line, object.into(), self.sink);
        }
        if self.sink.stopped { Err(A::Error::custom("stopped")) } else { Ok(()) }
    }
}
