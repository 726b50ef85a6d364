//! The certificate of control's own port, read again when its files change.

use crate::Error;
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use std::{path::PathBuf, sync::Arc, time::SystemTime};
use tokio_rustls::TlsAcceptor;

pub struct Identity {
    /// A chain and its key.
    files: [PathBuf; 2],
    modified_at: [Option<SystemTime>; 2],
    acceptor: TlsAcceptor,
}

impl Identity {
    pub fn open(files: [PathBuf; 2]) -> Result<Self, Error> {
        Ok(Self { modified_at: modified_at(&files), acceptor: read(&files)?, files })
    }

    pub fn acceptor(&mut self) -> TlsAcceptor {
        let modified_at = modified_at(&self.files);
        if modified_at != self.modified_at {
            self.modified_at = modified_at;
            match read(&self.files) {
                Ok(acceptor) => self.acceptor = acceptor,
                Err(error) => tracing::warn!("{error}; the certificate in use stays"),
            }
        }
        self.acceptor.clone()
    }
}

fn modified_at(files: &[PathBuf; 2]) -> [Option<SystemTime>; 2] {
    files.each_ref().map(|path| path.metadata().and_then(|found| found.modified()).ok())
}

fn read([chain, key]: &[PathBuf; 2]) -> Result<TlsAcceptor, Error> {
    let configure = || {
        let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?;
        let chain = CertificateDer::pem_file_iter(chain)?.collect::<Result<_, _>>()?;
        let key = PrivateKeyDer::from_pem_file(key)?;
        let config = builder.with_no_client_auth().with_single_cert(chain, key)?;
        Ok(TlsAcceptor::from(Arc::new(config)))
    };
    configure().map_err(|cause: Box<dyn std::error::Error>| {
        Error::Unavailable(format!(
            "cannot use {} with {} (--api-tls-cert, --api-tls-key): {cause}",
            chain.display(),
            key.display()
        ))
    })
}
