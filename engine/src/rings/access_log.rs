//! The access log's records: the time, three one-byte fields, then the host and the path, each
//! behind its 16-bit length.

use crate::message::{Channel, Method, Status};
use carom_table::Target;

const FIELD_BYTES_MAX: usize = 2048;
/// The time, the status, the method and the channel.
const FIXED_BYTES: usize = 8 + 3;

/// The reactor's end.
pub struct AccessRecorder {
    ring: rtrb::Producer<u8>,
    records: Vec<u8>,
    count: u64,
}

impl AccessRecorder {
    pub fn new(ring: rtrb::Producer<u8>) -> Self {
        Self { ring, records: Vec::new(), count: 0 }
    }

    pub fn note(
        &mut self,
        unix_ms: u64,
        status: Status,
        method: Method,
        channel: Channel,
        target: Target<'_>,
    ) {
        self.records.extend_from_slice(&unix_ms.to_le_bytes());
        self.records.extend_from_slice(&[status as u8, method as u8, channel as u8]);
        for field in [target.host, target.path] {
            let field = &field[..field.len().min(FIELD_BYTES_MAX)];
            self.records.extend_from_slice(&(field.len() as u16).to_le_bytes());
            self.records.extend_from_slice(field);
        }
        self.count += 1;
    }

    /// Ends a batch. Gives the number of records that did not fit.
    pub fn flush(&mut self) -> u64 {
        let fitted = self.ring.push_entire_slice(&self.records).is_ok();
        self.records.clear();
        let count = std::mem::take(&mut self.count);
        if fitted { 0 } else { count }
    }
}

pub struct Access<'a> {
    pub unix_ms: u64,
    pub status: Status,
    pub method: Method,
    pub channel: Channel,
    pub host: &'a [u8],
    pub path: &'a [u8],
}

impl<'a> Access<'a> {
    /// Advances `records` past one, unless none is left.
    pub fn take(records: &mut &'a [u8]) -> Option<Self> {
        let (&[ref unix_ms @ .., status, method, channel], rest) =
            records.split_first_chunk::<FIXED_BYTES>()?;
        *records = rest;
        let mut field = || {
            let (length, rest) = records.split_first_chunk()?;
            *records = rest;
            records.split_off(..usize::from(u16::from_le_bytes(*length)))
        };
        let methods = [Method::Get, Method::Head, Method::Post, Method::Other];
        let channels = [Channel::Plain, Channel::Tls, Channel::Http2, Channel::Http3];
        Some(Self {
            unix_ms: u64::from_le_bytes(*unix_ms),
            status: Status::ALL[usize::from(status)],
            method: methods.into_iter().find(|known| *known as u8 == method)?,
            channel: channels.into_iter().find(|known| *known as u8 == channel)?,
            host: field()?,
            path: field()?,
        })
    }
}
