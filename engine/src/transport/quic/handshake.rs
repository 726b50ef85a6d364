//! TLS inside one QUIC connection.
//!
//! quinn has its own way to rustls, but it chooses the settings before it has seen the hello. Here
//! they depend on the hello, as over TCP, and so does the reactor that is to answer it.

use super::{
    Home,
    keys::{self, InitialKeys, Length},
    parameters,
    sessions::{self, Holder},
    updates::Generation,
};
use crate::{
    limits::HELLO_BYTES_MAX,
    transport::{
        acceptor::Configs,
        hello::{self, Peeked},
    },
};
use quinn_proto::{
    ConnectionId, Side, TransportError, TransportErrorCode,
    crypto::{
        self, ExportKeyingMaterialError, HeaderKey, KeyPair, Keys, PacketKey, UnsupportedVersion,
        rustls::QuicServerConfig,
    },
    transport_parameters::TransportParameters,
};
use rustls::{
    AlertDescription, HandshakeKind,
    quic::{KeyChange, Secrets, ServerConnection, Space, Version},
};
use std::{
    any::Any,
    sync::{Arc, Mutex, MutexGuard},
};

/// What the hello has shown.
#[derive(Clone, Copy, Default)]
pub struct Findings {
    /// Set by the owner: nothing has been sent, so another reactor could still answer.
    pub may_move: bool,
    /// That reactor has the session which the client wants to resume, so nothing is done here.
    pub belongs_to: Option<Home>,
    /// A whole hello has gone to rustls.
    pub has_hello: bool,
    /// The client has spent a ticket on early data, and claims the address that this was issued to.
    pub is_returning: bool,
    /// Known once the key exchange is done.
    pub kind: Option<HandshakeKind>,
}

/// What QUIC needs of cryptography before there is a connection.
pub struct Stateless {
    pub keys: InitialKeys,
    /// quinn's own, which knows how to sign a Retry.
    pub library: QuicServerConfig,
}

impl crypto::ServerConfig for Stateless {
    /// The endpoint lets no other version through.
    fn initial_keys(&self, _: u32, id: &ConnectionId) -> Result<Keys, UnsupportedVersion> {
        Ok(self.keys.for_id(id, Length::Kept))
    }

    fn retry_tag(&self, version: u32, id: &ConnectionId, packet: &[u8]) -> [u8; 16] {
        self.library.retry_tag(version, id, packet)
    }

    fn start_session(self: Arc<Self>, _: u32, _: &TransportParameters) -> Box<dyn crypto::Session> {
        unreachable!("every connection is accepted with a `Handshake` of its own")
    }
}

/// What a connection shares with the session that quinn owns.
pub struct Handshake {
    stateless: Arc<Stateless>,
    /// Taken with the hello, so that an idle connection keeps no old certificates alive.
    configs: Mutex<Option<Arc<Configs>>>,
    holder: Holder,
    findings: Mutex<Findings>,
}

impl Handshake {
    pub(super) fn new(stateless: Arc<Stateless>, configs: Arc<Configs>, holder: Holder) -> Self {
        Self { stateless, configs: Mutex::new(Some(configs)), holder, findings: Mutex::default() }
    }

    /// Only one thread ever takes it, but quinn asks for what all could share.
    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().expect("no holder panics")
    }
}

impl crypto::ServerConfig for Handshake {
    fn initial_keys(&self, version: u32, id: &ConnectionId) -> Result<Keys, UnsupportedVersion> {
        self.stateless.initial_keys(version, id)
    }

    fn retry_tag(&self, version: u32, id: &ConnectionId, packet: &[u8]) -> [u8; 16] {
        self.stateless.retry_tag(version, id, packet)
    }

    fn start_session(
        self: Arc<Self>,
        _version: u32,
        parameters: &TransportParameters,
    ) -> Box<dyn crypto::Session> {
        let mut encoded = Vec::with_capacity(128);
        parameters.write(&mut encoded);
        let stage = Stage::Hello { hello: Vec::new(), parameters: encoded };
        Box::new(Session {
            handshake: self,
            stage,
            has_own_ticket: false,
            first_secrets: None,
            generation: None,
        })
    }
}

enum Stage {
    Hello {
        hello: Vec<u8>,
        parameters: Vec<u8>,
    },
    /// With the kind of packet in which the client's next message has to come.
    Tls(Box<ServerConnection>, Space),
    Moved,
    /// A client has nothing more to say to TLS, so its memory is freed.
    Done,
}

struct Session {
    handshake: Arc<Handshake>,
    stage: Stage,
    /// Its hello names a ticket of its address. Only rustls can tell whether it has the secret too.
    has_own_ticket: bool,
    /// Those of the first key update, until quinn has asked for it, and then the last it has asked for.
    first_secrets: Option<Secrets>,
    generation: Option<Arc<Generation>>,
}

impl Session {
    fn tls(&self) -> Option<&ServerConnection> {
        match &self.stage {
            Stage::Tls(tls, _) => Some(tls),
            Stage::Hello { .. } | Stage::Moved | Stage::Done => None,
        }
    }

