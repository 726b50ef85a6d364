//! The flags of every command that reads link files.

use super::values::{http_url, named};
use anyhow::{Context, Result};
use carom_link::{
    DomainDraft, Status,
    destination::{BYTES_MAX_DEFAULT, Policy},
};
use carom_loader::{Format, Input, Mapping, Match, Options, dates::Order, source};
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
    /// Link files, or folders with .htaccess files; - is standard input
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
    /// Drop the host from every source, so that its link answers on every host
    #[arg(long, conflicts_with = "domain")]
    any_host: bool,
    /// Where a field is, by a column's name or number: source=2, "destination=New page"
    #[arg(long = "column", alias = "columns", value_delimiter = ',', value_name = "FIELD=COLUMN")]
    columns: Vec<Mapping>,
    /// How sources that do not say are matched; a pattern has * or :name
    #[arg(long = "match", default_value = "exact", value_parser = named(&Match::NAMES), value_name = "HOW")]
    matching: Match,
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
            ..Policy::default()
        }
    }
}

impl LinkFiles {
    pub fn inputs(&self) -> Vec<Input> {
        Input::all(&self.files)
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
            columns: self.columns.clone(),
            any_host: self.any_host,
            matching: self.matching,
            invent_codes: false,
            hash_all_passwords: true,
            is_local: true,
            scratch: None,
        }
    }
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub files: LinkFiles,
    /// Also ask this running server about every row, and list each difference; may be given more than once
    #[arg(long, value_name = "URL", value_parser = http_url)]
    pub against: Vec<String>,
    /// Also ask for the URLs in this access log, sitemap or list; may be given more than once
    #[arg(long, alias = "log", alias = "sitemap", value_name = "FILE", requires = "against")]
    pub urls: Vec<PathBuf>,
    /// Print the links, with each chain taken down to one redirect, in place of the findings
    #[arg(long, conflicts_with = "against")]
    pub flatten: bool,
    /// Where --flatten writes; its ending chooses csv, tsv or jsonl [default: JSON Lines on standard output]
    #[arg(short, long, value_name = "FILE", requires = "flatten")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Fallbacks and files (an empty value clears one)")]
pub struct Fallbacks {
    /// Where / goes, unless a link has it
    #[arg(long, value_name = "URL")]
    root_url: Option<String>,
    /// An HTML page for /
    #[arg(long, value_name = "FILE")]
    root_page: Option<String>,
    /// Where unknown codes go
    #[arg(long, value_name = "URL")]
    unknown_url: Option<String>,
    /// An HTML page for the 404
    #[arg(long, value_name = "FILE")]
    unknown_page: Option<String>,
    /// Where expired, deleted and disabled links go
    #[arg(long, value_name = "URL")]
    expired_url: Option<String>,
    /// An HTML page for the 410
    #[arg(long, value_name = "FILE")]
    expired_page: Option<String>,
    /// An HTML page for the 451
    #[arg(long, value_name = "FILE")]
    blocked_page: Option<String>,
    /// What /robots.txt serves
    #[arg(long, value_name = "FILE")]
    robots_txt: Option<String>,
    /// The JSON with which iOS lets an app open the domain's links
    #[arg(long, value_name = "FILE")]
    apple_app_site_association: Option<String>,
    /// The JSON with which Android lets an app open the domain's links
    #[arg(long, value_name = "FILE")]
    assetlinks: Option<String>,
}

impl Fallbacks {
    pub fn settings(self) -> Result<DomainDraft> {
        let read = |path: String| {
            if path.is_empty() {
                Ok(path)
            } else {
                std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))
            }
        };
        Ok(DomainDraft {
            owner: None,
            ignore_case: false,
            root_url: self.root_url,
            root_page: self.root_page.map(read).transpose()?,
            unknown_url: self.unknown_url,
            unknown_page: self.unknown_page.map(read).transpose()?,
            expired_url: self.expired_url,
            expired_page: self.expired_page.map(read).transpose()?,
            blocked_page: self.blocked_page.map(read).transpose()?,
            robots_txt: self.robots_txt.map(read).transpose()?,
            apple_app_site_association: self.apple_app_site_association.map(read).transpose()?,
            assetlinks: self.assetlinks.map(read).transpose()?,
        })
    }
}
