//! HAProxy's maps and Apache's `RewriteMap` files: `key value`, and the first of two equal keys wins.

use super::{regex, words};
use crate::{
    columns::Field, lines::Lines, patterns::Match, row::Row, sink::Sink, source::starts_with_host,
};
use carom_link::Refusal;
use std::io;

pub fn read(lines: &mut Lines<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    super::each_line(lines, sink, |number, line, sink| {
        let (source, destination) = match words::plain(line)[..] {
            [source] => (source, ""),
            [source, destination]
                if !destination.contains(":splat") || sink.options.matching == Match::Pattern =>
            {
                (source, destination)
            }
            _ => {
                return Err(Refusal::new("a line of a map is a key and a value")
                    .help("for a _redirects file, pass --format netlify"));
            }
        };
        let with_groups = || destination.replace('\\', "$");
        let translated = source.starts_with('^').then(|| regex::translate(source, &with_groups()));
        let (source, destination, matching) = match translated {
            None => (source.into(), destination.into(), ""),
            Some(Ok((source, to))) => (source, to, "pattern"),
            Some(Err(_)) => {
                let mut link = regex::rule(source, &with_groups(), false, false, sink)?;
                link.set_rank(Some(number as u32));
                sink.link(number, Ok(link));
                return Ok(());
            }
        };
        let mut row = Row::of(&[
            (Field::Source, &source),
            (Field::Destination, &destination),
            (Field::Match, matching),
        ]);
        row.hosted = starts_with_host(&source);
        let mut link = sink.make(&row);
        if let Ok(link) = &mut link {
            link.set_rank(link.key.is_pattern().then_some(number as u32));
        }
        sink.link(number, link);
        Ok(())
    })
}
