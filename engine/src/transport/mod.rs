//! What can stand between a socket and HTTP: wire bytes to plain bytes, and back.

pub mod acceptor;
pub mod certificates;
mod compression;
pub mod hello;
mod key_schedule;
pub mod nonces;
pub mod proxy;
pub mod quic;
pub mod tickets;
pub mod tls;
