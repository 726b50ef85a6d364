//! A dump of YOURLS's database. Only the rows of its table of links are read, and as a stream, since
//! one statement can hold a megabyte of them.

use crate::{columns::Columns, lines::LINE_BYTES_MAX, row::Row, sink::Sink, stream::Stream};
use carom_link::Refusal;
use std::{
    io::{self, BufReader, Bytes, Read},
    iter::Peekable,
};

const COLUMNS: [&str; 6] = ["keyword", "url", "title", "timestamp", "ip", "clicks"];
const COLUMNS_MAX: usize = 64;

#[derive(PartialEq, Eq)]
enum Token {
    /// A name, a number or NULL.
    Word(String),
    Text(String),
    Mark(u8),
}

struct Tokens<'a> {
    bytes: Peekable<Bytes<BufReader<Stream<'a>>>>,
    line: u64,
}

pub fn is_dump(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    (line.starts_with("insert into") || line.starts_with("create table"))
        && line.contains("yourls_")
}

pub fn read(stream: Stream<'_>, sink: &mut Sink<'_>) -> io::Result<()> {
    let mut tokens = Tokens { bytes: BufReader::new(stream).bytes().peekable(), line: 1 };
    let is = |token: &Token, word: &str| matches!(token, Token::Word(it) if it.eq_ignore_ascii_case(word));
    while !sink.stopped
        && let Some(token) = tokens.next()?
    {
        if !is(&token, "into") {
            continue;
        }
        let mut table = String::new();
        let mut names = Vec::from(COLUMNS.map(String::from));
        while let Some(token) =
            tokens.next()?.filter(|it| !is(it, "values") && *it != Token::Mark(b';'))
        {
            match token {
                Token::Word(name) => table = name,
                Token::Mark(b'(') => names = tokens.tuple()?,
                _ => {}
            }
        }
        if table == "url" || table.ends_with("_url") {
            read_rows(&mut tokens, &names, sink)?;
        }
    }
    Ok(())
}

fn read_rows(tokens: &mut Tokens<'_>, names: &[String], sink: &mut Sink<'_>) -> io::Result<()> {
    let columns = Columns::by_name(names.iter().map(String::as_str), &sink.options.columns);
    while !sink.stopped && tokens.next()? == Some(Token::Mark(b'(')) {
        let line = tokens.line;
        let cells = tokens.tuple()?;
        match Row::in_columns(&columns, |at| Some(cells.get(at)?)) {
            Ok(row) if cells.len() == names.len() => sink.row(line, &row),
            Ok(_) => sink.link(
                line,
                Err(Refusal::new(format!(
                    "the row has {} values for {} columns",
                    cells.len(),
                    names.len()
                ))),
            ),
            Err(refusal) => sink.link(line, Err(refusal)),
        }
        if tokens.next()? != Some(Token::Mark(b',')) {
            break;
        }
    }
    Ok(())
}

impl Tokens<'_> {
    fn byte_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        let byte = self
            .bytes
            .next_if(|byte| byte.as_ref().map_or(true, |&byte| is_wanted(byte)))
            .transpose()?;
        self.line += u64::from(byte == Some(b'\n'));
        Ok(byte)
    }

    fn next(&mut self) -> io::Result<Option<Token>> {
        let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        while let Some(first) = self.byte_if(|_| true)? {
            match first {
                b'#' => while self.byte_if(|byte| byte != b'\n')?.is_some() {},
                b'-' if self.byte_if(|byte| byte == b'-')?.is_some() => {
                    while self.byte_if(|byte| byte != b'\n')?.is_some() {}
                }
                b'/' if self.byte_if(|byte| byte == b'*')?.is_some() => {
                    while let Some(byte) = self.byte_if(|_| true)? {
                        if byte == b'*' && self.byte_if(|next| next == b'/')?.is_some() {
                            break;
                        }
                    }
                }
                b'0' if self.byte_if(|byte| byte == b'x')?.is_some() => {
                    let cause = "has a value in hexadecimal; dump the table without --hex-blob";
                    return Err(io::Error::other(format!("line {} {cause}", self.line)));
                }
                b'\'' | b'"' => return Ok(Some(Token::Text(self.quoted(first)?))),
                b'`' => return Ok(Some(Token::Word(self.quoted(first)?))),
                _ if is_in_word(first) => {
                    let mut word = String::from(char::from(first));
                    while let Some(byte) = self.byte_if(is_in_word)? {
                        if word.len() < LINE_BYTES_MAX {
                            word.push(char::from(byte));
                        }
                    }
                    return Ok(Some(Token::Word(word)));
                }
                _ if first.is_ascii_whitespace() => {}
                _ => return Ok(Some(Token::Mark(first))),
            }
        }
        Ok(None)
    }

    /// A text that is too long for a link is cut, and is still too long then.
    fn quoted(&mut self, quote: u8) -> io::Result<String> {
        let first_line = self.line;
        let unclosed =
            || io::Error::other(format!("line {first_line} opens a quote that is not closed"));
        let mut text = Vec::new();
        loop {
            let byte = match self.byte_if(|_| true)?.ok_or_else(unclosed)? {
                byte if byte == quote && self.byte_if(|next| next == quote)?.is_none() => break,
                b'\\' if quote != b'`' => match self.byte_if(|_| true)?.ok_or_else(unclosed)? {
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    b'0' => 0,
                    other => other,
                },
                byte => byte,
            };
            if text.len() <= LINE_BYTES_MAX {
                text.push(byte);
            }
        }
        Ok(String::from_utf8(text)
            .unwrap_or_else(|error| encoding_rs::WINDOWS_1252.decode(error.as_bytes()).0.into()))
    }

    /// What follows an opening bracket.
    fn tuple(&mut self) -> io::Result<Vec<String>> {
        let first_line = self.line;
        let mut cells = vec![String::new()];
        while cells.len() <= COLUMNS_MAX
            && let Some(token) = self.next()?
        {
            match token {
                Token::Mark(b')') => return Ok(cells),
                Token::Mark(b',') => cells.push(String::new()),
                Token::Word(word) if word.eq_ignore_ascii_case("null") => {}
                Token::Word(text) | Token::Text(text) => {
                    if let Some(cell) = cells.last_mut() {
                        *cell = text;
                    }
                }
                Token::Mark(_) => {}
            }
        }
        Err(io::Error::other(format!("line {first_line} opens a bracket that is not closed")))
    }
}
