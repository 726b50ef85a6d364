//! The floor for plain HTTP: one answer for every so many bytes.

use crate::ring::{Reply, Responder};
use anyhow::Result;
use std::ops::Range;

/// More requests than one receive can hold.
const ANSWERS_MAX: usize = 256;

pub struct Requests {
    request_bytes: usize,
    answer_bytes: usize,
    answers: &'static [u8],
    closes: bool,
}

impl Requests {
    pub fn new(request_bytes: usize, location: &str, closes: bool) -> Self {
        let answer = format!(
            "HTTP/1.1 302 Found\r\nLocation: {location}\r\nCache-Control: private, no-store\r\n\
             Content-Length: 0\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\n{}\r\n",
            if closes { "Connection: close\r\n" } else { "" }
        );
        let answers = answer.repeat(ANSWERS_MAX).leak().as_bytes();
        Self { request_bytes, answer_bytes: answer.len(), answers, closes }
    }
}

impl Responder for Requests {
    fn reply(&mut self, arrived: Range<usize>) -> Result<Reply> {
        let requests = arrived.end / self.request_bytes - arrived.start / self.request_bytes;
        let bytes = &self.answers[..requests * self.answer_bytes];
        Ok(Reply { bytes, closes: self.closes && requests > 0 })
    }

    fn farewell(&self) -> &'static [u8] {
        &[]
    }
}
