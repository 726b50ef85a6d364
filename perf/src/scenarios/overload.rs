//! What is left for ordinary clients among slow ones, and beyond the engine's top rate.

use crate::{
    cgroup::Cgroup,
    lab::Lab,
    peers::{self, Server},
    results::{Results, Spread},
    rounds::sound,
};
use anyhow::Result;
use carom_load::{Mode, Plan};
use std::{io::Write, net::TcpStream};

pub fn slow_clients_and_twice_the_rate(lab: &Lab, results: &mut Results) -> Result<()> {
    for io in ["uring", "epoll"] {
        let carom = peers::carom(
            lab,
            io,
            &lab.carom,
            lab.links / 10,
            &["--io", io, "--request-timeout-ms", "600000"],
        )?;
        among_slow_clients(lab, &carom, results)?;
    }
    let quarter = Cgroup::cpu(25)?;
    let carom = peers::carom(lab, "capped", &lab.carom, lab.links / 10, &[])?;
    std::fs::write(quarter.members(), carom.process.id().to_string())?;
    for (title, mode) in
        [("keep-alive", Mode::KeepAlive), ("a connection per request", Mode::ConnectionPerRequest)]
    {
        for connections in [64, 1024] {
            let plan = Plan { mode, connections, ..Plan::default() };
            let mut closed = carom.generator(plan)?;
            let top_rate = sound(closed.run(lab.round * 5)?)?.per_second();
            let mut open = carom.generator(Plan { rate: Some(2.0 * top_rate), ..plan })?;
            open.run(lab.round)?;
            let share = |_| {
                Ok(sound(open.run(lab.round * 5)?)?.per_second()
                    / sound(closed.run(lab.round * 5)?)?.per_second())
            };
            let shares = (0..lab.rounds.div_ceil(5)).map(share).collect::<Result<Vec<_>>>()?;
            results.figure(&format!("On a quarter of a core, {title}, {connections} clients: right answers at twice the top rate of {top_rate:.0}, as a share of it"), Spread::of(shares));
        }
    }
    Ok(())
}

fn among_slow_clients(lab: &Lab, carom: &Server, results: &mut Results) -> Result<()> {
    let half = if lab.quick { 250 } else { 5000 };
    let process = &carom.process;
    let mut normal =
        carom.generator(Plan { connections: 8, rate: Some(5000.0), ..Plan::default() })?;
    let connect = |start: &[u8]| {
        TcpStream::connect(process.address)
            .and_then(|mut stream| stream.write_all(start).map(|()| stream))
    };
    normal.run(lab.round)?;
    let before = process.own_memory_bytes()?;
    let slow = (0..half)
        .map(|_| connect(b"GET /abc HTTP/1.1\r\nHost: go.example\r\nX-Slow: "))
        .collect::<Result<Vec<_>, _>>()?;
    normal.run(lab.round)?;
    results.figure(
        &format!("{}: engine's bytes for each half-sent request", carom.name),
        process.own_memory_bytes()?.saturating_sub(before) / half,
    );
    let _silent = (0..half).map(|_| connect(b"")).collect::<Result<Vec<_>, _>>()?;
    let deaf = (0..half / 100).map(|_| connect(b"")).collect::<Result<Vec<_>, _>>()?;
    let mut requests = Vec::new();
    for _ in 0..1000 {
        normal.next_request(&mut requests);
    }
    for mut stream in &deaf {
        stream.set_nonblocking(true)?;
        while stream.write_all(&requests).is_ok() {}
    }
    let round = |at: usize| {
        slow.iter().skip(at % 10).step_by(10).try_for_each(|mut stream| stream.write_all(b"x"))?;
        Ok(sound(normal.run(lab.round)?)?.latency_us(99.0))
    };
    let p99 = Spread::of((0..lab.rounds).map(round).collect::<Result<Vec<_>>>()?);
    results.figure(
        &format!(
            "{}: p99 µs among {} slow or silent clients and {} that never read",
            carom.name,
            2 * half,
            deaf.len()
        ),
        p99,
    );
    Ok(())
}
