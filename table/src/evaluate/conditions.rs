//! Whether one condition holds.

use super::{Evaluation, device, headers};
use crate::{
    Stall,
    extension::{Fields, HTTP, HTTPS, Unreadable, number, tag},
};
use std::net::IpAddr;

impl<'a> Evaluation<'a> {
    #[inline]
    pub(super) fn holds(&mut self, tag: u8, value: &[u8]) -> Result<bool, Stall> {
        let visitor = self.visitor;
        Ok(match tag {
            tag::SCHEME => {
                let scheme = if visitor.is_https() { HTTPS } else { HTTP };
                number(value)? & scheme != 0
            }
            tag::FROM => visitor.unix_ms() >= number(value)?,
            tag::UNTIL => visitor.unix_ms() < number(value)?,
            tag::DEVICE => number(value)? & u64::from(self.devices()) != 0,
            tag::COUNTRY => {
                let country = self.country.get_or_init(|| visitor.country());
                country.is_some_and(|country| value.as_chunks().0.contains(&country))
            }
            tag::NETWORK => match visitor.address() {
                Some(address) => Fields(value).any(|tag, network| is_in(address, tag, network))?,
                None => false,
            },
            tag::LANGUAGE => {
                let sent = headers::preferred_language(self.header(b"accept-language")?);
                Fields(value).any(|_, wanted| Ok(headers::is_language(sent, wanted)))?
            }
            tag::REFERRER => {
                let host = headers::referrer_host(self.header(b"referer")?);
                Fields(value).any(|_, domain| Ok(headers::is_under(host, domain)))?
            }
            tag::QUERY | tag::HEADER | tag::COOKIE => self.named_holds(tag, Fields(value))?,
            _ => return Err(Unreadable.into()),
        })
    }

    fn devices(&mut self) -> u8 {
        let read = || device::devices(self.visitor.header(b"user-agent").unwrap_or_default());
        *self.devices.get_or_insert_with(read)
    }

    /// It is empty if the request has none.
    fn header(&mut self, name: &[u8]) -> Result<&'a [u8], Stall> {
        let value = self.visitor.header(name).unwrap_or_default();
        self.budget.find_header()?;
        self.budget.decode(value)?;
        Ok(value)
    }
}

fn is_in(address: IpAddr, family: u8, network: &[u8]) -> Result<bool, Unreadable> {
    let mut numbers = Fields(network);
    let prefix_bits = numbers.take_number()?;
    let mut next = || numbers.take_number().map(u128::from);
    let differing = match (family, address.to_canonical()) {
        (tag::IPV4, IpAddr::V4(address)) => (next()? ^ u128::from(address.to_bits())) << 96,
        (tag::IPV6, IpAddr::V6(address)) => (next()? << 64 | next()?) ^ address.to_bits(),
        (tag::IPV4 | tag::IPV6, _) => return Ok(false),
        _ => return Err(Unreadable),
    };
    Ok(u64::from(differing.leading_zeros()) >= prefix_bits)
}
