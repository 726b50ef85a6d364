//! One part of a workbook as a stream of XML events, in bounded memory.

use crate::{expand, lines::LINE_BYTES_MAX, stream::Stream};
use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_xml_entity,
    events::{BytesStart, Event},
};
use std::{
    fmt::Display,
    io::{self, BufReader, Read, Take},
};

/// One tag, comment or run of text is held whole. Excel's cells have at most 32,767 characters.
const EVENT_BYTES_MAX: u64 = 8 << 20;
/// The parser keeps the names of all open elements.
const OPEN_NAMES_BYTES_MAX: usize = 64 << 10;

pub enum Node<'a> {
    Start(Tag<'a>),
    End,
    Text(std::borrow::Cow<'a, str>),
    /// A comment or the like.
    Other,
}

pub struct Tag<'a>(BytesStart<'a>);

impl Tag<'_> {
    /// Writers choose their own namespace prefixes, so names are compared without them.
    pub fn is(&self, name: &str) -> bool {
        self.0.local_name().into_inner() == name
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        let mut attributes = self.0.attributes();
        // The check for repeated names takes quadratic time.
        let mut attributes = attributes.with_checks(false).map_while(Result::ok);
        let found = attributes.find(|found| found.key.local_name().into_inner() == name)?;
        Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
    }
}

pub struct Xml<'a> {
    name: String,
    reader: Reader<Take<BufReader<Stream<'a>>>>,
    buffer: Vec<u8>,
    /// For each open element, the length of its name and of those around it.
    open: Vec<usize>,
    /// Of the whole workbook.
    bytes_left: &'a mut u64,
}

impl<'a> Xml<'a> {
    pub fn new(name: String, stream: Stream<'a>, bytes_left: &'a mut u64) -> Self {
        let mut reader = Reader::from_reader(BufReader::new(stream).take(0));
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().check_end_names = false;
        Self { name, reader, buffer: Vec::new(), open: Vec::new(), bytes_left }
    }

    /// How many elements are open.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// `None` at the end of the part.
    pub fn next(&mut self) -> io::Result<Option<Node<'_>>> {
        let position = self.reader.buffer_position();
        let fault = |cause: &dyn Display| {
            io::Error::other(format!("{:.80}, byte {position}: {cause}", self.name))
        };
        self.buffer.clear();
        self.reader.get_mut().set_limit(EVENT_BYTES_MAX);
        let event = self.reader.read_event_into(&mut self.buffer);
        let read_bytes = EVENT_BYTES_MAX - self.reader.get_ref().limit();
        if read_bytes == EVENT_BYTES_MAX {
            return Err(fault(&"a tag or a text has over 8 MiB"));
        }
        *self.bytes_left =
            self.bytes_left.checked_sub(read_bytes).ok_or_else(|| fault(&too_large()))?;
        Ok(Some(match event.map_err(|cause| fault(&cause))? {
            Event::Start(tag) => {
                let names_bytes = self.open.last().unwrap_or(&0) + tag.name().0.len() + 1;
                if names_bytes > OPEN_NAMES_BYTES_MAX {
                    return Err(fault(&"its elements are nested too deep"));
                }
                self.open.push(names_bytes);
                Node::Start(Tag(tag))
            }
            Event::End(_) => {
                self.open.pop();
                Node::End
            }
            Event::Text(text) => Node::Text(text.xml10_content()),
            Event::CData(text) => Node::Text(text.xml10_content()),
            Event::GeneralRef(reference) => {
                Node::Text(match reference.resolve_char_ref().map_err(|cause| fault(&cause))? {
                    Some(char) => char.to_string().into(),
                    None => resolve_xml_entity(&reference)
                        .ok_or_else(|| fault(&"an entity is unknown"))?
                        .into(),
                })
            }
            Event::Eof if self.open.is_empty() => return Ok(None),
            Event::Eof => return Err(fault(&"it ends inside an element")),
            _ => Node::Other,
        }))
    }

    /// The next node inside the element that was opened at `depth`, or `None` at its end.
    pub fn next_within(&mut self, depth: usize) -> io::Result<Option<Node<'_>>> {
        let is_child = self.depth() == depth;
        Ok(self.next()?.filter(|node| !(is_child && matches!(node, Node::End))))
    }

    /// The text of the element that has just started. It is cut once it is too long for a line.
    pub fn text(&mut self) -> io::Result<String> {
        let depth = self.depth();
        let mut text = String::new();
        while let Some(node) = self.next_within(depth)? {
            if let Node::Text(piece) = node {
                push_bounded(&mut text, &piece);
            }
        }
        Ok(text)
    }

    /// The string that has just started, as `<si>` or `<is>`: its runs of text, joined.
    pub fn rich_text(&mut self) -> io::Result<String> {
        let depth = self.depth();
        let mut text = String::new();
        while let Some(node) = self.next_within(depth)? {
            match node {
                // A guide to pronunciation is no part of the text.
                Node::Start(tag) if tag.is("rPh") => drop(self.text()?),
                Node::Start(tag) if tag.is("t") => {
                    let keeps_space = tag.attribute("space").is_some_and(|how| how == "preserve");
                    let run = self.text()?;
                    let run = if keeps_space { &run } else { run.trim_ascii() };
                    push_bounded(&mut text, &unescape(run));
                }
                _ => {}
            }
        }
        Ok(text)
    }
}

/// Leaves `text` longer than a line may be if anything is dropped, so that its row is refused.
fn push_bounded(text: &mut String, piece: &str) {
    let room = (2 * LINE_BYTES_MAX).saturating_sub(text.len());
    text.push_str(&piece[..piece.floor_char_boundary(room)]);
}

/// Excel writes a control character as `_x000D_`, and an underscore that looks like one as `_x005F_`.
pub fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("_x00") {
        plain.push_str(before);
        rest = match after.as_bytes() {
            &[high, low, b'_', ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                plain.extend(u8::from_str_radix(&after[..2], 16).map(char::from));
                &after[3..]
            }
            _ => {
                plain.push_str("_x00");
                after
            }
        };
    }
    plain + rest
}

pub fn too_large() -> io::Error {
    io::Error::other(format!(
        "it expands to over {} times its size or to over 1 GiB; save it as CSV",
        expand::RATIO_MAX
    ))
}
