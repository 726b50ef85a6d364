//! Certificate compression (RFC 8879), done once for each chain.
//!
//! rustls's own cache takes a lock, searches in a line, and on a miss compresses for milliseconds.
//! Here a chain keeps its own compressed forms. rustls does not tell a compressor which chain it
//! is asked about, so the resolver, which runs just before on the same thread, selects it.

use rustls::{
    CertificateCompressionAlgorithm, ServerConfig,
    compress::{
        BROTLI_COMPRESSOR, CertCompressor, CompressionCache, CompressionFailed, CompressionLevel,
        ZLIB_COMPRESSOR,
    },
};
use std::{
    cell::RefCell,
    sync::{Arc, OnceLock},
};
use xxhash_rust::xxh3::xxh3_64;

thread_local!(static SELECTED: RefCell<Option<Arc<Compressed>>> = const { RefCell::new(None) });

/// The compressed forms of one chain, each made when a client first asks for it.
#[derive(Debug, Default)]
pub struct Compressed {
    /// Of the message that they were made from.
    message_hash: OnceLock<u64>,
    brotli: OnceLock<Option<Vec<u8>>>,
    zlib: OnceLock<Option<Vec<u8>>>,
}

impl Compressed {
    /// Says that the handshake under way on this thread sends this chain.
    pub fn select(self: &Arc<Self>) {
        if let Some(Some(form)) = self.brotli.get() {
            carom_table::prefetch_all(form);
        }
        SELECTED.with_borrow_mut(|selected| {
            if selected.as_ref().is_none_or(|selected| !Arc::ptr_eq(selected, self)) {
                *selected = Some(self.clone());
            }
        });
    }
}

pub fn enable(config: &mut ServerConfig) {
    config.cert_compressors = vec![&Compressor::Brotli, &Compressor::Zlib];
    config.cert_compression_cache = Arc::new(CompressionCache::Disabled);
}

#[derive(Debug)]
enum Compressor {
    Brotli,
    Zlib,
}

impl Compressor {
    fn library(&self) -> &'static dyn CertCompressor {
        match self {
            Self::Brotli => BROTLI_COMPRESSOR,
            Self::Zlib => ZLIB_COMPRESSOR,
        }
    }
}

impl CertCompressor for Compressor {
    /// After a failure, rustls sends the chain as it is.
    fn compress(
        &self,
        message: Vec<u8>,
        level: CompressionLevel,
    ) -> Result<Vec<u8>, CompressionFailed> {
        SELECTED.with_borrow(|selected| {
            let chain = selected.as_ref().ok_or(CompressionFailed)?;
            let hash = xxh3_64(&message);
            if *chain.message_hash.get_or_init(|| hash) != hash {
                return Err(CompressionFailed);
            }
            let form = match self {
                Self::Brotli => &chain.brotli,
                Self::Zlib => &chain.zlib,
            };
            let compress = || {
                let plain_bytes = message.len();
                let compressed = self.library().compress(message, level).ok();
                compressed.filter(|compressed| compressed.len() < plain_bytes)
            };
            form.get_or_init(compress).clone().ok_or(CompressionFailed)
        })
    }

    fn algorithm(&self) -> CertificateCompressionAlgorithm {
        self.library().algorithm()
    }
}
