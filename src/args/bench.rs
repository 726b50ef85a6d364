//! The flags of `carom bench`.

use super::{api::Connection, files::LinkFiles, values::http_url};
use clap::{Args, value_parser};

#[derive(Args)]
pub struct Bench {
    /// The server to load, such as http://127.0.0.1:8080
    #[arg(value_parser = http_url)]
    pub url: String,
    #[command(flatten)]
    pub files: LinkFiles,
    #[arg(long, default_value_t = 10.0, value_name = "SECONDS", value_parser = within(0.001, 1e6))]
    pub duration: f64,
    #[arg(long, default_value_t = 64, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub connections: u16,
    /// Each keeps one CPU busy, and takes a share of the connections and the rate
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub threads: u16,
    /// Requests a second, with latency counted from when each was due [default: as fast as it answers]
    #[arg(long, value_parser = within(0.001, 1e10))]
    pub rate: Option<f64>,
    /// Send this many requests at a time on each connection
    #[arg(long, value_name = "DEPTH", value_parser = value_parser!(u16).range(1..))]
    pub pipeline: Option<u16>,
    /// Open a new connection for each request
    #[arg(long, conflicts_with = "pipeline")]
    pub close: bool,
    /// The skew of the Zipf law by which links are picked; 0 is uniform
    #[arg(long, default_value_t = 0.95, value_name = "SKEW", value_parser = within(0.0, 10.0))]
    pub zipf: f64,
    /// The share of requests for unknown codes
    #[arg(long, default_value_t = 0.0, value_name = "SHARE", value_parser = within(0.0, 1.0))]
    pub misses: f64,
    /// The share of requests that create a link through --api; they stay, tagged `bench`
    #[arg(long, default_value_t = 0.0, value_name = "SHARE", value_parser = within(0.0, 0.5))]
    pub writes: f64,
    /// Send a browser's 450 bytes of headers
    #[arg(long)]
    pub browser_headers: bool,
    #[command(flatten)]
    pub connection: Connection,
}

fn within(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        text.parse()
            .ok()
            .filter(|number| (least..=most).contains(number))
            .ok_or_else(|| format!("expected a number from {least} to {most}"))
    }
}
