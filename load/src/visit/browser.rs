//! A browser's side of a visit: TLS, HTTP/2, and the check of the answer.

use super::{
    Handshake,
    chrome::Chrome,
    dialogue::Dialogue,
    frame::{Frame, flag, kind},
    response::Response,
};
use crate::{
    Keys, Links, Plan, TlsClient,
    keys::Picker,
    links::{Verdict, check},
    tls,
};
use rustls::{ClientConfig, ClientConnection, HandshakeKind};
use std::{
    io::{self, Read, Write},
    mem,
    rc::Rc,
    sync::Arc,
};

/// What all visits to one server share.
struct Site {
    host: String,
    links: Arc<dyn Links>,
    config: Arc<ClientConfig>,
}

/// Makes a browser for each visit, with a link to ask for.
pub struct Browsers {
    site: Rc<Site>,
    picker: Picker,
    chrome: Chrome,
}

impl Browsers {
    pub fn new(host: &str, links: Arc<dyn Links>, client: TlsClient, keys: Keys) -> Self {
        Self {
            picker: Picker::new(keys, links.count(), Plan::default().seed),
            site: Rc::new(Site { host: host.into(), links, config: client.config_for_http2() }),
            chrome: Chrome::new(),
        }
    }

    pub fn open(&mut self) -> Browser {
        let link = self.picker.pick();
        let mut target = Vec::new();
        self.site.links.write_target(link, &mut target);
        Browser {
            site: self.site.clone(),
            link,
            tls: None,
            unsent: self.chrome.opening(self.site.host_of(link), &target),
            response: Response::default(),
            answered: false,
        }
    }
}

impl Site {
    fn host_of(&self, link: u64) -> &str {
        self.links.host(link).unwrap_or(&self.host)
    }
}

pub struct Browser {
    site: Rc<Site>,
    link: u64,
    /// Started once TCP is connected, as a browser does it.
    tls: Option<ClientConnection>,
    /// HTTP/2 that waits for the end of the handshake.
    unsent: Vec<u8>,
    response: Response,
    answered: bool,
}

impl Dialogue for Browser {
    fn advance(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<Option<Verdict>> {
        let tls = match &mut self.tls {
            Some(tls) => tls,
            None => self.tls.insert(tls::connect(&self.site.config, self.site.host_of(self.link))?),
        };
        let answer = self.response.read(&decrypt(tls, input)?)?;
        self.answered |= answer.is_some();
        if !tls.is_handshaking() {
            if tls.alpn_protocol() != Some(b"h2") {
                return Err(io::Error::other("the server did not choose HTTP/2"));
            }
            // Early settings are acknowledged with the request. Others wait for the answer: across
            // a network it would be on its way already, so it must not seem to take a round trip.
            let may_ack = !self.unsent.is_empty() || self.answered;
            if may_ack && mem::take(&mut self.response.owes_ack) {
                Frame { kind: kind::SETTINGS, flags: flag::ACK, stream: 0, payload: &[] }
                    .write(&mut self.unsent);
            }
            tls.writer().write_all(&mem::take(&mut self.unsent))?;
        }
        tls::drain(tls, output)?;
        Ok(answer
            .map(|answer| check(&*self.site.links, self.link, answer.status, &answer.location)))
    }

    fn is_dismissed(&self) -> bool {
        self.response.saw_goaway
    }

    fn handshake(&self) -> Option<Handshake> {
        let tls = self.tls.as_ref()?;
        let kind = tls.handshake_kind()?;
        Some(Handshake {
            hellos: if kind == HandshakeKind::FullWithHelloRetryRequest { 2 } else { 1 },
            resumed: kind == HandshakeKind::Resumed,
            group: tls.negotiated_key_exchange_group()?.name().as_str()?,
        })
    }
}

fn decrypt(tls: &mut ClientConnection, mut input: &[u8]) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    // rustls reads nothing after a close_notify.
    while !input.is_empty() && tls.read_tls(&mut input)? > 0 {
        let state = tls.process_new_packets().map_err(io::Error::other)?;
        let start = plain.len();
        plain.resize(start + state.plaintext_bytes_to_read(), 0);
        tls.reader().read_exact(&mut plain[start..])?;
    }
    Ok(plain)
}
