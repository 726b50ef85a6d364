//! A key exchange that no server has, so that a share for it draws a HelloRetryRequest.

use rustls::{
    Error, NamedGroup,
    crypto::{ActiveKeyExchange, SharedSecret, SupportedKxGroup},
};

/// RFC 8701 reserves this number, and servers must pass over it.
const GREASE: NamedGroup = NamedGroup::Unknown(0x0a0a);

#[derive(Debug)]
pub struct UnknownGroup;

impl SupportedKxGroup for UnknownGroup {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        Ok(Box::new(Self))
    }

    fn name(&self) -> NamedGroup {
        GREASE
    }
}

impl ActiveKeyExchange for UnknownGroup {
    fn complete(self: Box<Self>, _: &[u8]) -> Result<SharedSecret, Error> {
        Err(Error::General("the server chose a reserved group".into()))
    }

    fn pub_key(&self) -> &[u8] {
        &[0]
    }

    fn group(&self) -> NamedGroup {
        GREASE
    }
}
