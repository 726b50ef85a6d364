//! Many more visitors than a core keeps connections over QUIC, none of whom ever closes.

use crate::{lab::Lab, peers::Server, results::Results, rounds::sound, units::MIB};
use anyhow::Result;
use carom_load::{Ending, TlsClient, VisitPlan};

/// Fewer than the engine keeps, and too quick for any to time out.
const COUNTED: u64 = 2000;
/// Enough to fill the store of sessions too.
const STRETCHES: [u64; 5] = [12_000; 5];

pub fn visitors_who_never_close(lab: &Lab, carom: &Server, results: &mut Results) -> Result<()> {
    results.heading("Visitors over QUIC who never close");
    let scale = if lab.quick { 100 } else { 1 };
    let plan = VisitPlan { under_way_max: 16, ending: Ending::Stay, ..VisitPlan::default() };
    let mut visits = carom.visits_over_quic(TlsClient::Hybrid, plan)?;
    let mut bytes_after = |count: u64| {
        sound(visits.run(count / scale)?)?;
        carom.process.own_memory_bytes()
    };
    // The first visits pay for what all connections share.
    let before = bytes_after(COUNTED / 10)?;
    let idle_bytes = bytes_after(COUNTED)?.saturating_sub(before) / (COUNTED / scale);
    results.figure("The engine's bytes for an idle connection", idle_bytes);
    let memory_mib = STRETCHES.into_iter().map(|count| Ok(bytes_after(count)? / MIB));
    let memory_mib = memory_mib.collect::<Result<Vec<_>>>()?;
    results.figure(
        "The engine's own MiB after each stretch, with no visit failed",
        format!("{memory_mib:?}"),
    );
    Ok(())
}
