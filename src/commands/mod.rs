//! One file for each command.

pub mod engine;
pub mod snapshot;

use anyhow::Result;
use std::{fmt::Display, io::Write};

/// Prints a command's result, for people or as one JSON document.
fn print(json: bool, document: &serde_json::Value, text: impl Display) -> Result<()> {
    let mut out = std::io::stdout().lock();
    Ok(if json { writeln!(out, "{document:#}") } else { writeln!(out, "{text}") }?)
}
