//! Bytes on their way to a socket.

/// The driver owns it for as long as the kernel may read it, so the server cannot write to it or
/// free it meanwhile. It has no way to change its bytes, and they stay in place when it moves.
pub struct Output {
    bytes: Vec<u8>,
    sent_bytes: u32,
    is_last: bool,
}

pub(super) enum Advanced {
    Partly(Output),
    /// The buffer is free for other use.
    Wholly(Vec<u8>),
}

impl Output {
    #[inline(always)]
    pub(super) fn new(bytes: Vec<u8>, is_last: bool) -> Self {
        Self { bytes, sent_bytes: 0, is_last }
    }

    #[inline(always)]
    pub fn unsent(&self) -> &[u8] {
        &self.bytes[self.sent_bytes as usize..]
    }

    /// The stream ends right after it, so the two can share a packet.
    #[inline(always)]
    pub fn is_last(&self) -> bool {
        self.is_last
    }

    #[inline(always)]
    pub(super) fn advance(mut self, bytes: usize) -> Advanced {
        self.sent_bytes += bytes as u32;
        if self.unsent().is_empty() { Advanced::Wholly(self.bytes) } else { Advanced::Partly(self) }
    }
}
