//! The flags that pick, order and page things, which several commands share.

use clap::Args;

#[derive(Args)]
pub struct Paging {
    /// Up to 1,000
    #[arg(long, default_value = "50")]
    pub limit: String,
    /// Go on where an earlier list ended
    #[arg(long)]
    pub cursor: Option<String>,
}

impl Paging {
    pub fn parameters(&self) -> [(&'static str, Option<&str>); 2] {
        [("limit", Some(&self.limit)), ("cursor", self.cursor.as_deref())]
    }
}

#[derive(Args)]
pub struct Period {
    /// A date, or an RFC 3339 time [default: all time]
    #[arg(long, value_name = "WHEN")]
    from: Option<String>,
    /// A date, which is included, or a time, which is not
    #[arg(long, value_name = "WHEN")]
    to: Option<String>,
    /// That of the dates [default: UTC]
    #[arg(long, value_name = "ZONE")]
    tz: Option<String>,
}

impl Period {
    pub fn parameters(&self) -> [(&'static str, Option<&str>); 3] {
        [("from", self.from.as_deref()), ("to", self.to.as_deref()), ("tz", self.tz.as_deref())]
    }
}

#[derive(Args)]
pub struct Order {
    /// [default: the last that came into the store is first]
    #[arg(long, value_name = "BY", value_parser = ["created_at", "updated_at", "expires_at", "clicks", "requests", "short_code", "long_url", "title"])]
    pub sort: Option<String>,
    /// [default: the latest and the most clicked first, and texts from A to Z]
    #[arg(long, value_parser = ["asc", "desc"])]
    pub order: Option<String>,
}

#[derive(Args)]
pub struct Selection {
    /// Only the links that meet this, such as tag=spring. It takes q, tag, owner, domain, status,
    /// created_from, created_to and unused_since, as `links list` does
    #[arg(long = "where", value_name = "NAME=VALUE", value_parser = criterion)]
    pub criteria: Vec<(String, String)>,
    /// The same as --where domain=DOMAIN
    #[arg(long)]
    pub domain: Option<String>,
    /// Print what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

fn criterion(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').ok_or("expected a name and a value, such as tag=spring")?;
    Ok((name.replace('-', "_"), value.into()))
}

#[derive(clap::Subcommand)]
pub enum Tags {
    /// List tags, with their links and clicks
    List {
        /// Only this owner's
        #[arg(long)]
        owner: Option<String>,
        /// Only those of links on this domain
        #[arg(long)]
        domain: Option<String>,
        #[command(flatten)]
        period: Period,
    },
    /// Rename a tag on all its links. If the new one exists, the two become one
    Rename {
        old: String,
        new: String,
        #[command(flatten)]
        options: Retagging,
    },
    /// Take a tag off all its links
    Delete {
        name: String,
        #[command(flatten)]
        options: Retagging,
    },
}

#[derive(Args)]
pub struct Retagging {
    /// Only on this owner's links. An admin otherwise changes every owner's
    #[arg(long)]
    pub owner: Option<String>,
    /// Print what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}
