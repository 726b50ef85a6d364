//! What a flood of Initial packets costs an engine in memory, and its visitors over TCP in time.

use crate::{
    lab::{HOST, Lab},
    peers::Server,
    results::Results,
    rounds::sound,
    scenarios::flood::during,
    units::mib,
};
use anyhow::Result;
use carom_load::{Initials, TlsClient, VisitPlan};

const CONNECTIONS: usize = 20_000;
const VISITS_PER_SECOND: u64 = 100;
/// Each is longer than the timeout of a handshake, so the engine lets go of some and takes others.
const STRETCH_S: u64 = 12;
const INITIAL_BYTES: f64 = 1200.0;

pub fn of_initials(lab: &Lab, carom: &Server, results: &mut Results) -> Result<()> {
    results.heading("Visits over TCP during a flood of Initial packets");
    let (connections, count) =
        if lab.quick { (100, 10) } else { (CONNECTIONS, STRETCH_S * VISITS_PER_SECOND) };
    let initials = Initials::record(carom.process.address, HOST, connections)?;
    let plan = VisitPlan { rate: Some(VISITS_PER_SECOND as f64), ..VisitPlan::default() };
    let mut visits = carom.visits(TlsClient::Hybrid, plan)?;
    visits.sleeps = true;
    let mut rows = Vec::new();
    for (name, floods) in [("No flood", false), ("Flood", true), ("Flood goes on", true)] {
        let mut visit = || sound(visits.run(count)?);
        let ((report, bytes_per_second), _) = carom.charged("", || match floods {
            true => during(|| Ok(initials.wave()), visit),
            false => Ok((visit()?, 0.0)),
        })?;
        rows.push(vec![
            name.to_owned(),
            format!("{:.0}", bytes_per_second / INITIAL_BYTES),
            format!("{} of {count}", report.right),
            format!("{:.1}", report.latency_us(50.0) / 1000.0),
            format!("{:.1}", report.latency_us(99.0) / 1000.0),
            format!("{:.1}", mib(carom.process.own_memory_bytes()?)),
        ]);
    }
    let header = ["", "Initials a second", "Visits right", "Median ms", "p99 ms", "Engine MiB"];
    results.table("A flood of Initial packets", &header, rows);
    Ok(())
}
