//! What 100 wrong passwords a second cost the visitors of other links.
//!
//! The machine's noise drifts within seconds, and an engine goes on hashing for seconds after the
//! last guess. So two engines take short turns, each paused during the other's, and one of them gets
//! the guesses. After some turns they change roles, since two processes differ by chance.

use crate::{
    lab::{HOST, Lab},
    peers::{self, Server},
    results::{Results, Spread, Target},
    rounds::sound,
    stalls::BetweenStalls,
};
use anyhow::{Result, ensure};
use carom_load::{Generator, Plan};
use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpStream},
    time::{Duration, Instant},
};

const GUESS_EVERY: Duration = Duration::from_millis(10);
/// Long enough to hold a check of the engine's slow lane.
const TURN: Duration = Duration::from_millis(250);
const GUESSES_PER_TURN: u32 = 25;
const TURNS_PER_ROLE: u32 = 10;
/// Two engines with no guesses differ by nearly this much.
const UNCHANGED: Target = Target::AtMost(1.05);

#[derive(Clone, Copy)]
struct Attack {
    clients: u32,
    links: u32,
}

impl Attack {
    fn guess(self) -> Vec<u8> {
        let link = fastrand::u32(..self.links);
        let client = Ipv4Addr::from_bits(10 << 24 | fastrand::u32(..self.clients));
        let request = format!(
            "POST /p{link} HTTP/1.1\r\nHost: {HOST}\r\nX-Forwarded-For: {client}\r\n\
             Content-Length: 17\r\n\r\npassword={:08x}",
            fastrand::u32(..)
        );
        request.into()
    }
}

pub fn beside_other_links(lab: &Lab, results: &mut Results) -> Result<()> {
    let locked = if lab.quick { 2 } else { 100 };
    let links = lab.links / 10;
    let row =
        |at| format!("{{\"short_code\":\"p{at}\",\"long_url\":\"/\",\"password\":\"right\"}}\n");
    std::fs::write(lab.path("locked.jsonl"), (0..locked).map(row).collect::<String>())?;
    let snapshot = lab.build("locked", &[&lab.snapshot(links)?, &lab.path("locked.jsonl")])?;
    let flags = ["--trusted-proxy", "127.0.0.1"];
    let start = |name| peers::carom_on(lab, name, &lab.carom, &snapshot, links, &flags);
    let engines = [start("one")?, start("other")?];

    let (turns, roles) =
        if lab.quick { (1, 1) } else { (TURNS_PER_ROLE, lab.rounds.div_ceil(6) * 2) };
    let one = Attack { clients: 1, links: 1 };
    // No client reaches its limit. A link's first few guesses are hashed at once, and later ones
    // end up in the slow lane.
    let many = Attack { clients: 1 << 20, links: locked };
    for (title, attack, roles, target) in [
        ("no guesses", None, roles, None),
        ("one client at one link", Some(one), roles, Some(UNCHANGED)),
        ("many clients at many links, at first", Some(many), roles.min(6), None),
        ("many clients at many links, from then on", Some(many), roles, Some(UNCHANGED)),
    ] {
        let mut outcome = Outcome::default();
        for role in 0..roles {
            outcome.take_turns([&engines[role % 2], &engines[1 - role % 2]], attack, turns)?;
        }
        let Outcome { attacked, calm, statuses } = outcome;
        let ratio = Spread::ratio(&attacked.p99_us, &calm.p99_us);
        results.heading(&format!("Other links beside 100 wrong passwords a second: {title}"));
        results.figure(&format!("{title}: p99 µs of the calm engine"), Spread::of(calm.p99_us));
        results.figure(&format!("{title}: p99 µs of the other"), Spread::of(attacked.p99_us));
        results.figure(&format!("{title}: the guesses' answers"), format!("{statuses:?}"));
        let name = format!("{title}: turn by turn");
        match target {
            Some(target) => results.target(&name, ratio, target),
            None => results.figure(&name, ratio),
        }
        attacked.between_stalls.compare(&calm.between_stalls, title, results);
    }
    Ok(())
}

/// What the visitors of one engine met, turn by turn.
#[derive(Default)]
struct Turns {
    p99_us: Vec<f64>,
    between_stalls: BetweenStalls,
}

