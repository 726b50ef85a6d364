//! The `carom` binary: arguments, configuration and wiring.
#![forbid(unsafe_code)]

/// `eprintln!` that shows control characters as text, and does not panic when nobody reads
/// standard error any more.
macro_rules! say {
    ($($message:tt)*) => {{
        let line = $crate::terminal::lines(&format!($($message)*)) + "\n";
        _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }};
}

mod archive;
mod args;
mod client;
mod commands;
mod config_file;
mod credentials;
mod expected;
mod logging;
mod outbound;
mod output;
mod progress;
mod terminal;
mod text_file;

use std::{io, process::ExitCode};

#[cfg(feature = "control")]
#[global_allocator]
static ALLOCATOR: carom_engine::allocator::Allocator = carom_engine::allocator::Allocator;

fn main() -> ExitCode {
    // Our dependencies link two providers. A library that names neither, as MySQL's client does,
    // would panic at its first handshake.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    match commands::run(args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // As in `carom export | head`: the reader has all that it wants.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            say!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
