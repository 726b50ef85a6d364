//! Makes a client's padding cheap for quinn to read.
//!
//! A handshake brings some 2,000 bytes of it. Each is a frame of type 0, and quinn takes them one by
//! one, which was a twelfth of a visit.

use bytes::BytesMut;
use quinn_proto::{VarInt, coding::Codec};

const PADDING: u8 = 0x00;
const PING: u8 = 0x01;
const ACK: u8 = 0x02;
const ACK_WITH_ECN: u8 = 0x03;
const CRYPTO: u8 = 0x06;
/// Two of the kinds of STREAM that state their length. The lowest bit ends the stream.
const STREAM: u8 = 0x0a;
const STREAM_WITH_OFFSET: u8 = 0x0e;
const NEW_CONNECTION_ID: u8 = 0x18;
const RESET_TOKEN_BYTES: u64 = 16;
const LONG_PADDING: [u8; 8] = [0xc0, 0, 0, 0, 0, 0, 0, 0];

/// Each eight bytes become one frame, whose type is 0 written in eight bytes. It stops at the first
/// frame that is unusual in a handshake, and changes nothing from there on. Gives the number of bytes
/// of padding that it has found at the very end.
pub fn condense(mut frames: &mut [u8]) -> usize {
    while let Some(bytes) = first_frame_bytes(frames) {
        let (frame, rest) = frames.split_at_mut(bytes);
        if frame[0] == PADDING {
            frame.as_chunks_mut().0.fill(LONG_PADDING);
            if rest.is_empty() {
                return bytes;
            }
        }
        frames = rest;
    }
    0
}

/// Also drops the padding at the end, unless the packet would then be empty, which is an error.
pub fn condense_and_trim(frames: &mut BytesMut) {
    let kept_bytes = frames.len() - condense(frames);
    if (1..frames.len()).contains(&kept_bytes) {
        // quinn bounds the memory of frames that wait by the length of their packets, so a short
        // packet must not keep a whole datagram alive.
        *frames = frames[..kept_bytes].into();
    }
}

/// A run of padding counts as one frame. The layouts are in RFC 9000, section 19.
fn first_frame_bytes(frames: &[u8]) -> Option<usize> {
    let (&kind, mut rest) = frames.split_first()?;
    // Passes over so many numbers, and gives the last.
    let mut numbers =
        |count| (0..count).try_fold(0, |_, _| VarInt::decode(&mut rest).ok().map(u64::from));
    let data_bytes = match kind {
        PADDING => {
            return Some(frames.iter().position(|&byte| byte != PADDING).unwrap_or(frames.len()));
        }
        PING => 0,
        ACK | ACK_WITH_ECN => {
            let ranges = numbers(3)?;
            numbers(1 + 2 * ranges + 3 * u64::from(kind == ACK_WITH_ECN))?;
            0
        }
        CRYPTO => numbers(2)?,
        _ if kind & !1 == STREAM => numbers(2)?,
        _ if kind & !1 == STREAM_WITH_OFFSET => numbers(3)?,
        NEW_CONNECTION_ID => {
            numbers(2)?;
            u64::from(*rest.split_off_first()?) + RESET_TOKEN_BYTES
        }
        _ => return None,
    };
    Some(frames.len() - rest.get(usize::try_from(data_bytes).ok()?..)?.len())
}

#[test]
fn only_padding_is_changed_and_never_the_zeros_in_a_frame() {
    let zeros = |head: &[u8], count| [head, &vec![0; count]].concat();
    let trimmed = |frames: &[u8]| {
        let mut frames = BytesMut::from(frames);
        condense_and_trim(&mut frames);
        frames
    };
    let known = [
        vec![PING],
        zeros(&[ACK, 9, 0, 4], 9),
        zeros(&[ACK_WITH_ECN, 0x40, 9, 0, 4], 12),
        zeros(&[CRYPTO, 0, 0x40, 100], 100),
        zeros(&[STREAM | 1, 4, 20], 20),
        zeros(&[STREAM_WITH_OFFSET, 4, 1, 20], 20),
        zeros(&[NEW_CONNECTION_ID, 1, 0, 8], 24),
    ];
    let condensed = [&LONG_PADDING[..], &LONG_PADDING, &[0; 3]].concat();
    for frame in &known {
        let mut frames = [frame, &[0; 19][..], frame, &[0; 19]].concat();
        condense(&mut frames);
        assert_eq!(frames, [&frame[..], &condensed, frame, &condensed].concat());
        assert_eq!(trimmed(&[frame, &[0; 19][..]].concat()), frame);
    }
    let cut_off = known.iter().map(|frame| frame[..frame.len() - 1].to_vec());
    let without_length = zeros(&[0x08, 4], 30);
    let endless_ack = zeros(b"\x02\0\0\xff\xff\xff\xff\xff\xff\xff\xff", 30);
    for frame in cut_off.chain([without_length, endless_ack, zeros(&[0x1a], 30)]) {
        let mut frames = frame.clone();
        condense(&mut frames);
        assert_eq!(frames, frame);
        assert_eq!(trimmed(&frame), frame);
    }
    assert_eq!(trimmed(&[0; 3])[..], [0; 3]);
}
