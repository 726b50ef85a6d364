//! A socket that never blocks, with or without TLS.

use mio::net::TcpStream;
use rustls::{
    ClientConfig, ClientConnection, DigitallySignedStruct, Error, SignatureScheme,
    client::{
        Resumption,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{CryptoProvider, aws_lc_rs},
    pki_types::{CertificateDer, ServerName, UnixTime},
};
use std::{
    io::{self, ErrorKind::WouldBlock, Read, Write},
    sync::{Arc, LazyLock},
};

/// Every server gets the same work: a full handshake, X25519, and AES-128 if it lets us choose.
static CONFIG: LazyLock<Arc<ClientConfig>> = LazyLock::new(|| {
    let mut provider = CryptoProvider {
        kx_groups: vec![aws_lc_rs::kx_group::X25519, aws_lc_rs::kx_group::SECP256R1],
        ..aws_lc_rs::default_provider()
    };
    provider
        .cipher_suites
        .sort_by_key(|suite| !suite.suite().as_str().is_some_and(|name| name.contains("AES_128")));
    let verifier =
        Arc::new(AnyCertificate(provider.signature_verification_algorithms.supported_schemes()));
    let builder = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("the provider has both versions");
    let mut config =
        builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth();
    config.resumption = Resumption::disabled();
    Arc::new(config)
});

pub struct Stream {
    socket: TcpStream,
    tls: Option<Box<ClientConnection>>,
}

impl Stream {
    /// With TLS if there is a `host` to name.
    pub fn new(socket: TcpStream, host: Option<&str>) -> io::Result<Self> {
        let connect = |host: &str| {
            let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned())
                .map_err(io::Error::other)?;
            ClientConnection::new(CONFIG.clone(), name).map(Box::new).map_err(io::Error::other)
        };
        Ok(Self { socket, tls: host.map(connect).transpose()? })
    }

    /// Sends what it can, and takes that out of `unsent`.
    pub fn send(&mut self, unsent: &mut Vec<u8>) -> io::Result<()> {
        let sent = match &mut self.tls {
            None if unsent.is_empty() => Ok(()),
            None => self.socket.write(unsent).map(|bytes| drop(unsent.drain(..bytes))),
            Some(tls) => {
                unsent.drain(..tls.writer().write(unsent)?);
                std::iter::from_fn(|| tls.wants_write().then(|| tls.write_tls(&mut self.socket)))
                    .try_for_each(|sent| sent.map(drop))
            }
        };
        sent.or_else(|error| if error.kind() == WouldBlock { Ok(()) } else { Err(error) })
    }

    /// Also says whether the socket is known to be empty now.
    pub fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, bool)> {
        let Some(tls) = &mut self.tls else {
            return self.socket.read(buffer).map(|bytes| (bytes, bytes < buffer.len()));
        };
        loop {
            match tls.reader().read(buffer) {
                Err(error) if error.kind() == WouldBlock => {}
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok((0, true)),
                other => return other.map(|bytes| (bytes, false)),
            }
            tls.read_tls(&mut self.socket)?;
            tls.process_new_packets().map_err(io::Error::other)?;
        }
    }
}

/// The generator sends no secret, and checks every answer against what it knows.
#[derive(Debug)]
struct AnyCertificate(Vec<SignatureScheme>);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.clone()
    }
}
