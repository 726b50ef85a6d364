//! A line of `_redirects`: `from [parameters] to [status[!]] [conditions]`.

use super::{Reader, Redirect};
use crate::{
    formats::{each_line, words},
    lines::Lines,
    sink::Sink,
};
use carom_link::{Refusal, quoted};
use std::io;

pub fn is_status(word: &str) -> bool {
    word.trim_end_matches('!').parse::<u16>().is_ok_and(|code| (200..600).contains(&code))
}

pub fn read(lines: &mut Lines<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    let mut reader = Reader::new(sink);
    each_line(lines, sink, |number, line, sink| {
        reader.take(number, parse(&words::plain(line)), sink);
        Ok(())
    })?;
    reader.finish(sink);
    Ok(())
}

fn parse(words: &[&str]) -> Result<Redirect, Refusal> {
    let pair = |word: &&str| {
        word.split_once('=')
            .filter(|(name, _)| !name.contains('/'))
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
    };
    let (from, rest) = words.split_first().ok_or_else(|| Refusal::new("the source is missing"))?;
    let parameters: Vec<_> = rest.iter().map_while(pair).collect();
    let (to, status, conditions) = match &rest[parameters.len()..] {
        [status] if is_status(status) => ("", *status, &[][..]),
        [to, status, conditions @ ..] if is_status(status) => (*to, *status, conditions),
        [to, conditions @ ..] => (*to, "", conditions),
        [] => ("", "", &[][..]),
    };
    let condition = |word: &&str| {
        let (name, values) = pair(word).ok_or_else(|| {
            Refusal::new(format!("{} is neither a status nor a condition", quoted(word)))
        })?;
        Ok((name, values.split(',').map(String::from).collect()))
    };
    Ok(Redirect {
        from: (*from).into(),
        parameters,
        to: to.into(),
        status: status.trim_end_matches('!').into(),
        conditions: conditions.iter().map(condition).collect::<Result<_, Refusal>>()?,
    })
}
