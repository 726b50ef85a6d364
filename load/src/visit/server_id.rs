//! Keeping to the server that has answered first.
//!
//! During an upgrade, a hello that is sent again can reach a second engine. A client has to discard
//! that one's packets (RFC 9000, section 7.2). quinn does so only after it has noted their numbers,
//! and then takes the first engine's packets for duplicates.

/// The bits of a packet's first byte that are both set in a Retry.
const RETRY: u8 = 0x30;

/// The connection ID that the server has chosen, once it has.
#[derive(Default)]
pub struct ServerId(Option<Vec<u8>>);

impl ServerId {
    pub fn admits(&mut self, datagram: &[u8]) -> bool {
        match source_id(datagram) {
            Some(id) => self.0.get_or_insert_with(|| id.into()) == id,
            None => true,
        }
    }
}

/// Only a long header has one. That of a Retry does not bind the server.
fn source_id(datagram: &[u8]) -> Option<&[u8]> {
    let [first @ 0x80..=0xff, _, _, _, _, destination_bytes, rest @ ..] = datagram else {
        return None;
    };
    let (source_bytes, rest) = rest.get(usize::from(*destination_bytes)..)?.split_first()?;
    rest.get(..usize::from(*source_bytes)).filter(|_| first & RETRY != RETRY)
}

#[test]
fn only_the_first_server_to_answer_is_heard() {
    let from = |first: u8, server: u8| [first, 0, 0, 0, 1, 1, 9, 1, server];
    let [initial, handshake, retry, short] = [0xc0, 0xe0, 0xf0, 0x40];
    let mut id = ServerId::default();
    for (first, server, expected) in [
        (retry, 1, true),
        (initial, 2, true),
        (initial, 3, false),
        (handshake, 3, false),
        (handshake, 2, true),
        (short, 3, true),
    ] {
        assert_eq!(id.admits(&from(first, server)), expected, "{first:x} from {server}");
    }
}
