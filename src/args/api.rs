//! The commands that call control.

use super::{
    files::{Fallbacks, LinkFiles},
    link::{Extras, Utm},
    listing::{Order, Paging, Period, Selection},
    values::{http_url, named},
};
use clap::{Args, Subcommand};
use std::path::PathBuf;

#[derive(Args)]
pub struct Connection {
    /// Control's URL. The key comes from CAROM_API_KEY, or from a control that this user runs
    #[arg(long, global = true, env = "CAROM_API", default_value = "http://127.0.0.1:8081", value_name = "URL", value_parser = http_url, display_order = 890, help_heading = None::<&str>)]
    pub api: String,
    /// Act as an editor of this owner. For admins
    #[arg(long = "as", global = true, env = "CAROM_AS", value_name = "OWNER", display_order = 891, help_heading = None::<&str>)]
    pub acts_for: Option<String>,
}

/// A command's own arguments, and control's address.
#[derive(Args)]
pub struct Calling<T: Args> {
    #[command(flatten)]
    pub own: T,
    #[command(flatten)]
    pub connection: Connection,
}

/// A group of commands, and control's address.
#[derive(Args)]
pub struct Group<T: Subcommand> {
    #[command(subcommand)]
    pub command: T,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
pub struct Shorten {
    /// The destination. A rule with --routes may have none
    #[arg(required_unless_present = "routes")]
    pub url: Option<String>,
    /// A code of your own
    #[arg(long)]
    pub alias: Option<String>,
    /// Make a rule: the alias is a regular expression for the path, such as '^/old/(.*)'
    #[arg(long, requires = "alias", group = "rule")]
    pub regex: bool,
    /// Make a rule: the alias is a pattern, such as 'blog/:year/*'
    #[arg(long, requires = "alias", group = "rule")]
    pub pattern: bool,
    /// Have the rule match in any letter case
    #[arg(long, requires = "rule")]
    pub ignore_case: bool,
    /// Serve it on this domain only
    #[arg(long)]
    pub domain: Option<String>,
    /// Whose it is. For admins [default: the domain's owner, or yours]
    #[arg(long)]
    pub owner: Option<String>,
    /// Give the existing link for this URL, if there is one
    #[arg(long)]
    pub reuse: bool,
    /// Generate a code of 128 random bits
    #[arg(long, conflicts_with = "alias")]
    pub unguessable: bool,
    #[command(flatten)]
    pub settings: LinkSettings,
}

#[derive(Args)]
pub struct LinkSettings {
    /// When it starts to answer 410: a time, a date (UTC), a span such as 7d or 90m, or `never`
    #[arg(long, value_name = "WHEN")]
    pub expires: Option<String>,
    /// 301, 302, 303, 307 or 308
    #[arg(long)]
    pub status: Option<u16>,
    /// How long the answer may be cached
    #[arg(long, value_name = "SECONDS")]
    pub cache: Option<u32>,
    /// Pass a request's query on to the destination
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub forward_query: Option<bool>,
    #[arg(long)]
    pub title: Option<String>,
    /// May be given more than once
    #[arg(long = "tag", value_delimiter = ',', value_name = "TAG")]
    pub tags: Option<Vec<String>>,
    #[command(flatten)]
    pub extras: Box<Extras>,
    #[command(flatten)]
    pub utm: Box<Utm>,
}

#[derive(Args)]
pub struct WhichLink {
    /// A code, or a short URL
    pub code: String,
    /// The link's domain, if it has one
    #[arg(long)]
    pub domain: Option<String>,
    /// CODE is a rule's pattern
    #[arg(long)]
    pub pattern: bool,
    /// CODE is a rule's regular expression
    #[arg(long, conflicts_with = "pattern")]
    pub regex: bool,
}

#[derive(Subcommand)]
pub enum Links {
    /// List, search or sort links
    #[command(alias = "search")]
    List {
        /// Part of the code, the destination, the title or a tag
        text: Option<String>,
        /// Only the links that have this tag, or all of several with commas between them
        #[arg(long)]
        tag: Option<String>,
        /// Only this owner's links
        #[arg(long)]
        owner: Option<String>,
        /// Only the links on this domain; * stands for those with none
        #[arg(long)]
        domain: Option<String>,
        /// Only the links that have this status
        #[arg(long, value_parser = ["active", "disabled", "blocked", "expired", "scheduled"])]
        status: Option<String>,
        /// Only those made from this date (UTC) or time on
        #[arg(long, value_name = "WHEN")]
        created_from: Option<String>,
        /// Only those made up to this date, or before this time
        #[arg(long, value_name = "WHEN")]
        created_to: Option<String>,
        /// Only the links that nobody has asked for, not even a bot
        #[arg(long)]
        unused: bool,
        /// The same, from this date on
        #[arg(long, value_name = "DATE")]
        unused_since: Option<String>,
        #[command(flatten)]
        order: Order,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show one link
    #[command(alias = "show")]
    Get(WhichLink),
    /// Change a link's destination or settings
    Edit {
        #[command(flatten)]
        link: WhichLink,
        /// The destination. An empty one leaves a rule only its routes
        #[arg(long)]
        url: Option<String>,
        /// Change it only if it still has this version
        #[arg(long, value_name = "N")]
        if_version: Option<u64>,
        #[command(flatten)]
        settings: LinkSettings,
    },
    /// Make one change to many links
    EditMany {
        /// Only the links with these codes, on --domain if that is given
        #[arg(value_name = "CODE")]
        codes: Vec<String>,
        /// All links
        #[arg(long, conflicts_with_all = ["codes", "criteria"])]
        all: bool,
        #[command(flatten)]
        selection: Selection,
        /// The destination
        #[arg(long)]
        url: Option<String>,
        /// Give each this tag, besides its own
        #[arg(long, value_delimiter = ',', value_name = "TAG")]
        add_tag: Vec<String>,
        /// Take this tag off each
        #[arg(long, value_delimiter = ',', value_name = "TAG")]
        remove_tag: Vec<String>,
        /// Make them answer 410 or, with =false, redirect again
        #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
        disabled: Option<bool>,
        #[command(flatten)]
        settings: LinkSettings,
    },
    /// Find and replace in the destinations of all links, or of some
    Replace {
        /// Plain text, in the same letter case
        find: String,
        /// What takes its place
        with: String,
        #[command(flatten)]
        selection: Selection,
    },
    /// List a link's visits, newest first
    Visits {
        #[command(flatten)]
        link: WhichLink,
        /// Leave out known bots
        #[arg(long)]
        no_bots: bool,
        #[command(flatten)]
        period: Period,
        #[command(flatten)]
        paging: Paging,
    },
    /// Make a link answer 410 until it is enabled
    Disable(WhichLink),
    /// Make a disabled or blocked link redirect again
    Enable(WhichLink),
    /// Take a link down: it answers 451, and its owner cannot undo that
    Block(WhichLink),
    /// Delete a link; its code answers 410 from then on, and a rule lets go of its paths
    Delete(WhichLink),
    /// Make it as if a link, deleted or not, had never been; only an admin can
    Forget(WhichLink),
    /// Show who changed a link, and when
    History(WhichLink),
}

#[derive(Subcommand)]
pub enum Keys {
    /// Make a key and print it, once
    Create {
        name: String,
        #[arg(long, default_value = "editor", value_parser = ["admin", "editor", "reader", "engine"])]
        role: String,
        /// Keys with one owner share their links [default: the name]
        #[arg(long)]
        owner: Option<String>,
        /// Requests a minute; 0 is no limit [default: control's --rate-limit]
        #[arg(long, value_name = "N")]
        rate_limit: Option<u32>,
        #[command(flatten)]
        bounds: KeyBounds,
    },
    /// Change which domains a key may use, or when it expires
    Edit {
        id: String,
        #[command(flatten)]
        bounds: KeyBounds,
    },
    /// List the keys, without their secrets
    List,
    /// Set a key's requests a minute; 0 is no limit
    Limit { id: String, rate_limit: u32 },
    /// End a key for good
    Revoke { id: String },
}

#[derive(Args)]
pub struct KeyBounds {
    /// Limit it to this domain; * stands for links with none, and an empty name lifts the limit
    #[arg(long = "domain", value_delimiter = ',', value_name = "DOMAIN")]
    pub domains: Option<Vec<String>>,
    /// When it stops working: a time, a date (UTC), a span such as 90d, or `never`
    #[arg(long, value_name = "WHEN")]
    pub expires: Option<String>,
}

#[derive(Subcommand)]
pub enum Domains {
    /// List the domains that links can be made on
    List,
    /// Show one domain, with the state of its certificate
    #[command(alias = "get")]
    Show { name: String },
    /// Remove a domain that has no links
    #[command(alias = "delete")]
    Remove { name: String },
    /// Try again now to obtain a domain's certificate
    Retry { name: String },
    /// Add a domain or change its settings
    #[command(alias = "add")]
    Set {
        /// A host name, or * for links with no domain and hosts with no settings of their own
        name: String,
        /// Give it to this owner, whose links alone answer there
        #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
        owner: Option<String>,
        /// Take it from its owner, for all owners to use
        #[arg(long, conflicts_with = "owner")]
        shared: bool,
        /// Match its links in any letter case
        #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
        ignore_case: Option<bool>,
        #[command(flatten)]
        fallbacks: Box<Fallbacks>,
    },
}

#[derive(Subcommand)]
pub enum Abuse {
    /// List the reported links that await review
    Reports,
    /// Take a report off the queue, and leave its link as it is
    Dismiss { id: i64 },
    /// Block a reported link
    Block { id: i64 },
    /// Have every link to a domain or its subdomains answer 451
    Takedown {
        domain: String,
        #[arg(long)]
        reason: Option<String>,
    },
    /// End a domain's takedown
    Lift { domain: String },
    /// List the domains that are taken down
    Takedowns,
}

#[derive(Args)]
pub struct Import {
    #[command(flatten)]
    pub files: LinkFiles,
    /// Report what would be added, changed, left and refused, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Report bad rows and take the rest
    #[arg(long)]
    pub skip_bad: bool,
    /// Where a code has a different link already: keep that link and report the row, or replace it
    #[arg(long, default_value = "keep", value_parser = ["keep", "replace"])]
    pub on_conflict: String,
}

#[derive(Args)]
#[command(mut_arg("files", |files| files.required(false).required_unless_present_any(["rollback", "list"])))]
pub struct Sync {
    #[command(flatten)]
    pub files: LinkFiles,
    /// The set's name. Each owner has sets of their own
    #[arg(long, value_name = "NAME", required_unless_present = "list")]
    pub set: Option<String>,
    /// Print what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Take the set back to its version before
    #[arg(long, conflicts_with = "files")]
    pub rollback: bool,
    /// List the sets and their versions
    #[arg(long, conflicts_with_all = ["files", "set", "rollback"])]
    pub list: bool,
    /// Go on even if the files are empty, or remove more than five links and a quarter of the set
    #[arg(long, visible_alias = "force")]
    pub allow_removal: bool,
    /// Take over your links that have a row's code, and are in another set or in none
    #[arg(long)]
    pub adopt: bool,
    /// Report bad rows and sync the rest. A link whose row is bad is removed
    #[arg(long)]
    pub skip_bad: bool,
}

#[derive(Args)]
#[command(mut_arg("files", |files| files.required(false).index(2)))]
pub struct Explain {
    /// A whole URL, or a path for any host
    #[arg(index = 1)]
    pub url: String,
    #[command(flatten)]
    pub files: LinkFiles,
    /// Look in this snapshot, and not in link files or in control
    #[arg(long, value_name = "SNAP", conflicts_with = "files")]
    pub snapshot: Option<PathBuf>,
    #[command(flatten)]
    pub visitor: super::visitor::Visitor,
}

#[derive(Args)]
pub struct Export {
    /// [default: csv, or jsonl with --json]
    #[arg(long, value_parser = named(&carom_loader::export::Format::NAMES))]
    pub format: Option<carom_loader::export::Format>,
    /// [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Only this owner's links
    #[arg(long)]
    pub owner: Option<String>,
    /// Also the deleted codes, so that they go on answering 410
    #[arg(long)]
    pub with_deleted: bool,
}

#[derive(Args)]
pub struct Backup {
    /// [default: carom-TIME.backup]
    pub file: Option<PathBuf>,
    /// The same as FILE
    #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Restore {
    /// A file from `carom backup`, or s3://bucket/object
    pub file: PathBuf,
}

#[derive(Args)]
pub struct CdnLogs {
    /// Cloudflare's Logpush in JSON Lines, or CloudFront's standard log
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Stats {
    /// A code, or a short URL
    pub code: Option<String>,
    /// The link's domain, if it has one
    #[arg(long)]
    pub domain: Option<String>,
    /// CODE is a rule's pattern
    #[arg(long)]
    pub pattern: bool,
    /// CODE is a rule's regular expression
    #[arg(long, conflicts_with = "pattern")]
    pub regex: bool,
    /// A date, or an RFC 3339 time
    #[arg(long, value_name = "WHEN")]
    pub from: Option<String>,
    #[arg(long, value_name = "WHEN")]
    pub to: Option<String>,
    #[arg(long, alias = "granularity", default_value = "day", value_parser = ["minute", "hour", "day"])]
    pub by: String,
    /// [default: this machine's]
    #[arg(long, value_name = "ZONE")]
    pub tz: Option<String>,
}

#[derive(Subcommand)]
pub enum Data {
    /// Print the links and their raw clicks as JSON Lines
    Export(Subject),
    /// Remove destinations and clicks for good; the codes answer 410
    Erase(Subject),
}

#[derive(Args)]
pub struct Subject {
    /// A code, or a short URL
    #[arg(required_unless_present = "owner")]
    pub code: Option<String>,
    /// The link's domain, if it has one
    #[arg(long)]
    pub domain: Option<String>,
    /// All of this owner's links
    #[arg(long, conflicts_with = "code")]
    pub owner: Option<String>,
}
