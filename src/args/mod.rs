//! The command line.

pub mod api;
pub mod bench;
#[cfg(feature = "control")]
pub mod control;
pub mod customers;
pub mod engine;
pub mod files;
pub mod link;
pub mod listing;
pub mod servers;
pub mod signing;
mod values;
pub mod visitor;

use crate::{
    config_file::{ConfigFile, UnknownKeys},
    credentials,
};
use api::{Calling, Connection, Group};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, error::ErrorKind};
use std::path::PathBuf;

/// A redirect engine and link shortener.
#[derive(Parser)]
#[command(name = "carom", version, max_term_width = 100)]
pub struct Cli {
    /// Print the result as one JSON document
    #[arg(long, global = true, display_order = 900)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run control and an engine together
    #[cfg(feature = "control")]
    Up(Box<control::UpCommand>),
    /// Make a short link and print its URL
    Shorten(Box<Calling<api::Shorten>>),
    /// Print a short URL that carries its destination, and needs no stored link
    Sign(Calling<signing::Sign>),
    /// Add, list and remove the keys that sign such URLs
    SigningKeys(Group<signing::SigningKeys>),
    /// List, show, change and delete links
    Links(Box<Group<api::Links>>),
    /// List, rename and delete tags
    Tags(Group<listing::Tags>),
    /// Draw a link's clicks, or list the top links and unknown paths
    Stats(Calling<api::Stats>),
    /// Add the links in files or snapshots to control
    Import(Calling<api::Import>),
    /// Make a named set of control's links equal to files, or take it back
    Sync(Box<Calling<api::Sync>>),
    /// Say which link or rule answers a URL, and which comes second
    Explain(Box<Calling<api::Explain>>),
    /// Write control's links out
    Export(Calling<api::Export>),
    /// Find loops, chains and other faults in link files, or compare them with a running server
    Check(files::Check),
    /// Make, list and revoke API keys
    Keys(Group<api::Keys>),
    /// Add, list and remove domains, and give them to owners
    Domains(Group<api::Domains>),
    /// Add, list and delete owners, and see their usage
    Owners(Group<customers::Owners>),
    /// List the people who are signed in, and sign them out
    People(Group<customers::People>),
    /// List or follow the changes and clicks of links
    Events(Calling<customers::Events>),
    /// Have events sent to a URL
    Webhooks(Group<customers::Webhooks>),
    /// Review reported links, and take destination domains down
    Abuse(Group<api::Abuse>),
    /// Export or erase all that is held on a link or an owner
    Data(Group<api::Data>),
    /// Save a copy of the running control's store
    Backup(Calling<api::Backup>),
    /// Replace the running control's store with a backup
    Restore(Calling<api::Restore>),
    /// Move a stopped control's store between SQLite, PostgreSQL and MySQL
    #[cfg(feature = "control")]
    Migrate(control::Migrate),
    /// Count the clicks that a CDN has answered from its cache
    CdnLogs(Calling<api::CdnLogs>),
    /// Answer visitors, from a snapshot or following a control
    Engine(Box<servers::EngineCommand>),
    /// Store links, mint codes and serve the API
    #[cfg(feature = "control")]
    Control(Box<control::ControlCommand>),
    /// Build, examine and load snapshot files
    #[command(subcommand)]
    Snapshot(Snapshot),
    /// Load a server with the links in files, and check every answer
    Bench(bench::Bench),
    /// List the engines that follow control
    Engines(Connection),
    /// Check this machine and the carom that is running, and give the DNS record for HTTP/3
    Doctor(Calling<servers::Doctor>),
    /// Check a settings file, and the files that it names, without starting anything
    CheckConfig {
        /// A TOML file, as for --config
        file: PathBuf,
    },
    /// Print the manual page, in roff
    Man,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum Snapshot {
    /// Build a snapshot from link files
    Build {
        #[command(flatten)]
        files: Box<files::LinkFiles>,
        /// The snapshot to write
        #[arg(short, long, value_name = "SNAP")]
        output: PathBuf,
        /// Report bad rows and keep the rest
        #[arg(long)]
        skip_bad: bool,
        #[command(flatten)]
        fallbacks: Box<files::Fallbacks>,
    },
    /// Show a snapshot's size and contents
    Inspect { snapshot: PathBuf },
    /// Check every byte of a snapshot
    Verify { snapshot: PathBuf },
    /// Print where a code, a path or a whole URL leads
    Get {
        snapshot: PathBuf,
        #[arg(allow_hyphen_values = true)]
        key: String,
        #[command(flatten)]
        visitor: visitor::Visitor,
    },
    /// Have a running engine serve a snapshot, and wait until every core does
    Load {
        snapshot: PathBuf,
        /// The engine's admin address
        #[arg(long, env = "CAROM_ADMIN", default_value = values::ADMIN_DEFAULT, value_name = "ADDR", value_parser = values::address)]
        admin: std::net::SocketAddr,
    },
}

/// Exits with status 2 on wrong usage.
pub fn parse() -> Cli {
    try_parse().unwrap_or_else(|error| match error.downcast::<clap::Error>() {
        Ok(usage) => usage.exit(),
        Err(error) => {
            say!("error: {error:#}");
            std::process::exit(2);
        }
    })
}

fn try_parse() -> anyhow::Result<Cli> {
    let Some(file) = ConfigFile::read()? else { return Ok(Cli::try_parse()?) };
    if let Some(key) = file.api_key()? {
        credentials::set_key_of_file(key);
    }
    let parsed = file.apply(Cli::command(), UnknownKeys::Refuse)?.try_get_matches();
    let is_of_value = |error: &clap::Error| {
        matches!(error.kind(), ErrorKind::ValueValidation | ErrorKind::InvalidValue)
    };
    if parsed.as_ref().is_err_and(is_of_value) {
        file.check_values(&Cli::command())?;
    }
    Ok(Cli::from_arg_matches(&parsed?)?)
}