    fn read_hello(&mut self, hello: Vec<u8>, parameters: Vec<u8>) -> Result<(), TransportError> {
        let Peeked::Whole(offer) = hello::peek_message(&hello) else {
            if hello.len() > HELLO_BYTES_MAX {
                return Err(error(TransportErrorCode::CRYPTO_BUFFER_EXCEEDED, "a long hello"));
            }
            self.stage = Stage::Hello { hello, parameters };
            return Ok(());
        };
        let Handshake { configs, holder, .. } = &*self.handshake;
        if let Some(ticket) = offer.ticket() {
            let mut findings = self.handshake.findings();
            let is_neighbour =
                |home: &Home| home.engine == holder.home.engine && *home != holder.home;
            if findings.may_move
                && let Some(home) = sessions::home_of(ticket).filter(is_neighbour)
            {
                findings.belongs_to = Some(home);
                return Ok(());
            }
            self.has_own_ticket = sessions::was_issued_to(ticket, *holder);
        }
        self.handshake.findings().has_hello = true;
        let configs = configs.lock().expect("no holder panics").take().expect("one first hello");
        let tls = ServerConnection::new(configs.choose(&offer).clone(), Version::V1, parameters)
            .expect("these settings are made for QUIC");
        self.stage = Stage::Tls(Box::new(tls), Space::Initial);
        crypto::Session::read_handshake(self, &hello).map(drop)
    }
}

fn error(code: TransportErrorCode, reason: impl ToString) -> TransportError {
    TransportError { code, frame: None, reason: reason.to_string() }
}

fn alert(description: AlertDescription) -> TransportErrorCode {
    TransportErrorCode::crypto(description.into())
}

impl crypto::Session for Session {
    fn initial_keys(&self, id: &ConnectionId, _: Side) -> Keys {
        self.handshake.stateless.keys.for_id(id, Length::Trimmed)
    }

    fn read_handshake(&mut self, bytes: &[u8]) -> Result<bool, TransportError> {
        match &mut self.stage {
            Stage::Hello { hello, parameters } => {
                hello.extend_from_slice(bytes);
                let hello = std::mem::take(hello);
                let parameters = std::mem::take(parameters);
                self.stage = Stage::Moved;
                self.read_hello(hello, parameters)?;
            }
            Stage::Tls(tls, space) => {
                let mut read = || tls.read_hs_in_space(bytes, *space);
                let result = match space {
                    Space::Initial => read(),
                    _ => sessions::on_behalf_of(self.handshake.holder, read),
                };
                result.map_err(|cause| {
                    error(tls.alert().map_or(TransportErrorCode::PROTOCOL_VIOLATION, alert), cause)
                })?;
            }
            Stage::Moved => {}
            Stage::Done => {
                let code = alert(AlertDescription::UnexpectedMessage);
                return Err(error(code, "the handshake is over"));
            }
        }
        // True would only raise an event that nobody here waits for.
        Ok(false)
    }

    fn write_handshake(&mut self, out: &mut Vec<u8>) -> Option<Keys> {
        let Stage::Tls(tls, space) = &mut self.stage else { return None };
        let keys = match tls.write_hs(out) {
            Some(KeyChange::Handshake { keys }) => keys,
            Some(KeyChange::OneRtt { keys, next }) => {
                *space = Space::Handshake;
                self.first_secrets = Some(next);
                self.handshake.findings().kind = tls.handshake_kind();
                keys
            }
            None => {
                if out.is_empty() && !tls.is_handshaking() {
                    self.stage = Stage::Done;
                }
                return None;
            }
        };
        Some(keys::for_quinn(&keys.into(), Length::Trimmed))
    }

    fn is_handshaking(&self) -> bool {
        !matches!(self.stage, Stage::Done) && self.tls().is_none_or(|tls| tls.is_handshaking())
    }

    fn transport_parameters(&self) -> Result<Option<TransportParameters>, TransportError> {
        let encoded = self.tls().and_then(|tls| tls.quic_transport_parameters());
        encoded.map(parameters::read).transpose()
    }

    fn early_crypto(&self) -> Option<(Box<dyn HeaderKey>, Box<dyn PacketKey>)> {
        let keys = self.tls()?.zero_rtt_keys()?;
        self.handshake.findings().is_returning = self.has_own_ticket;
        Some((Box::new(keys.header), Box::new(keys.packet)))
    }

    fn next_1rtt_keys(&mut self) -> Option<KeyPair<Box<dyn PacketKey>>> {
        let next = match self.first_secrets.take() {
            Some(secrets) => Generation::new(secrets),
            None => self.generation.as_ref()?.next(),
        };
        Some(self.generation.insert(next).for_quinn())
    }

    // Only clients and applications ask for the rest.

    fn early_data_accepted(&self) -> Option<bool> {
        None
    }

    fn is_valid_retry(&self, _: &ConnectionId, _: &[u8], _: &[u8]) -> bool {
        false
    }

    fn handshake_data(&self) -> Option<Box<dyn Any>> {
        None
    }

    fn peer_identity(&self) -> Option<Box<dyn Any>> {
        None
    }

    fn export_keying_material(
        &self,
        _: &mut [u8],
        _: &[u8],
        _: &[u8],
    ) -> Result<(), ExportKeyingMaterialError> {
        Err(ExportKeyingMaterialError)
    }
}
