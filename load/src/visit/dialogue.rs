//! The client's side of a visit, with no socket: bytes go in and bytes come out.

use super::Handshake;
use crate::links::Verdict;
use std::io;

pub trait Dialogue {
    /// Takes what has arrived, and appends the client's next flight if one is due. The first call
    /// has no input. The verdict is given once, when the answer has come.
    fn advance(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<Option<Verdict>>;

    /// Whether the server has said that it takes no more requests.
    fn is_dismissed(&self) -> bool;

    fn handshake(&self) -> Option<Handshake>;
}
