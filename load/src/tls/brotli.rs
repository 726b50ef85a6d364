//! Reads compressed certificates (RFC 8879).
//!
//! rustls has a feature for this, but Cargo would turn it on for a server in the same build too.

use rustls::{
    CertificateCompressionAlgorithm,
    compress::{CertDecompressor, DecompressionFailed},
};

#[derive(Debug)]
pub struct Brotli;

impl CertDecompressor for Brotli {
    fn decompress(&self, mut input: &[u8], mut room: &mut [u8]) -> Result<(), DecompressionFailed> {
        match brotli_decompressor::BrotliDecompress(&mut input, &mut room) {
            Ok(()) if room.is_empty() => Ok(()),
            _ => Err(DecompressionFailed),
        }
    }

    fn algorithm(&self) -> CertificateCompressionAlgorithm {
        CertificateCompressionAlgorithm::Brotli
    }
}
