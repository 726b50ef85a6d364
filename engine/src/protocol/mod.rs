//! Each version of HTTP: bytes to a `Request`, and a `Response` to bytes. Nothing here knows of
//! links, sockets or TLS.

mod fields;
pub mod http1;
pub mod http2;
pub mod http3;

pub use fields::Fields;

/// What a connection waits for from its client.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Awaits {
    NextRequest,
    RestOfRequest,
    /// A flow-control window that lets a response go on, or its acknowledgement.
    Window,
}
