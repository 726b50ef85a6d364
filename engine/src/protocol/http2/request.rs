//! From a stream's fields to a request, under the rules of RFC 9113, section 8.

use super::Fields;
use crate::protocol::http1::{
    head::{self, Framing, Head, Method, Persistence},
    response::Refusal,
};

/// The fields that mean something only to one HTTP/1 connection.
const FORBIDDEN: [&[u8]; 5] =
    [b"connection", b"keep-alive", b"proxy-connection", b"transfer-encoding", b"upgrade"];

pub fn parse(fields: &Fields) -> Result<Head<'_>, Refusal> {
    if fields.too_large {
        return Err(Refusal::HeadTooLarge);
    }
    read(fields).ok_or(Refusal::Malformed)
}

fn read(fields: &Fields) -> Option<Head<'_>> {
    let [mut method, mut scheme, mut path, mut authority, mut host] = [None; 5];
    let mut regular = false;
    for (name, value) in fields.iter() {
        let is_pseudo = *name.first()? == b':';
        let name_is_sound =
            name[1..].iter().all(|byte| byte.is_ascii_graphic() && !byte.is_ascii_uppercase())
                && !name[0].is_ascii_uppercase();
        (name_is_sound
            && !(is_pseudo && regular)
            && memchr::memchr3(0, b'\r', b'\n', value).is_none())
        .then_some(())?;
        regular = !is_pseudo;
        let slot = match name {
            b":method" => &mut method,
            b":scheme" => &mut scheme,
            b":path" => &mut path,
            b":authority" => &mut authority,
            b"host" => &mut host,
            b"te" if value != b"trailers" => return None,
            _ if is_pseudo || FORBIDDEN.contains(&name) => return None,
            _ => continue,
        };
        slot.replace(value).is_none().then_some(())?;
    }
    authority.zip(host).is_none_or(|(one, other)| one.eq_ignore_ascii_case(other)).then_some(())?;
    let host = head::host_name(authority.or(host)?)?;
    let target = match (method?, scheme.and(path)) {
        (b"CONNECT", None) | (b"OPTIONS", Some(b"*")) => None,
        (_, Some([b'/', rest @ ..])) if rest.iter().all(|&byte| byte > b' ' && byte != 0x7f) => {
            Some(head::split_target(host, rest))
        }
        _ => return None,
    };
    let (framing, persistence) = (Framing::Length(0), Persistence::Keep);
    Some(Head {
        bytes: 0,
        method: Method::named(method?),
        target,
        framing,
        persistence,
        expects_continue: false,
    })
}
