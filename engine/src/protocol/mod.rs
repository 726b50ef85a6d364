//! Each version of HTTP: bytes to a `Request`, and a `Response` to bytes. Nothing here knows of
//! links, sockets or TLS.

mod fields;
pub mod http1;
pub mod http2;

pub use fields::Fields;
