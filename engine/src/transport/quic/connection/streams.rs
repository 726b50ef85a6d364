//! Reading and writing the streams of one connection.

use super::{CloseCause, Connection, Stage};
use crate::{
    limits::{FIRST_STREAMS_MAX, STREAMS_MAX},
    message::StreamEnd,
};
use quinn_proto::{Dir, Event, ReadError, Side, StreamId, VarInt, WriteError};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StreamEvent {
    Readable(u64),
    /// The client wants no more of it.
    Stopped(u64),
}

impl Connection {
    pub(super) fn collect_events(&mut self) {
        use quinn_proto::StreamEvent::{Opened, Readable, Stopped};
        let Stage::Accepted(_, inner) = &mut self.stage else { return };
        while let Some(event) = inner.poll() {
            match event {
                Event::Stream(Opened { dir }) => {
                    let opened = std::iter::from_fn(|| inner.streams().accept(dir));
                    self.events.extend(opened.map(|id| StreamEvent::Readable(id.into())));
                }
                Event::Stream(Readable { id }) => {
                    _ = self.events.insert(StreamEvent::Readable(id.into()))
                }
                Event::Stream(Stopped { id, .. }) => {
                    _ = self.events.insert(StreamEvent::Stopped(id.into()))
                }
                Event::ConnectionLost { reason } => {
                    self.close_cause = Some(CloseCause::of(&reason))
                }
                _ => {}
            }
        }
    }

    /// Early data gets only the first streams. A client can free those without ever ending its
    /// handshake, and could otherwise ask without end.
    pub fn next_stream_event(&mut self) -> Option<StreamEvent> {
        let Stage::Accepted(_, inner) = &mut self.stage else { return None };
        let id_of = |event| {
            let (StreamEvent::Readable(id) | StreamEvent::Stopped(id)) = event;
            stream_id(id)
        };
        let is_early = inner.is_handshaking();
        let is_due =
            |event: &&StreamEvent| !is_early || id_of(**event).index() < FIRST_STREAMS_MAX.into();
        let event = *self.events.iter().find(is_due)?;
        self.events.remove(&event);
        if id_of(event).dir() == Dir::Bi && id_of(event).index() > 0 {
            inner.set_max_concurrent_streams(Dir::Bi, VarInt::from_u32(STREAMS_MAX as u32));
        }
        Some(event)
    }

    /// Appends all that has come of a stream. `None` if its end has been read, or it was stopped.
    pub fn read(&mut self, stream: u64, out: &mut Vec<u8>) -> Option<StreamEnd> {
        let mut stream = self.inner()?.recv_stream(stream_id(stream));
        let mut chunks = stream.read(true).ok()?;
        loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => out.extend_from_slice(&chunk.bytes),
                Ok(None) => return Some(StreamEnd::Finished),
                Err(ReadError::Blocked) => return Some(StreamEnd::NotYet),
                Err(ReadError::Reset(_)) => return Some(StreamEnd::Reset),
            }
        }
    }

    pub fn stop_reading(&mut self, stream: u64, error: u32) {
        if let Some(inner) = self.inner() {
            let _ = inner.recv_stream(stream_id(stream)).stop(error.into());
        }
    }

    /// Gives the number of bytes that the windows have had room for. Those for a stream that is
    /// closed count as taken. We can have one stream of our own, which opens when it is written.
    pub fn write(&mut self, stream: u64, bytes: &[u8], ends: bool) -> usize {
        let Stage::Accepted(_, inner) = &mut self.stage else { return 0 };
        let id = stream_id(stream);
        if id.initiator() == Side::Server && !self.has_own_stream {
            self.has_own_stream = inner.streams().open(Dir::Uni).is_some();
            if !self.has_own_stream {
                return 0;
            }
        }
        let mut stream = inner.send_stream(id);
        match stream.write(bytes) {
            Ok(written_bytes) => {
                if ends && written_bytes == bytes.len() {
                    let _ = stream.finish();
                }
                written_bytes
            }
            Err(WriteError::Blocked) => 0,
            Err(WriteError::Stopped(_) | WriteError::ClosedStream) => bytes.len(),
        }
    }

    pub fn reset(&mut self, stream: u64, error: u32) {
        if let Some(inner) = self.inner() {
            let _ = inner.send_stream(stream_id(stream)).reset(error.into());
        }
    }

    /// How many of the client's streams there are whose end it has not acknowledged.
    pub fn unfinished_streams(&mut self) -> usize {
        let own = usize::from(self.has_own_stream);
        self.inner().map_or(0, |inner| inner.streams().send_streams().saturating_sub(own))
    }
}

fn stream_id(id: u64) -> StreamId {
    VarInt::from_u64(id).expect("it has come from QUIC").into()
}
