//! Cost against table size, under uniform keys, and of misses.

use crate::{
    lab::Lab,
    peers,
    plot::Plot,
    results::Results,
    rounds::{self, Entrant},
};
use anyhow::Result;
use carom_load::{Keys, Mode, Plan};

pub fn by_table_size(lab: &Lab, results: &mut Results) -> Result<()> {
    let sizes = [lab.links / 10, lab.links, lab.links * 10];
    let mut servers = Vec::new();
    for links in sizes {
        servers.push(peers::carom(lab, &format!("{links} links"), &lab.carom, links, &[])?);
    }
    // The engine has its own copy, and two might not fit in the page cache.
    std::fs::remove_file(lab.snapshot(sizes[2])?)?;
    let mut lines = Vec::new();
    for (title, mode) in
        [("keep-alive", Mode::KeepAlive), ("pipelined 16 deep", Mode::Pipelined(16))]
    {
        let plan = Plan { mode, keys: Keys::Uniform, ..Plan::default() };
        let mut entrants = rounds::alike(&servers, plan);
        entrants.push(Entrant {
            name: format!("{} links, misses", sizes[2]),
            server: &servers[2],
            plan: Plan { miss_share: 1.0, ..plan },
            threads: "",
        });
        let rows =
            results.compare(&format!("Uniform keys, {title}"), &rounds::run(lab, &entrants)?);
        lines.push((
            title.into(),
            rows[..sizes.len()].iter().map(|row| row.cpu_us.median).collect(),
        ));
    }
    let title = "Server CPU per request against table size".into();
    let xs = sizes.map(|links| links.to_string()).into();
    results.plot(Plot { file: "sizes.svg", title, x_label: "links", y_label: "µs", xs, lines });
    Ok(())
}
