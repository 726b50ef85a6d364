//! Server CPU per request, over plain HTTP.

use crate::{
    floor,
    lab::Lab,
    peers, plot,
    results::{Results, Spread, Target},
    rounds,
};
use anyhow::Result;
use carom_load::{Mode, Plan};

pub struct Load {
    pub title: &'static str,
    pub plan: Plan,
    /// For carom's CPU against the floor's.
    target: Target,
}

pub fn loads() -> [Load; 4] {
    let load = |title, mode, browser_headers, against_floor| Load {
        title,
        plan: Plan { mode, browser_headers, ..Plan::default() },
        target: Target::AtMost(against_floor),
    };
    [
        load("Connection per request", Mode::ConnectionPerRequest, false, 1.15),
        load("Browser's headers", Mode::KeepAlive, true, 1.10),
        load("Keep-alive", Mode::KeepAlive, false, 1.10),
        load("Pipelined 16 deep", Mode::Pipelined(16), false, 1.6),
    ]
}

pub fn beside_peers(lab: &Lab, results: &mut Results) -> Result<()> {
    let servers = [
        peers::carom_following(lab, "carom", &lab.carom, lab.links, &[])?,
        peers::nginx(lab, None)?,
        peers::haproxy(lab, None)?,
        peers::h2o(lab)?,
        peers::carom(lab, "carom, clicks off", &lab.carom, lab.links, &[])?,
        peers::carom(lab, "on epoll, clicks off", &lab.carom, lab.links, &["--io", "epoll"])?,
        peers::runtime(lab, "monoio")?,
        peers::runtime(lab, "glommio")?,
    ];
    let [carom, nginx, haproxy, _, clicks_off, ..] = &servers;
    // Not the engine with clicks on: control would take minutes to count one for every link.
    [clicks_off, nginx, haproxy].into_iter().try_for_each(peers::Server::check_every_link)?;
    let mut panels = Vec::new();
    for Load { title, plan, target } in loads() {
        let floor = floor::for_requests(lab, plan)?;
        let all = rounds::run(lab, &rounds::alike([&floor].into_iter().chain(&servers), plan))?;
        let rows = results.compare(title, &all);
        let bars = rows.iter().take(5).map(|row| (row.server.clone(), row.cpu_us.median)).collect();
        panels.push((title, bars));
        let ratio = Spread::ratio(&all[1].cpu_us, &all[0].cpu_us);
        results.target("carom's CPU against the floor's", ratio, target);
    }
    results.figure("Clicks dropped under all these loads", carom.clicks_dropped()?);
    panels.rotate_left(2);
    let title = "Server CPU per request, in µs (lower is better)";
    plot::bars(&results.directory.join("cost.svg"), title, &panels)
}