#[derive(Default)]
struct Outcome {
    attacked: Turns,
    calm: Turns,
    /// How the guesses were answered.
    statuses: BTreeMap<String, usize>,
}

impl Outcome {
    fn take_turns(
        &mut self,
        [attacked, calm]: [&Server; 2],
        attack: Option<Attack>,
        turns: u32,
    ) -> Result<()> {
        // More requests of any kind raise p99, since the visitors' own are evenly spaced and never
        // queue. So the calm engine gets as many more, for plain links.
        let mut sides = [Side::new(attacked, attack, turns)?, Side::new(calm, None, turns)?];
        for _ in 0..turns {
            sides[0].take_turn(calm, &mut self.attacked)?;
            sides[1].take_turn(attacked, &mut self.calm)?;
        }
        for connection in &mut sides[0].guesser.connections {
            *self.statuses.entry(read_status(connection, attack)?).or_default() += 1;
        }
        Ok(())
    }
}

/// All that comes to one engine.
struct Side {
    visitors: Generator,
    guesser: Guesser,
}

impl Side {
    fn new(engine: &Server, attack: Option<Attack>, turns: u32) -> Result<Self> {
        let guesser = Guesser::connect(engine, attack, turns)?;
        let plan = Plan { connections: 8, rate: Some(20_000.0), ..Plan::default() };
        let mut visitors = engine.generator(plan)?;
        sound(visitors.run(GUESS_EVERY)?)?;
        Ok(Self { visitors, guesser })
    }

    fn take_turn(&mut self, other: &Server, turns: &mut Turns) -> Result<()> {
        let _paused = other.process.pause()?;
        // Waking all of an engine's threads takes a moment, which is no part of its turn.
        sound(self.visitors.run(GUESS_EVERY)?)?;
        std::thread::scope(|scope| {
            let posting = scope.spawn(|| self.guesser.post());
            let whole = sound(turns.between_stalls.take_turn(&mut self.visitors, TURN)?)?;
            turns.p99_us.push(whole.latency_us(99.0));
            posting.join().expect("posting does not panic")
        })
    }
}

/// A proxy that keeps its connections, and passes guesses on. It shares the visitors' CPU, where
/// connecting for each guess would delay them more than the engine does.
struct Guesser {
    /// One for each post of so many turns, so that none waits for another.
    connections: Vec<BufReader<TcpStream>>,
    /// Made ahead of time, since making them would delay the visitors too.
    requests: Vec<Vec<u8>>,
}

impl Guesser {
    /// With no attack, it asks for plain links.
    fn connect(engine: &Server, attack: Option<Attack>, turns: u32) -> Result<Self> {
        let mut plain = engine.generator(Plan::default())?;
        let mut guesser = Self { connections: Vec::new(), requests: Vec::new() };
        for _ in 0..GUESSES_PER_TURN * turns {
            guesser.connections.push(BufReader::new(TcpStream::connect(engine.process.address)?));
            let request = guesser.requests.push_mut(attack.map(Attack::guess).unwrap_or_default());
            if attack.is_none() {
                plain.next_request(request);
            }
        }
        Ok(guesser)
    }

    /// Sends one turn's guesses, and leaves the answers unread.
    fn post(&mut self) -> Result<()> {
        let start = Instant::now();
        for (sent, connection) in (1..=GUESSES_PER_TURN).zip(&mut self.connections) {
            connection.get_mut().write_all(&self.requests.pop().expect("one for each"))?;
            std::thread::sleep((GUESS_EVERY * sent).saturating_sub(start.elapsed()));
        }
        self.connections.rotate_left(GUESSES_PER_TURN as usize);
        Ok(())
    }
}

fn read_status(connection: &mut BufReader<TcpStream>, attack: Option<Attack>) -> Result<String> {
    let mut head = String::new();
    while connection.read_line(&mut head)? > 2 {}
    let status = head.split(' ').nth(1).unwrap_or_default();
    let expected: &[_] = if attack.is_some() { &["403", "429", "503"] } else { &["302"] };
    ensure!(expected.contains(&status), "a request got {head:?}, and none of {expected:?}");
    let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: "));
    connection.read_exact(&mut vec![0; length.unwrap_or("0").parse()?])?;
    Ok(status.into())
}
