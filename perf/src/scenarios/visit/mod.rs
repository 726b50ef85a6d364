//! Server CPU for a whole visit: a new connection, a TLS handshake, one request and one click.

mod contest;
mod openssl;
pub mod wire;

pub use contest::{CLIENTS, Contest, chosen_clients, contestant, rate};

use crate::{
    chain::{Chain, KeyKind},
    lab::Lab,
    peers, plot,
    results::{Results, Spread, Target},
};
use anyhow::Result;
use carom_load::TlsClient;

const NGINX_AGAINST_CAROM: Target = Target::AtLeast(2.2);
const CAROM_AGAINST_FLOOR: Target = Target::AtMost(1.3);
const HELLOS: Target = Target::AtMost(1.0);

pub fn beside_peers(lab: &Lab, results: &mut Results) -> Result<()> {
    let chain = Chain::issue(lab, KeyKind::EcdsaP256)?;
    let carom =
        peers::carom_following(lab, "carom", &lab.carom, lab.common_links(), &chain.flags())?;
    let nginx = peers::nginx(lab, Some(&chain))?;
    let haproxy = peers::haproxy(lab, Some(&chain))?;
    let caddy = peers::caddy(lab, &chain, "h1 h2")?;
    let rate = rate(lab, &carom)?;
    let mut panels = Vec::new();
    for client in chosen_clients(lab) {
        let contest = Contest::run(lab, client, rate, &carom, &[&carom, &nginx, &haproxy, &caddy])?;
        results.compare(&contest.title, &contest.series);
        panels.push((client.title, bars(&contest, client.tls)));
        wire::tabulate(&contest, &carom, results);

        let against_floor = Spread::ratio(contest.cpu_us(&carom), &contest.series[0].cpu_us);
        results.target("carom's CPU against the floor's", against_floor, CAROM_AGAINST_FLOOR);
        if matches!(client.tls, TlsClient::Hybrid | TlsClient::Classic) {
            let lead = Spread::ratio(contest.cpu_us(&nginx), contest.cpu_us(&carom));
            results.target("nginx's CPU against carom's", lead, NGINX_AGAINST_CAROM);
            let hellos = contest.handshakes(&carom).map(|handshake| handshake.hellos as f64);
            results.target("Hellos in a visit to carom", Spread::of(hellos), HELLOS);
            openssl::confirm(lab, client.tls, &contest, [&carom, &nginx], results)?;
        }
    }
    results.figure("Clicks dropped in all these visits", carom.clicks_dropped()?);
    let title = "Server CPU per visit, in µs (lower is better)";
    plot::bars(&results.directory.join("visit.svg"), title, &panels)
}

/// Marks a server that was offered the post-quantum exchange and did the cheaper classic one.
fn bars(contest: &Contest, client: TlsClient) -> Vec<(String, f64)> {
    let offered = matches!(client, TlsClient::Hybrid | TlsClient::Resumed);
    let mut bars = Vec::new();
    for (series, traces) in contest.series.iter().zip(&contest.traces) {
        let classic = traces[0].handshake.is_some_and(|handshake| !handshake.is_post_quantum());
        let mark = if offered && classic { ", no PQ" } else { "" };
        bars.push((format!("{}{mark}", series.name), Spread::of(series.cpu_us.clone()).median));
    }
    bars
}
