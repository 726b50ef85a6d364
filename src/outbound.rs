//! Whom this process trusts when it calls out over HTTPS.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use ureq::{
    Agent,
    config::ConfigBuilder,
    tls::{PemItem, RootCerts, TlsConfig},
    typestate::AgentScope,
};

pub const CA_FILE: &str = "CAROM_CA_FILE";

pub fn tls(ca_file: Option<&Path>) -> Result<TlsConfig> {
    let Some(path) = ca_file else { return Ok(TlsConfig::default()) };
    let pem = std::fs::read(path)
        .with_context(|| format!("cannot read {} (--ca-file)", path.display()))?;
    let roots: Vec<_> = ureq::tls::parse_pem(&pem)
        .filter_map(
            |item| if let Ok(PemItem::Certificate(root)) = item { Some(root) } else { None },
        )
        .collect();
    ensure!(!roots.is_empty(), "{} (--ca-file) holds no certificate in PEM", path.display());
    Ok(TlsConfig::builder().root_certs(RootCerts::new_with_certs(&roots)).build())
}

/// For a command: it sees every status and redirect as it is, and goes through no proxy.
pub fn agent() -> Result<ConfigBuilder<AgentScope>> {
    let tls = tls(std::env::var_os(CA_FILE).map(PathBuf::from).as_deref())?;
    Ok(Agent::config_builder()
        .tls_config(tls)
        .http_status_as_error(false)
        .proxy(None)
        .max_redirects(0))
}
