//! Latency in an open loop, at shares of nginx's top rate.
//!
//! A virtual machine's host stalls it for milliseconds in most turns, which then sets their p99. So a
//! turn is also cut into windows, most of which have no stall. Their median p99 shows what a server
//! does all the time, but nothing that it does as rarely as the host.

use crate::{
    floor,
    lab::Lab,
    peers::{self, Server},
    plot::Plot,
    results::{Results, Spread, Target},
    rounds::{self, Contestant, Schedule, alike},
};
use anyhow::Result;
use carom_load::{Plan, Report};
use std::time::Duration;

const P99_AGAINST_FLOOR: Target = Target::AtMost(1.15);
const WINDOW: Duration = Duration::from_millis(20);
const SHARES: [f64; 5] = [0.2, 0.4, 0.6, 0.8, 0.95];
const PERCENTILES: [f64; 6] = [50.0, 75.0, 90.0, 99.0, 99.9, 99.99];

pub fn under_offered_load(lab: &Lab, results: &mut Results) -> Result<()> {
    let servers = [
        floor::for_requests(lab, Plan::default())?,
        peers::carom_following(lab, "carom", &lab.carom, lab.links, &[])?,
        peers::nginx(lab, None)?,
        peers::haproxy(lab, None)?,
        peers::carom(lab, "carom, clicks off", &lab.carom, lab.links, &[])?,
    ];
    let top_rate = rounds::run(lab, &alike([&servers[2]], Plan::default()))?[0].total.per_second();
    let mut p99s = servers.each_ref().map(|server| (server.name.clone(), Vec::new()));
    for share in SHARES {
        let rate = share * top_rate;
        let mut typical_p99s = servers.each_ref().map(|_| Vec::new());
        let contestants = servers.iter().zip(&mut typical_p99s);
        let contestants = contestants.map(|(server, p99s)| in_windows(server, rate, p99s));
        let all =
            rounds::interleave(contestants.collect::<Result<_>>()?, Schedule::long_turns(lab))?;
        let title =
            format!("Open loop at {rate:.0} a second, {:.0}% of nginx's top rate", share * 100.0);
        for ((_, line), row) in p99s.iter_mut().zip(results.compare(&title, &all)) {
            line.push(row.p99_us.median);
        }
        let ratio = Spread::ratio(&all[1].p99_us, &all[0].p99_us);
        results.target("carom's p99 against the floor's", ratio, P99_AGAINST_FLOOR);
        results.figure("With clicks off", Spread::ratio(&all[4].p99_us, &all[0].p99_us));
        // The first turn only opens the connections.
        let typical_p99s = typical_p99s.each_ref().map(|turns| &turns[1..]);
        for (server, turns) in servers.iter().zip(typical_p99s) {
            let p99_us = Spread::of(turns.iter().copied());
            let ratio = Spread::ratio(turns, typical_p99s[0]);
            let name = format!("{}: p99 in a typical window", server.name);
            results.figure(&name, format!("{p99_us} µs, {ratio} times the floor's"));
        }
        if share == 0.8 {
            let line = |series: &rounds::Series| {
                (series.name.clone(), PERCENTILES.map(|at| series.total.latency_us(at)).into())
            };
            let xs = PERCENTILES.map(|at| at.to_string()).into();
            let lines = all.iter().map(line).collect();
            results.plot(Plot {
                file: "percentiles.svg",
                title,
                x_label: "percentile",
                y_label: "latency, µs",
                xs,
                lines,
            });
        }
    }
    let title = "p99 against offered load".into();
    let xs = SHARES.map(|share| format!("{:.0}", share * top_rate)).into();
    results.plot(Plot {
        file: "load.svg",
        title,
        x_label: "requests a second",
        y_label: "p99, µs",
        xs,
        lines: p99s.into(),
    });
    Ok(())
}

/// Each turn adds the median p99 of its windows to `typical_p99s_us`.
fn in_windows<'a>(
    server: &'a Server,
    rate: f64,
    typical_p99s_us: &'a mut Vec<f64>,
) -> Result<Contestant<'a>> {
    let mut generator = server.generator(Plan { rate: Some(rate), ..Plan::default() })?;
    let load = Box::new(move |turn: Duration| {
        let count = turn.div_duration_f64(WINDOW).ceil() as usize;
        let windows = (0..count).map(|_| generator.run(WINDOW)).collect::<Result<Vec<_>, _>>()?;
        typical_p99s_us.push(Spread::of(windows.iter().map(|it| it.latency_us(99.0))).median);
        let mut whole = Report::default();
        windows.iter().for_each(|window| whole.add(window));
        Ok(whole)
    });
    Ok(Contestant { name: server.name.clone(), server, threads: "", load })
}
