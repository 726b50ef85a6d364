//! Many more visitors than an engine has slots, none of whom ever closes.

use crate::{
    chain::{Chain, KeyKind},
    lab::Lab,
    peers::{self, Server},
    results::{Results, Spread, Target},
    rounds::sound,
    units::mib,
};
use anyhow::{Context, Result, ensure};
use carom_load::{Ending, Report, TlsClient, VisitPlan, Visits};
use rustix::process::{Resource, getrlimit};
use std::fs;

/// The engine's memory is read after each.
const STRETCHES: u64 = 10;
/// For connections that the engine has closed and the client has not yet.
const SPARE_DESCRIPTORS: u64 = 1000;

pub fn visitors_who_never_close(lab: &Lab, results: &mut Results) -> Result<()> {
    let slots: u64 = if lab.quick { 500 } else { 10_000 };
    let count = if lab.quick { 2000 } else { 200_000 };
    let needed = slots + SPARE_DESCRIPTORS;
    ensure!(
        getrlimit(Resource::Nofile).current.is_none_or(|files| files >= needed),
        "this scenario needs {needed} open files; raise `ulimit -Hn`"
    );
    let chain = Chain::issue(lab, KeyKind::EcdsaP256)?;
    let slots_flag = slots.to_string();
    // With the short timeout for browsers, a slow machine might never fill its slots.
    let limits = ["--connections-max", &slots_flag, "--browser-idle-timeout-ms", "60000"];
    let flags = [chain.flags(), limits].concat();
    let carom = peers::carom_following(lab, "carom", &lab.carom, lab.common_links(), &flags)?;
    let plan = VisitPlan { under_way_max: 16, ending: Ending::Stay, ..VisitPlan::default() };
    let mut visits = carom.visits(TlsClient::Hybrid, plan)?;

    results.heading(&format!("{count} visitors who never close, and {slots} slots"));
    // The first visits pay for what all connections share.
    sound(visits.run(slots / 10)?)?;
    idle_cost(&carom, &mut visits, slots * 8 / 10, results)?;

    let mut total = Report::default();
    let mut memory_mib = Vec::new();
    for _ in 0..STRETCHES {
        total.add(&visits.run(count / STRETCHES)?);
        visits.take_traces();
        memory_mib.push(mib(carom.process.own_memory_bytes()?));
    }
    ensure!(total.wrong == 0, "{}", total.faults().unwrap_or_default());
    results.target("Visits that failed", Spread::of([total.failed as f64]), Target::AtMost(0.0));
    if let Some(fault) = &total.first_fault {
        results.figure("The first failure", fault);
    }
    let right_per_second = format!("{:.0}", total.per_second());
    results.figure("Visits answered a second", right_per_second);
    results.figure("Connections open at the end", visits.staying());
    results.figure("The engine's own MiB after each tenth", format!("{memory_mib:.1?}"));
    // Every slot has been taken by the end of the first stretch.
    let growth = memory_mib[memory_mib.len() - 1] / memory_mib[0];
    results.target(
        "The last of those against the first",
        Spread::of([growth]),
        Target::AtMost(1.1),
    );
    Ok(())
}

/// Adds `count` visitors, for whom there are still slots.
fn idle_cost(carom: &Server, visits: &mut Visits, count: u64, results: &mut Results) -> Result<()> {
    let open_before = visits.staying();
    let own_before = carom.process.own_memory_bytes()?;
    let kernel_before = kernel_slab_bytes()?;
    sound(visits.run(count)?)?;
    let added = visits.staying().saturating_sub(open_before) as u64;
    if added < count / 2 {
        results.figure(
            "Answered connections that the engine left open",
            format!("{added} of {count}"),
        );
        return Ok(());
    }
    let own_bytes = carom.process.own_memory_bytes()?.saturating_sub(own_before);
    results.figure("The engine's bytes for an idle TLS and HTTP/2 connection", own_bytes / added);
    // Both ends of a loopback connection are in this kernel.
    let kernel_bytes = kernel_slab_bytes()?.saturating_sub(kernel_before) / 2;
    results.figure("The kernel's bytes for one end of it", kernel_bytes / added);
    Ok(())
}

/// The whole machine's, so it means something only if little else is running.
fn kernel_slab_bytes() -> Result<u64> {
    let info = fs::read_to_string("/proc/meminfo")?;
    let kib = info.lines().find_map(|line| line.strip_prefix("Slab:")?.strip_suffix("kB"));
    Ok(kib.context("/proc/meminfo has no Slab")?.trim().parse::<u64>()? << 10)
}
