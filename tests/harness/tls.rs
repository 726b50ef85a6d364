//! A certificate authority of the test's own, and visitors who trust it.

use super::{Site, Visitor};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{
    ClientConfig, ClientConnection, RootCertStore, StreamOwned, SupportedProtocolVersion,
    crypto::{CryptoProvider, SupportedKxGroup, aws_lc_rs::default_provider},
    pki_types::{CertificateDer, pem::PemObject},
};
use std::{
    io::{self, BufReader},
    net::TcpStream,
    sync::Arc,
};

pub const SECURE: u16 = 8443;
pub type Secure = Visitor<StreamOwned<ClientConnection, TcpStream>>;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    /// Writes its own certificate to `ca.pem`.
    pub fn new(site: &Site) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "the test's authority");
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        site.write("ca.pem", issuer.pem());
        Self(issuer)
    }

    /// Writes `{file}.pem` and `{file}.key`, and gives the certificate.
    pub fn issue(&self, site: &Site, file: &str, host: &str) -> Vec<u8> {
        let key = KeyPair::generate().unwrap();
        let certificate =
            CertificateParams::new([host.into()]).unwrap().signed_by(&key, &self.0).unwrap();
        site.write(&format!("{file}.key"), key.serialize_pem());
        site.write(&format!("{file}.pem"), certificate.pem());
        certificate.der().to_vec()
    }
}

impl Site {
    /// Trusts what is in `ca.pem`.
    pub fn tls_client(
        &self,
        version: &'static SupportedProtocolVersion,
        protocol: &str,
    ) -> Arc<ClientConfig> {
        Arc::new(self.tls_settings(version, protocol, default_provider().kx_groups))
    }

    pub fn tls_settings(
        &self,
        version: &'static SupportedProtocolVersion,
        protocol: &str,
        kx_groups: Vec<&'static dyn SupportedKxGroup>,
    ) -> ClientConfig {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(self.path("ca.pem")).unwrap()).unwrap();
        let provider = CryptoProvider { kx_groups, ..default_provider() };
        let mut config = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&[version])
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.alpn_protocols.push(protocol.into());
        config
    }

    /// Returns after the handshake. `preamble` is sent ahead of it.
    pub fn connect_securely(
        &self,
        client: &Arc<ClientConfig>,
        host: &str,
        preamble: &str,
    ) -> io::Result<Secure> {
        let mut plain = Visitor::try_new(self.address(SECURE))?;
        plain.send(preamble)?;
        let mut socket = plain.0.into_inner();
        let mut tls =
            ClientConnection::new(client.clone(), host.to_owned().try_into().unwrap()).unwrap();
        tls.complete_io(&mut socket)?;
        Ok(Visitor(BufReader::new(StreamOwned::new(tls, socket))))
    }

    pub fn secure_visitor(&self, host: &str, protocol: &str) -> io::Result<Secure> {
        self.connect_securely(&self.tls_client(&rustls::version::TLS13, protocol), host, "")
    }

    /// The flags that serve TLS with `one.pem` and `one.key`.
    pub fn tls_flags(&self) -> String {
        format!("--tls-listen {} --tls-cert one.pem --tls-key one.key", self.address(SECURE))
    }
}

impl Secure {
    pub fn certificate(&self) -> Vec<u8> {
        self.0.get_ref().conn.peer_certificates().unwrap()[0].to_vec()
    }
}
