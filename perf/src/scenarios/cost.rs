//! Server CPU per request.

use crate::{lab::Lab, peers, plot, results::Results, rounds};
use anyhow::Result;
use carom_load::{Mode, Plan};

pub fn plans() -> [(&'static str, Plan); 4] {
    let plan = |mode| Plan { mode, ..Plan::default() };
    [
        ("Connection per request", plan(Mode::ConnectionPerRequest)),
        ("Browser's headers", Plan { browser_headers: true, ..Plan::default() }),
        ("Keep-alive", plan(Mode::KeepAlive)),
        ("Pipelined 16 deep", plan(Mode::Pipelined(16))),
    ]
}

pub fn beside_peers(lab: &Lab, results: &mut Results) -> Result<()> {
    let servers = [
        peers::carom(lab, "carom", &lab.carom, lab.links, &[])?,
        peers::nginx(lab, None)?,
        peers::haproxy(lab)?,
        peers::h2o(lab)?,
        peers::carom(lab, "carom on epoll", &lab.carom, lab.links, &["--io", "epoll"])?,
        peers::runtime(lab, "monoio")?,
        peers::runtime(lab, "glommio")?,
    ];
    servers[..3].iter().try_for_each(peers::Server::check_every_link)?;
    let mut panels = Vec::new();
    for (title, plan) in plans() {
        let floor = peers::floor(lab, plan)?;
        let rows = results.compare(
            title,
            &rounds::run(lab, &rounds::alike([&floor].into_iter().chain(&servers), plan))?,
        );
        panels.push((
            title,
            rows.iter().take(5).map(|row| (row.server.clone(), row.cpu_us.median)).collect(),
        ));
    }
    panels.rotate_left(2);
    plot::bars(
        &results.directory.join("cost.svg"),
        "Server CPU per request, in µs (lower is better)",
        &panels,
    )
}
