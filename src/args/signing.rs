//! The commands for signed URLs.

use super::api::WhichLink;
use clap::{Args, Subcommand};

#[derive(Args)]
pub struct Sign {
    /// The destination
    pub url: String,
    /// When it starts to answer 410: a time, a date (UTC), or a span such as 7d or 90m
    #[arg(long, value_name = "WHEN")]
    pub expires: Option<String>,
    /// Sign it under this link, which has a signing key [default: a link that is made for your owner]
    #[arg(long, value_name = "CODE")]
    pub link: Option<String>,
    /// That link's domain
    #[arg(long)]
    pub domain: Option<String>,
}

#[derive(Subcommand)]
pub enum SigningKeys {
    /// Add a key to a link, and print its secret, once. Older keys stay accepted
    #[command(alias = "create")]
    Add {
        #[command(flatten)]
        link: WhichLink,
        /// How long it stays pending at least [default: 0 for a link's first key, and otherwise 300]
        #[arg(long, value_name = "SECONDS")]
        delay: Option<u32>,
    },
    /// List a link's keys, and see which one signs
    List(WhichLink),
    /// Remove a key, which ends every URL that it has signed
    #[command(alias = "delete")]
    Remove {
        #[command(flatten)]
        link: WhichLink,
        /// The key's number
        number: u32,
    },
}
