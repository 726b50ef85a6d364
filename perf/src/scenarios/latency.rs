//! Latency in an open loop, at shares of nginx's top rate.

use crate::{
    floor,
    lab::Lab,
    peers::{self, Server},
    plot::Plot,
    results::{Results, Spread, Target},
    rounds::{self, Contestant, Schedule, alike},
    stalls::BetweenStalls,
};
use anyhow::Result;
use carom_load::Plan;

const P99_AGAINST_FLOOR: Target = Target::AtMost(1.15);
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
        let mut between_stalls = servers.each_ref().map(|_| BetweenStalls::default());
        let contestants = servers.iter().zip(&mut between_stalls);
        let contestants =
            contestants.map(|(server, between_stalls)| contestant(server, rate, between_stalls));
        let all =
            rounds::interleave(contestants.collect::<Result<_>>()?, Schedule::long_turns(lab))?;
        between_stalls.iter_mut().for_each(BetweenStalls::forget_first_turn);
        let title =
            format!("Open loop at {rate:.0} a second, {:.0}% of nginx's top rate", share * 100.0);
        for ((_, line), row) in p99s.iter_mut().zip(results.compare(&title, &all)) {
            line.push(row.p99_us.median);
        }
        let ratio = Spread::ratio(&all[1].p99_us, &all[0].p99_us);
        results.target("carom's p99 against the floor's", ratio, P99_AGAINST_FLOOR);
        between_stalls[1].compare(&between_stalls[0], "carom against the floor", results);
        results.figure("With clicks off", Spread::ratio(&all[4].p99_us, &all[0].p99_us));
        between_stalls[4].compare(&between_stalls[0], "With clicks off", results);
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

fn contestant<'a>(
    server: &'a Server,
    rate: f64,
    between_stalls: &'a mut BetweenStalls,
) -> Result<Contestant<'a>> {
    let mut generator = server.generator(Plan { rate: Some(rate), ..Plan::default() })?;
    let load = Box::new(move |turn| between_stalls.take_turn(&mut generator, turn));
    Ok(Contestant { name: server.name.clone(), server, threads: "", load })
}
