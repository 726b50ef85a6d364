//! The flags of every command that reads link files.

use super::named;
use carom_loader::{
    Format, Input, Options,
    dates::Order,
    destination::{BYTES_MAX_DEFAULT, Policy},
    source,
};
use carom_table::Status;
use clap::Args;
use std::path::PathBuf;

const REDIRECTS: [(&str, Status); 5] = [
    ("301", Status::MovedPermanently),
    ("302", Status::Found),
    ("303", Status::SeeOther),
    ("307", Status::TemporaryRedirect),
    ("308", Status::PermanentRedirect),
];

#[derive(Args)]
pub struct LinkFiles {
    /// Link files; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The files' format [default: detected from the content]
    #[arg(long, value_parser = named(&Format::NAMES))]
    format: Option<Format>,
    /// The status of rows that give none [default: 301 for paths and URLs, 302 for short codes]
    #[arg(long, value_parser = named(&REDIRECTS))]
    status: Option<Status>,
    /// The domain of rows that name none [default: they answer on every host]
    #[arg(long, value_parser = source::domain)]
    domain: Option<String>,
    /// Match sources in any letter case
    #[arg(long)]
    ignore_case: bool,
    /// Pass a request's query on to the destination
    #[arg(long)]
    forward_query: bool,
    /// How to read a date such as 01/02/2031
    #[arg(long, value_parser = named(&[("dmy", Order::DayFirst), ("mdy", Order::MonthFirst)]))]
    date_order: Option<Order>,
    #[command(flatten)]
    destinations: Destinations,
}

#[derive(Args)]
pub struct Destinations {
    /// Allow destinations with this scheme besides http and https, such as mailto
    #[arg(long, env = "CAROM_ALLOW_SCHEME", value_delimiter = ',', value_name = "SCHEME")]
    allow_scheme: Vec<String>,
    /// The longest destination
    #[arg(long, env = "CAROM_URL_BYTES_MAX", default_value_t = BYTES_MAX_DEFAULT as u16, value_name = "BYTES")]
    url_bytes_max: u16,
}

impl Destinations {
    pub fn policy(&self) -> Policy {
        Policy {
            schemes: self.allow_scheme.clone(),
            bytes_max: self.url_bytes_max.into(),
            relative: true,
        }
    }
}

impl LinkFiles {
    pub fn inputs(&self) -> Vec<Input> {
        self.files.iter().map(|path| Input::new(path)).collect()
    }

    pub fn options(&self) -> Options {
        Options {
            format: self.format,
            policy: self.destinations.policy(),
            date_order: self.date_order,
            status: self.status,
            domain: self.domain.clone(),
            ignore_case: self.ignore_case,
            forward_query: self.forward_query,
        }
    }
}
