//! Server CPU per request.

use crate::{lab::Lab, peers, results::Results, rounds};
use anyhow::Result;
use carom_load::{Mode, Plan};

pub const MODES: [(&str, Mode); 3] = [
    ("Keep-alive", Mode::KeepAlive),
    ("Pipelined 16 deep", Mode::Pipelined(16)),
    ("A connection per request", Mode::ConnectionPerRequest),
];

pub fn beside_peers(lab: &Lab, results: &mut Results) -> Result<()> {
    let servers = [
        peers::carom(lab, "carom", &lab.carom, lab.links, &[])?,
        peers::carom(lab, "carom on epoll", &lab.carom, lab.links, &["--io", "epoll"])?,
        peers::nginx(lab)?,
    ];
    servers.iter().try_for_each(peers::Server::check_every_link)?;
    for (title, mode) in MODES {
        results.compare(
            title,
            &rounds::run(lab, &rounds::alike(&servers, Plan { mode, ..Plan::default() }))?,
        );
    }
    Ok(())
}
