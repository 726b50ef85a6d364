//! An engine's settings.

use crate::{
    clicks::Clicks, credentials::CertificateFiles, driver::Io, front::Front, limits::Limits,
    listen::Listener, placement::Pin, remote::Control,
};
use std::{net::SocketAddr, path::PathBuf, time::Duration};

/// Where the links come from.
pub enum Source {
    Snapshot(PathBuf),
    Control(Control),
}

pub struct Config {
    pub listen: Vec<SocketAddr>,
    pub tls_listen: Vec<SocketAddr>,
    /// QUIC is served on the addresses for TLS too.
    pub http3: bool,
    pub certificates: Vec<CertificateFiles>,
    /// The sockets that systemd has passed.
    pub activated: Vec<Listener>,
    pub admin: SocketAddr,
    pub data: PathBuf,
    /// Replace the engine that is running in `data`.
    pub take_over: bool,
    pub source: Source,
    /// Every CPU that the process may use, if `None`.
    pub cores: Option<usize>,
    pub pin: Pin,
    /// A connection goes to the reactor on the CPU that took its first packet.
    pub steer: bool,
    /// io_uring with a fallback to epoll, if `None`.
    pub io: Option<Io>,
    /// Read the table from disk, and hold no more than this.
    pub memory_bytes: Option<u64>,
    pub limits: Limits,
    pub front: Front,
    pub clicks: Clicks,
    pub access_log: Option<PathBuf>,
    /// How long readiness fails before a drain stops accepting.
    pub drain_delay: Duration,
    /// Readiness fails once changes may have been missed for this long.
    pub stale_after: Option<Duration>,
    /// Any of these allows an admin action.
    pub secrets: Vec<String>,
}
