//! One connection: sending requests, and reading and checking their answers.

use crate::{Links, Report, links::check, stream::Stream};
use std::{
    collections::VecDeque,
    io::{self, ErrorKind::WouldBlock},
    mem::MaybeUninit,
    time::Instant,
};

#[derive(Default)]
pub struct Client {
    pub stream: Option<Stream>,
    pub unsent: Vec<u8>,
    /// Each unanswered request's link, and when it was due.
    pub asked: VecDeque<(u64, Instant)>,
    /// The server will close after its answers, and until then nothing more can be asked.
    pub ending: bool,
    partial: Vec<u8>,
}

impl Client {
    pub fn flush(&mut self) -> io::Result<()> {
        self.stream.as_mut().map_or(Ok(()), |stream| stream.send(&mut self.unsent))
    }

    /// Reads and checks what has arrived. With `to_end`, the server has closed its side.
    pub fn read(
        &mut self,
        buffer: &mut [u8],
        to_end: bool,
        links: &dyn Links,
        report: &mut Report,
    ) -> io::Result<()> {
        while let Some(stream) = &mut self.stream {
            let (bytes, is_empty) = match stream.receive(buffer) {
                Ok(received) => received,
                Err(error) if error.kind() == WouldBlock => break,
                Err(error) => return Err(error),
            };
            let mut partial = std::mem::take(&mut self.partial);
            partial.extend_from_slice(&buffer[..bytes]);
            let used = self.check(&partial, links, report)?;
            partial.drain(..used);
            self.partial = partial;
            if self.asked.is_empty() && (bytes == 0 || to_end) {
                self.reset();
            } else if bytes == 0 {
                return Err(io::Error::other("the server closed the connection"));
            } else if is_empty && !to_end {
                break;
            }
        }
        Ok(())
    }

    /// Gives the number of bytes that were whole answers.
    fn check(&mut self, input: &[u8], links: &dyn Links, report: &mut Report) -> io::Result<usize> {
        let now = Instant::now();
        let mut used = 0;
        while let Some(answer) = Answer::parse(&input[used..])? {
            let (link, due) =
                self.asked.pop_front().ok_or_else(|| io::Error::other("an answer came unasked"))?;
            used += answer.bytes;
            self.ending |= answer.closes;
            report.count_answer(now - due, check(links, link, answer.status, answer.location));
        }
        Ok(used)
    }

    pub fn fail(&mut self, cause: impl ToString, report: &mut Report) {
        if !self.asked.is_empty() || !self.partial.is_empty() {
            report.count_failures(self.asked.len() as u64, cause);
        }
        self.reset();
    }

    fn reset(&mut self) {
        self.stream = None;
        self.ending = false;
        self.unsent.clear();
        self.asked.clear();
        self.partial.clear();
    }
}

struct Answer<'a> {
    bytes: usize,
    status: u16,
    location: &'a [u8],
    closes: bool,
}

impl<'a> Answer<'a> {
    fn parse(input: &'a [u8]) -> io::Result<Option<Self>> {
        let mut headers = [const { MaybeUninit::uninit() }; 64];
        let mut head = httparse::Response::new(&mut []);
        let parsed = httparse::ParserConfig::default().parse_response_with_uninit_headers(
            &mut head,
            input,
            &mut headers,
        );
        let httparse::Status::Complete(bytes) = parsed.map_err(io::Error::other)? else {
            return Ok(None);
        };
        let mut answer =
            Self { bytes, status: head.code.unwrap_or(0), location: b"", closes: false };
        for &mut httparse::Header { name, value } in head.headers {
            if name.eq_ignore_ascii_case("location") {
                answer.location = value;
            } else if name.eq_ignore_ascii_case("content-length") {
                let length =
                    str::from_utf8(value).ok().and_then(|digits| digits.parse::<u32>().ok());
                answer.bytes +=
                    length.ok_or_else(|| io::Error::other("a bad Content-Length"))? as usize;
            } else if name.eq_ignore_ascii_case("connection") {
                answer.closes = value.eq_ignore_ascii_case(b"close");
            } else if name.eq_ignore_ascii_case("transfer-encoding") {
                return Err(io::Error::other(
                    "the server sent a chunked answer, which this generator does not read",
                ));
            }
        }
        Ok((answer.bytes <= input.len()).then_some(answer))
    }
}
