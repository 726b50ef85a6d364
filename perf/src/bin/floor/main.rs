//! The floor: a server on raw io_uring that counts bytes and sends canned ones. It parses nothing
//! and has no table, so no real server can cost less.
//!
//! `floor ADDR requests REQUEST_BYTES LOCATION keep|close`
//! `floor ADDR visits SCRIPT_AS_JSON`

#[path = "../../../../engine/src/driver/buffer_ring.rs"]
mod buffer_ring;
#[path = "../../../../engine/src/listen/options.rs"]
#[expect(dead_code, reason = "the floor has no UDP")]
mod options;
mod requests;
mod ring;
mod script;
mod visits;

use std::{io, net::TcpListener};

fn listen(address: &str) -> io::Result<TcpListener> {
    let listener = TcpListener::bind(address)?;
    rustix::net::listen(&listener, 4096)?;
    rustix::net::sockopt::set_tcp_nodelay(&listener, true)?;
    Ok(listener)
}

fn main() -> anyhow::Result<()> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [address, "requests", request_bytes, location, ending] => {
            let closes = ending == "close";
            ring::serve(
                listen(address)?,
                requests::Requests::new(request_bytes.parse()?, location, closes),
            )
        }
        [address, "visits", script] => {
            let listener = listen(address)?;
            // As carom does for TLS.
            options::accept_with_first_bytes(&listener, 1)?;
            ring::serve(listener, visits::Visits::new(serde_json::from_str(script)?)?)
        }
        _ => anyhow::bail!("the floor is started by carom-perf; see the top of its source"),
    }
}
