//! Server CPU per request.

use crate::{lab::Lab, peers, plot::Plot, results::Results, rounds};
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
    let mut lines = vec![(String::new(), Vec::new()); 5];
    for (title, plan) in plans() {
        let floor = peers::floor(lab, plan)?;
        let rows = results.compare(
            title,
            &rounds::run(lab, &rounds::alike([&floor].into_iter().chain(&servers), plan))?,
        );
        for ((name, costs), row) in lines.iter_mut().zip(rows) {
            name.clone_from(&row.server);
            costs.insert(0, row.cpu_us.median);
        }
    }
    let xs = plans().map(|(title, _)| title.to_owned()).into_iter().rev().collect();
    results.plot(Plot {
        file: "cost.svg",
        title: "Server CPU per request (lower is better)".into(),
        x_label: "",
        y_label: "µs",
        xs,
        lines,
    });
    Ok(())
}
