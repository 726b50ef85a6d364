//! HTTP/3: what it saves a visitor, what it costs the server, and how it stands a flood.

mod cpu;
mod flood;
mod staying;
mod time;

use crate::{
    chain::{Chain, KeyKind},
    lab::Lab,
    peers::{self, Server},
    results::Results,
};
use anyhow::Result;

pub fn beside_tcp_and_caddy(lab: &Lab, results: &mut Results) -> Result<()> {
    let chain = Chain::issue(lab, KeyKind::EcdsaP256)?;
    let caddy = peers::caddy(lab, &chain, "h1 h2 h3")?;
    let carom = engine(lab, &chain)?;
    cpu::per_visit(lab, &carom, &caddy, results)?;
    time::to_location(lab, &carom, &caddy, results)?;
    drop(carom);
    // New ones, whose memory has not grown with the visits.
    staying::visitors_who_never_close(lab, &engine(lab, &chain)?, results)?;
    flood::of_initials(lab, &engine(lab, &chain)?, results)
}

fn engine(lab: &Lab, chain: &Chain) -> Result<Server> {
    let flags = [&chain.flags()[..], &["--http3"]].concat();
    peers::carom_following(lab, "carom", &lab.carom, lab.common_links(), &flags)
}
