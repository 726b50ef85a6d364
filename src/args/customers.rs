//! The commands for owners, people, events and webhooks.

use super::listing::{Paging, Period};
use clap::{Args, Subcommand};

const EVENT_TYPES: [&str; 4] = ["link.created", "link.updated", "link.deleted", "link.clicked"];

#[derive(Subcommand)]
pub enum Owners {
    /// Add an owner
    #[command(alias = "add")]
    Create {
        name: String,
        #[command(flatten)]
        quotas: Quotas,
    },
    /// List the owners
    List(Paging),
    /// Show an owner, with its usage in a period
    #[command(alias = "get", alias = "usage")]
    Show {
        name: String,
        #[command(flatten)]
        period: Period,
    },
    /// Change an owner's quotas
    #[command(alias = "edit")]
    Set {
        name: String,
        #[command(flatten)]
        quotas: Quotas,
    },
    /// Revoke an owner's keys, remove its domains and webhooks, and erase its links and clicks for good
    Delete {
        name: String,
        /// Without this, it only says what would go
        #[arg(long)]
        yes: bool,
    },
}

/// `None` is the default.
#[derive(Clone, Copy)]
pub struct Quota(pub Option<u32>);

fn quota(text: &str) -> Result<Quota, &'static str> {
    match text {
        "default" => Ok(Quota(None)),
        _ => text
            .parse()
            .map(|most| Quota(Some(most)))
            .map_err(|_| "expected a whole number, or `default`"),
    }
}

#[derive(Args)]
pub struct Quotas {
    /// The most links that it may have, rules included, or `default` for no limit
    #[arg(long, value_name = "N", value_parser = quota)]
    pub max_links: Option<Quota>,
    /// The most rules, or `default` for 1,000
    #[arg(long, value_name = "N", value_parser = quota)]
    pub max_rules: Option<Quota>,
    /// The most webhooks, or `default` for 10
    #[arg(long, value_name = "N", value_parser = quota)]
    pub max_webhooks: Option<Quota>,
}

#[derive(Subcommand)]
pub enum People {
    /// List the people who are signed in through OpenID Connect
    List,
    /// End all of a person's sessions
    SignOut { id: String },
}

#[derive(Args)]
pub struct Events {
    /// Only events of this type
    #[arg(long = "type", value_delimiter = ',', value_name = "TYPE", value_parser = EVENT_TYPES)]
    pub types: Vec<String>,
    /// Only this owner's events
    #[arg(long)]
    pub owner: Option<String>,
    /// Print new events as they come, as JSON Lines: from now on, or from --cursor
    #[arg(long, short)]
    pub follow: bool,
    #[command(flatten)]
    pub paging: Paging,
}

#[derive(Subcommand)]
pub enum Webhooks {
    /// Add a webhook, and print its secret, once
    #[command(alias = "add")]
    Create {
        url: String,
        #[command(flatten)]
        settings: WebhookSettings,
    },
    /// List the webhooks
    List,
    /// Show one webhook
    #[command(alias = "get")]
    Show { id: String },
    /// Change a webhook. One that is waiting to retry is tried at once
    Edit {
        id: String,
        /// Where its events are sent
        #[arg(long)]
        url: Option<String>,
        /// With =false, its events wait for as long as they are kept
        #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
        enabled: Option<bool>,
        /// Make a new secret, and show it
        #[arg(long)]
        new_secret: bool,
        #[command(flatten)]
        settings: WebhookSettings,
    },
    /// Delete a webhook
    Delete { id: String },
    /// List a webhook's last 100 attempts
    Deliveries { id: String },
    /// Send a webhook's events again
    Replay {
        id: String,
        /// That of a delivery, or `end` to pass over all that is waiting [default: all that are kept]
        #[arg(long)]
        cursor: Option<String>,
    },
}

#[derive(Args)]
pub struct WebhookSettings {
    /// A type of event that it gets [default: all]
    #[arg(long = "event", value_delimiter = ',', value_name = "TYPE", value_parser = EVENT_TYPES)]
    pub events: Option<Vec<String>>,
    /// The most events in one request, up to 5,000; with 1, the body is the event itself [default: 1000]
    #[arg(long, value_name = "N")]
    pub batch_size: Option<u32>,
}
