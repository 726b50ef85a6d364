//! What idle connections cost, and what a greedy client costs the others.

use crate::{
    lab::Lab,
    peers::{self, Server},
    results::{Results, Spread},
};
use anyhow::{Result, ensure};
use carom_load::{Mode, Plan};
use std::{
    io::{Read, Write},
    net::{Shutdown, TcpStream},
};

pub fn idle_and_greedy(lab: &Lab, results: &mut Results) -> Result<()> {
    for io in ["uring", "epoll"] {
        let carom = peers::carom(lab, io, &lab.carom, lab.links / 10, &["--io", io])?;
        idle(lab, &carom, results)?;
        greedy(lab, &carom, results)?;
    }
    Ok(())
}

fn idle(lab: &Lab, carom: &Server, results: &mut Results) -> Result<()> {
    let count = if lab.quick { 500 } else { 15_000 };
    let process = &carom.process;
    let before = process.own_memory_bytes()?;
    let mut request = Vec::new();
    carom.generator(Plan { browser_headers: true, ..Plan::default() })?.next_request(&mut request);
    let mut held = Vec::new();
    for _ in 0..count {
        let mut stream = TcpStream::connect(process.address)?;
        stream.write_all(&request)?;
        ensure!(stream.read(&mut [0; 16 << 10])? > 0, "a connection was closed");
        held.push(stream);
    }
    let bytes = process.own_memory_bytes()?.saturating_sub(before) / count;
    results.figure(
        &format!("{}: engine's bytes for each of {count} idle connections", carom.name),
        bytes,
    );
    let before = process.cpu("")?;
    std::thread::sleep(lab.round * 25);
    results.figure(
        &format!("{}: CPU µs in {:?} with those open", carom.name, lab.round * 25),
        (process.cpu("")? - before).as_micros(),
    );
    Ok(())
}

/// The greedy client sends and reads as fast as it can, and never waits for an answer.
fn greedy(lab: &Lab, carom: &Server, results: &mut Results) -> Result<()> {
    let mut modest =
        carom.generator(Plan { connections: 8, rate: Some(2000.0), ..Plan::default() })?;
    let mut source = carom.generator(Plan { mode: Mode::Pipelined(16), ..Plan::default() })?;
    let mut requests = Vec::new();
    for _ in 0..4096 {
        source.next_request(&mut requests);
    }
    let stream = TcpStream::connect(carom.process.address)?;
    let (reports, read_bytes) = std::thread::scope(|scope| {
        scope.spawn(|| while (&stream).write_all(&requests).is_ok() {});
        let reader = scope.spawn(|| {
            let mut buffer = vec![0; 1 << 20];
            let mut total = 0;
            while let Ok(bytes @ 1..) = (&stream).read(&mut buffer) {
                total += bytes;
            }
            total
        });
        modest.sleeps = true;
        let reports = (0..lab.rounds).map(|_| modest.run(lab.round)).collect::<Result<Vec<_>, _>>();
        let _ = stream.shutdown(Shutdown::Both);
        (reports, reader.join().expect("the reader does not panic"))
    });
    let reports = reports?;
    ensure!(
        reports.iter().all(|report| report.faults().is_none()),
        "a modest client's request failed"
    );
    let taken_mb_s = read_bytes as f64 / 1e6 / (lab.round * lab.rounds as u32).as_secs_f64();
    let p99 = Spread::of(reports.iter().map(|report| report.latency_us(99.0)));
    results.figure(
        &format!(
            "{}: p99 µs of others while a greedy client takes {taken_mb_s:.0} MB/s",
            carom.name
        ),
        p99,
    );
    Ok(())
}
