//! An XML file as a tree of elements that know their lines.

use crate::{
    configuration::{File, LineCount, NESTING_MAX},
    place::Place,
};
use quick_xml::{Reader, XmlVersion, events::Event};
use std::io;

#[derive(Default)]
pub struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub place: Place,
    pub children: Vec<Element>,
}

impl Element {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| known == name).map(|(_, value)| &**value)
    }

    /// Whether the attribute has this value, in any letter case.
    pub fn says(&self, name: &str, value: &str) -> bool {
        self.get(name).is_some_and(|given| given.eq_ignore_ascii_case(value))
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }
}

/// An element without a name, around all that the file has.
pub fn parse(file: &File) -> io::Result<Element> {
    let mut reader = Reader::from_str(&file.text);
    let mut open = vec![Element::default()];
    let mut counted = LineCount::default();
    loop {
        let at = file.text.floor_char_boundary(reader.buffer_position() as usize);
        let place = file.place_of(&file.text[at..], &mut counted);
        let mistake = |cause: &dyn std::fmt::Display| {
            io::Error::other(format!("line {}: {cause}", place.line))
        };
        let event = reader.read_event().map_err(|cause| mistake(&cause))?;
        if let Event::Start(tag) | Event::Empty(tag) = &event {
            let mut element = Element {
                name: tag.name().as_ref().into(),
                place: place.clone(),
                ..Element::default()
            };
            for attribute in tag.attributes() {
                let attribute = attribute.map_err(|cause| mistake(&cause))?;
                let value = attribute
                    .normalized_value(XmlVersion::Implicit1_0)
                    .map_err(|cause| mistake(&cause))?;
                element.attributes.push((attribute.key.as_ref().into(), value.into()));
            }
            open.push(element);
        }
        match event {
            _ if open.len() > NESTING_MAX => return Err(mistake(&"elements are nested too deep")),
            Event::Empty(_) | Event::End(_) => {
                let closed = open.pop().unwrap_or_default();
                open.last_mut()
                    .ok_or_else(|| mistake(&"it closes no element"))?
                    .children
                    .push(closed);
            }
            Event::Eof if open.len() == 1 => return Ok(open.remove(0)),
            Event::Eof => return Err(mistake(&"the file ends inside an element")),
            _ => {}
        }
    }
}
