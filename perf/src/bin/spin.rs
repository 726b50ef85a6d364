//! carom's server and table with no sockets: one thread on each named CPU, over one snapshot.
//! For each line on standard input it works for a round and prints its requests a second.
//!
//! `spin SNAPSHOT ROUND_MS CPU...`

use carom_engine::{Limits, Now, server::Server};
use carom_load::{Generator, Plan, Synthetic};
use carom_table::{Mapping, Snapshot, Table};
use rustix::thread::{CpuSet, sched_setaffinity};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

const DEPTH: usize = 16;

fn spin(table: &Table<Mapping>, batches: &[Vec<u8>], cpu: usize, round: Duration) -> f64 {
    let mut only = CpuSet::new();
    only.set(cpu);
    sched_setaffinity(None, &only).expect("an allowed CPU");
    let mut server = Server::new(table.clone(), Limits::default());
    let id = server.open().expect("room for one");
    let start = Instant::now();
    let mut answered = 0;
    // Each CPU starts elsewhere, so that one does not fetch the other's records for it.
    for batch in batches
        .iter()
        .cycle()
        .skip(fastrand::usize(..batches.len()))
        .take_while(|_| start.elapsed() < round)
    {
        server.set_time(Now::read());
        server.receive(id, batch);
        server.answer();
        let output = server.take_output(id).expect("the requests are whole");
        assert!(output.unsent().starts_with(b"HTTP/1.1 302"));
        let bytes = output.unsent().len();
        assert!(server.sent(id, output, bytes).is_none());
        while server.next_changed().is_some() {}
        answered += DEPTH;
    }
    answered as f64 / start.elapsed().as_secs_f64()
}

fn main() -> anyhow::Result<()> {
    let args: Vec<_> = std::env::args().collect();
    let [_, path, round_ms, cpus @ ..] = &args[..] else {
        anyhow::bail!("spin SNAPSHOT ROUND_MS CPU...")
    };
    let round = Duration::from_millis(round_ms.parse()?);
    let cpus = cpus.iter().map(|cpu| cpu.parse()).collect::<Result<Vec<usize>, _>>()?;
    let table = Table::new(Arc::new(Snapshot::map(path.as_ref())?));
    table.snapshot().backing().warm(|| true);
    let links = Arc::new(Synthetic::new([].into(), table.snapshot().links()));
    let mut generator =
        Generator::new(([127, 0, 0, 1], 0).into(), "go.example", links, Plan::default())?;
    let mut batches = vec![Vec::new(); 200_000];
    for batch in &mut batches {
        for _ in 0..DEPTH {
            generator.next_request(batch);
        }
    }
    for _ in std::io::stdin().lines() {
        let (table, batches) = (&table, &batches);
        let rate: f64 = std::thread::scope(|scope| {
            let threads: Vec<_> = cpus
                .iter()
                .map(|&cpu| scope.spawn(move || spin(table, batches, cpu, round)))
                .collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("every answer is a redirect"))
                .sum()
        });
        println!("{rate}");
    }
    Ok(())
}
