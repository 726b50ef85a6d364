//! The `carom` binary: arguments, configuration and wiring.
#![forbid(unsafe_code)]

mod args;
mod commands;
mod config_file;
mod credentials;
mod logging;
mod progress;

use args::Command;
use std::{io, process::ExitCode};

fn main() -> ExitCode {
    let cli = args::parse();
    let result = match cli.command {
        Command::Snapshot(command) => commands::snapshot::run(command, cli.json),
        Command::Engine(args) => commands::engine::run(args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // As in `carom export | head`: the reader has all that it wants.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
