//! What 100 wrong passwords a second cost the visitors of other links.

use crate::{
    lab::{HOST, Lab},
    peers,
    results::{Results, Spread},
    rounds::{Schedule, sound},
};
use anyhow::{Result, ensure};
use carom_load::Plan;
use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream},
    time::{Duration, Instant},
};

const GUESS_EVERY: Duration = Duration::from_millis(10);

pub fn beside_other_links(lab: &Lab, results: &mut Results) -> Result<()> {
    let locked = if lab.quick { 2 } else { 100 };
    let links = lab.links / 10;
    let row =
        |at| format!("{{\"short_code\":\"p{at}\",\"long_url\":\"/\",\"password\":\"right\"}}\n");
    std::fs::write(lab.path("locked.jsonl"), (0..locked).map(row).collect::<String>())?;
    let snapshot = lab.build("locked", &[&lab.snapshot(links)?, &lab.path("locked.jsonl")])?;
    let flags = ["--trusted-proxy", "127.0.0.1"];
    let carom = peers::carom_on(lab, "carom", &lab.carom, &snapshot, links, &flags)?;
    let mut visitors =
        carom.generator(Plan { connections: 8, rate: Some(20_000.0), ..Plan::default() })?;
    let Schedule { rounds, turn } = Schedule::long_turns(lab);

    results.heading("Other links during 100 wrong passwords a second");
    // In the second case no client reaches its limit, so the links' guesses end up in the slow lane.
    for (title, clients, links) in
        [("one client at one link", 1, 1), ("many clients at many links", 1 << 20, locked)]
    {
        let mut guesser = Guesser::connect(carom.process.address, clients, links, turn)?;
        let [mut calm, mut posted, mut attacked] = [const { Vec::new() }; 3];
        let mut statuses = BTreeMap::<String, usize>::new();
        for _ in 0..rounds {
            let mut p99_us_beside = |guesser: &mut Guesser, prefix| {
                std::thread::scope(|scope| {
                    let posting = scope.spawn(|| guesser.post(prefix));
                    let p99_us = sound(visitors.run(turn)?)?.latency_us(99.0);
                    posting.join().expect("posting does not panic").map(|()| p99_us)
                })
            };
            // The guesser's thread delays the visitors' by itself, so it always runs. Here its posts
            // go to a socket that nobody reads.
            let elsewhere = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            let mut unheard = Guesser::connect(elsewhere.local_addr()?, clients, links, turn)?;
            calm.push(p99_us_beside(&mut unheard, "p")?);
            posted.push(p99_us_beside(&mut guesser, "none")?);
            guesser.read_statuses(&["405"])?;
            attacked.push(p99_us_beside(&mut guesser, "p")?);
            for status in guesser.read_statuses(&["403", "429", "503"])? {
                *statuses.entry(status).or_default() += 1;
            }
        }
        let against_posts = Spread::ratio(&attacked, &posted);
        let against_calm = Spread::ratio(&attacked, &calm);
        results.figure(&format!("{title}: p99 µs with no posts"), Spread::of(calm));
        results.figure(&format!("{title}: p99 µs beside posts to no link"), Spread::of(posted));
        results.figure(&format!("{title}: p99 µs beside the guesses"), Spread::of(attacked));
        results.figure(&format!("{title}: the guesses against the other posts"), against_posts);
        results.figure(&format!("{title}: the guesses against no posts"), against_calm);
        results.figure(&format!("{title}: the guesses' answers"), format!("{statuses:?}"));
    }
    Ok(())
}

/// A proxy that keeps its connections, and passes guesses on. It shares the visitors' CPU, where
/// connecting for each guess would delay them more than the engine does.
struct Guesser {
    /// One for each post of a turn, so that none waits for another.
    connections: Vec<BufReader<TcpStream>>,
    clients: u32,
    links: u32,
}

impl Guesser {
    fn connect(server: SocketAddr, clients: u32, links: u32, turn: Duration) -> Result<Self> {
        let posts = turn.div_duration_f64(GUESS_EVERY) as usize;
        let connections = (0..posts).map(|_| TcpStream::connect(server).map(BufReader::new));
        Ok(Self { connections: connections.collect::<Result<_, _>>()?, clients, links })
    }

    /// Leaves the answers unread.
    fn post(&mut self, prefix: &str) -> Result<()> {
        let start = Instant::now();
        for (sent, connection) in (1..).zip(&mut self.connections) {
            let link = fastrand::u32(..self.links);
            let client = Ipv4Addr::from_bits(10 << 24 | fastrand::u32(..self.clients));
            let request = format!(
                "POST /{prefix}{link} HTTP/1.1\r\nHost: {HOST}\r\nX-Forwarded-For: {client}\r\n\
                 Content-Length: 17\r\n\r\npassword={:08x}",
                fastrand::u32(..)
            );
            connection.get_mut().write_all(request.as_bytes())?;
            std::thread::sleep((GUESS_EVERY * sent).saturating_sub(start.elapsed()));
        }
        Ok(())
    }

    fn read_statuses(&mut self, expected: &[&str]) -> Result<Vec<String>> {
        self.connections.iter_mut().map(|connection| read_status(connection, expected)).collect()
    }
}

fn read_status(connection: &mut BufReader<TcpStream>, expected: &[&str]) -> Result<String> {
    let mut head = String::new();
    while connection.read_line(&mut head)? > 2 {}
    let status = head.split(' ').nth(1).unwrap_or_default();
    ensure!(expected.contains(&status), "a post got {head:?}, and none of {expected:?}");
    let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: "));
    connection.read_exact(&mut vec![0; length.unwrap_or("0").parse()?])?;
    Ok(status.into())
}
