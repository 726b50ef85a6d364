//! A client's transport parameters, as quinn is to see them.

use quinn_proto::{
    Side, TransportError, VarInt, coding::Codec, transport_parameters::TransportParameters,
};

const ACTIVE_CONNECTION_ID_LIMIT: u64 = 0x0e;
/// The least that a client may ask for: the ID in use, and one to move to another network with.
const IDS_AT_ONCE: u8 = 2;

/// quinn issues as many IDs as a client takes, each with its own token, and a visit uses none of
/// them. So a higher limit is lowered. An ID that is used up is still replaced.
pub fn read(encoded: &[u8]) -> Result<TransportParameters, TransportError> {
    let mut lowered = encoded.to_vec();
    if let Some(at) = place_of_id_limit(encoded) {
        lowered[at] = lowered[at].min(IDS_AT_ONCE);
    }
    Ok(TransportParameters::read(Side::Server, &mut &lowered[..])?)
}

/// Only where it is a number of one byte.
fn place_of_id_limit(encoded: &[u8]) -> Option<usize> {
    let mut rest = encoded;
    loop {
        let name = VarInt::decode(&mut rest).ok()?.into_inner();
        let value_bytes = VarInt::decode(&mut rest).ok()?.into_inner();
        let at = encoded.len() - rest.len();
        let value = rest.split_off(..usize::try_from(value_bytes).ok()?)?;
        if name == ACTIVE_CONNECTION_ID_LIMIT {
            return matches!(value, [0..64]).then_some(at);
        }
    }
}

#[test]
fn only_a_sound_limit_is_lowered() {
    let with_limit = |value: &[u8]| {
        let idle_timeout = [0x01, 2, 0x4e, 0x0e];
        read(&[&idle_timeout, &[0x0e, value.len() as u8][..], value].concat()).ok()
    };
    assert!(with_limit(&[2]).is_some());
    assert_eq!(with_limit(&[8]), with_limit(&[2]));
    assert_eq!(with_limit(&[1]), None);
    assert_eq!(with_limit(&[0x40]), None);
    assert!(read(&[0x0e, 5, 8]).is_err());
}
