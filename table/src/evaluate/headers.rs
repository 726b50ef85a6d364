//! Reading the headers that conditions look into.

use carom_link::destination::split_port;

/// The tag with the highest weight in `Accept-Language`, and among equals the first. It is empty if
/// there is none.
pub fn preferred_language(header: &[u8]) -> &[u8] {
    let mut best: &[u8] = b"";
    let mut best_weight = 0;
    for range in header.split(|&byte| byte == b',') {
        let mut parts = range.splitn(2, |&byte| byte == b';').map(<[u8]>::trim_ascii);
        let tag = parts.next().unwrap_or_default();
        let weight = parts.next().map_or(FULL_WEIGHT, thousandths);
        if weight > best_weight && !tag.is_empty() {
            best = tag;
            best_weight = weight;
        }
        if best_weight == FULL_WEIGHT {
            break;
        }
    }
    best
}

const FULL_WEIGHT: u32 = 1000;

/// The weight in a parameter such as `q=0.8`. Any other text has the weight 0.
fn thousandths(parameter: &[u8]) -> u32 {
    let [b'q' | b'Q', b'=', number @ ..] = parameter else { return 0 };
    let weight = str::from_utf8(number).ok().and_then(|number| number.parse::<f32>().ok());
    weight.map_or(0, |weight| (weight.clamp(0.0, 1.0) * FULL_WEIGHT as f32).round() as u32)
}

/// Whether `sent` is the language `wanted`, or a variety of it. Some apps write `de_AT`.
pub fn is_language(sent: &[u8], wanted: &[u8]) -> bool {
    let plain = |byte: &u8| if *byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    sent.split_at_checked(wanted.len()).is_some_and(|(start, rest)| {
        start.iter().map(plain).eq(wanted.iter().copied())
            && rest.first().is_none_or(|next| plain(next) == b'-')
    })
}

/// It is empty if `referrer` is no URL.
pub fn referrer_host(referrer: &[u8]) -> &[u8] {
    let mut parts = referrer.split(|byte| b"/?#\\".contains(byte));
    let (Some([.., b':']), Some([]), Some(authority)) = (parts.next(), parts.next(), parts.next())
    else {
        return b"";
    };
    let with_port = authority.rsplit(|&byte| byte == b'@').next().unwrap_or_default();
    let host = split_port(str::from_utf8(with_port).unwrap_or_default()).0;
    host.strip_suffix('.').unwrap_or(host).as_bytes()
}

pub fn is_under(host: &[u8], domain: &[u8]) -> bool {
    host.len().checked_sub(domain.len()).is_some_and(|start| {
        host[start..].eq_ignore_ascii_case(domain) && (start == 0 || host[start - 1] == b'.')
    })
}

/// The names and values of a query or of a `Cookie` header.
pub fn pairs(text: &[u8], separator: u8) -> impl Iterator<Item = (&[u8], &[u8])> {
    text.split(move |&byte| byte == separator).map(|pair| {
        let (name, value) = pair.split_at(memchr::memchr(b'=', pair).unwrap_or(pair.len()));
        (name.trim_ascii(), value.get(1..).unwrap_or_default().trim_ascii())
    })
}
