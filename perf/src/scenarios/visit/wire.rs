//! What visits put on the wire.

use super::contest::Contest;
use crate::{
    peers::Server,
    results::{Results, Spread},
};
use carom_load::Trace;
use std::collections::BTreeSet;

const HEADER: [&str; 10] = [
    "server",
    "CPU against carom",
    "group",
    "hellos",
    "resumed",
    "round trips",
    "packets in",
    "packets out",
    "bytes in",
    "bytes out",
];

/// Means for a visit. In and out are the server's, and bytes are without TCP's headers.
pub fn tabulate(contest: &Contest, carom: &Server, results: &mut Results) {
    let mut rows = Vec::new();
    for (series, traces) in contest.series.iter().zip(&contest.traces) {
        let mean = |count: fn(&Trace) -> usize| {
            traces.iter().map(count).sum::<usize>() as f64 / traces.len() as f64
        };
        let mut row = vec![
            series.name.clone(),
            Spread::ratio(&series.cpu_us, contest.cpu_us(carom)).to_string(),
        ];
        row.extend(handshake_cells(traces));
        row.extend([
            format!("{:.2}", mean(|trace| trace.round_trips)),
            format!("{:.1}", mean(|trace| trace.packets.sent as usize)),
            format!("{:.1}", mean(|trace| trace.packets.received as usize)),
            format!("{:.0}", mean(|trace| trace.script.sent_bytes())),
            format!("{:.0}", mean(|trace| trace.script.received_bytes())),
        ]);
        rows.push(row);
    }
    results.table(&contest.title, &HEADER, rows);
}

/// Empty for the floor, which speaks no TLS.
fn handshake_cells(traces: &[Trace]) -> [String; 3] {
    let handshakes: Vec<_> = traces.iter().filter_map(|trace| trace.handshake).collect();
    if handshakes.is_empty() {
        return Default::default();
    }
    let groups: BTreeSet<_> = handshakes.iter().map(|handshake| handshake.group).collect();
    let hellos: usize = handshakes.iter().map(|handshake| handshake.hellos).sum();
    let resumed = handshakes.iter().filter(|handshake| handshake.resumed).count();
    [
        Vec::from_iter(groups).join(", "),
        format!("{:.2}", hellos as f64 / handshakes.len() as f64),
        format!("{:.0}%", resumed as f64 * 100.0 / handshakes.len() as f64),
    ]
}
