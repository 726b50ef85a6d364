//! A table eight times the memory that the engine is allowed.

use crate::{
    cgroup::Cgroup,
    control::{KEY, load_snapshot, metric},
    deployment::Deployment,
    lab::{HOST, Lab},
    peers::{self, Server},
    process::free_address,
    results::{Results, Spread},
    rounds::sound,
    units::MIB,
};
use anyhow::{Result, ensure};
use carom_load::{Generator, Keys, Plan};
use std::{sync::Arc, time::Instant};

pub fn beyond_memory(lab: &Lab, results: &mut Results) -> Result<()> {
    let links = lab.links * 10;
    let listen = free_address()?;
    let admin = free_address()?;
    let snapshot = lab.snapshot(links)?;
    let table_mib = snapshot.metadata()?.len() / MIB;
    let in_memory = peers::carom(lab, "in memory", &lab.carom, lab.links, &[])?;
    let allowed_mib = (table_mib / 8).max(128);
    let cgroup = Cgroup::memory(allowed_mib * MIB)?;
    let memory_mib = allowed_mib * 3 / 4;
    let mut command = lab.on(&[lab.server_cpu], "sh");
    command
        .env("CAROM_API_KEY", KEY)
        .args(["-c", "echo $$ > \"$0\" && exec \"$@\""])
        .args([cgroup.members(), lab.carom.clone()]);
    command
        .args(
            format!("engine --memory {memory_mib}M --listen {listen} --admin {admin} --data")
                .split(' '),
        )
        .arg(lab.path("disk"))
        .arg("--snapshot")
        .arg(&snapshot);
    let start = Instant::now();
    let on_disk = Server::start(lab, "on disk", &mut command, listen, lab.links(links))?;
    results.figure(&format!("{links} links, {table_mib} MiB, in a cgroup of {allowed_mib} MiB: seconds to copy, verify and index"), start.elapsed().as_secs());
    results.figure(
        "Bytes a link for the filter and the index",
        format!("{:.2}", metric(admin, "carom_index_bytes")? / links as f64),
    );

    let uniform = Plan { keys: Keys::Uniform, ..Plan::default() };
    for (title, plan, rounds) in [
        ("Misses", Plan { miss_share: 1.0, ..uniform }, 25),
        ("Uniform keys", uniform, 50),
        ("Zipf 0.95, from a cold start", Plan::default(), 250),
    ] {
        let before = metric(admin, "carom_disk_reads_total")?;
        let report =
            sound(on_disk.generator(plan)?.run(lab.round * if lab.quick { 2 } else { rounds })?)?;
        let reads = (metric(admin, "carom_disk_reads_total")? - before) / report.right as f64;
        results.figure(
            title,
            format!("{:.0} right answers a second, {reads:.4} reads each", report.per_second()),
        );
    }
    let [cached, resident] = hot_keys_beside_cold_ones(lab, [&on_disk, &in_memory])?;
    let figure = format!(
        "{} on disk, {} in memory: {}",
        Spread::of(cached.clone()),
        Spread::of(resident.clone()),
        Spread::ratio(&cached, &resident)
    );
    results.figure("p99 µs of 20,000 hot keys a second, beside 1,000 uniform ones", figure);
    load_snapshot(lab, admin, &snapshot)?;
    results.figure(
        &format!("Peak resident MiB under --memory {memory_mib}M, after a second load"),
        on_disk.process.peak_memory_bytes()? / MIB,
    );
    drop(on_disk);
    std::fs::remove_dir_all(lab.path("disk"))?;
    after_an_import(lab, uniform, results)
}

/// The peak memory of an engine that follows a control, and has to compact on a small budget.
fn after_an_import(lab: &Lab, plan: Plan, results: &mut Results) -> Result<()> {
    let (following, _) =
        Deployment::start(lab, "compacting", lab.links / 10, &["--memory", "32M"])?;
    // On so small a budget, changes wait for compactions, and the import does not wait for them.
    let imported = Instant::now();
    while metric(following.admin, "carom_changes_applied_total")? < (lab.links / 10) as f64 {
        ensure!(imported.elapsed().as_secs() < 120, "the engine does not catch up");
        std::thread::sleep(lab.round);
    }
    let late = imported.elapsed();
    sound(following.engine.generator(plan)?.run(lab.round * lab.rounds as u32)?)?;
    let title = format!(
        "The same under --memory 32M, after an import with {} compactions that ended {} s later",
        metric(following.admin, "carom_compactions_total")?,
        late.as_secs()
    );
    results.figure(&title, following.engine.process.peak_memory_bytes()? / MIB);
    Ok(())
}

fn hot_keys_beside_cold_ones(lab: &Lab, servers: [&Server; 2]) -> Result<[Vec<f64>; 2]> {
    let plan = |rate, connections| Plan {
        keys: Keys::Uniform,
        rate: Some(rate),
        connections,
        ..Plan::default()
    };
    let mut loads = Vec::new();
    for server in servers {
        let mut hot = Generator::new(
            server.process.address,
            HOST,
            Arc::new(lab.links(100)),
            plan(20_000.0, 32),
        )?;
        hot.run(lab.round * 4)?;
        let mut cold = server.generator(plan(1000.0, 16))?;
        cold.sleeps = true;
        loads.push((hot, cold));
    }
    let mut p99s = [Vec::new(), Vec::new()];
    for at in (0..lab.rounds * 2).map(|turn| turn % 2) {
        let (hot, cold) = &mut loads[at];
        let (hot, cold) = std::thread::scope(|scope| {
            let cold = scope.spawn(|| cold.run(lab.round));
            (hot.run(lab.round), cold.join().expect("no generator panics"))
        });
        p99s[at].push(sound(cold?).and(sound(hot?))?.latency_us(99.0));
    }
    Ok(p99s)
}
