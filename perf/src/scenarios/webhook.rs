//! 10,000 clicks a second on their way to a webhook, while control is killed and the receiver is down.

use crate::{
    api::Api,
    control,
    deployment::Deployment,
    lab::{self, Lab},
    process::Process,
    results::{Results, Spread},
    rounds::sound,
};
use anyhow::{Context, Result, ensure};
use carom_load::Plan;
use serde::Deserialize;
use serde_json::json;
use std::{
    collections::HashSet,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex, MutexGuard},
    thread::sleep,
    time::{Duration, Instant},
};

const CLICKS_PER_SECOND: f64 = 10_000.0;
/// In seconds, or in a quick run in far less. One stretch follows another.
const CALM: u32 = 15;
const CONTROL_AWAY: u32 = 5;
const RECEIVER_AWAY: u32 = 60;
const RECOVERY: u32 = 40;

#[derive(Deserialize)]
struct Batch {
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    id: String,
    timestamp: String,
}

#[derive(Default)]
struct Received {
    is_down: bool,
    ids: HashSet<String>,
    repeats: usize,
    batch_sizes: Vec<f64>,
    /// When each batch came, and how many seconds old its first click was then.
    ages: Vec<(Instant, f64)>,
}

#[derive(Clone, Default)]
struct Receiver(Arc<Mutex<Received>>);

impl Receiver {
    fn state(&self) -> MutexGuard<'_, Received> {
        self.0.lock().expect("no holder panics")
    }

    /// Gives its URL.
    fn start(&self) -> Result<String> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = format!("http://{}/", listener.local_addr()?);
        let receiver = self.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut stream = BufReader::new(stream);
                while receiver.take(&mut stream).is_ok() {}
            }
        });
        Ok(url)
    }

    /// While it is down, it hangs up without an answer.
    fn take(&self, stream: &mut BufReader<TcpStream>) -> Result<()> {
        let mut head = String::new();
        while stream.read_line(&mut head)? > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.context("no request")?.parse()?];
        stream.read_exact(&mut body)?;
        let Batch { events } = serde_json::from_slice(&body)?;
        let mut state = self.state();
        ensure!(!state.is_down, "it is down");
        let age = jiff::Timestamp::now().duration_since(events[0].timestamp.parse()?);
        state.ages.push((Instant::now(), age.as_secs_f64()));
        state.batch_sizes.push(events.len() as f64);
        for event in events {
            state.repeats += usize::from(!state.ids.insert(event.id));
        }
        Ok(stream.get_mut().write_all(b"HTTP/1.1 204 No Content\r\n\r\n")?)
    }
}

/// Gives the times at which control was killed and the receiver came back.
fn disturb(
    lab: &Lab,
    control: &mut Process,
    receiver: &Receiver,
    second: Duration,
) -> Result<[Instant; 2]> {
    sleep(second * CALM);
    let killed = Instant::now();
    control.kill()?;
    sleep(second * CONTROL_AWAY);
    *control = control::start(lab, &lab.carom, "webhook", control.address, &[])?;
    sleep(second * CALM);
    receiver.state().is_down = true;
    sleep(second * RECEIVER_AWAY);
    receiver.state().is_down = false;
    Ok([killed, Instant::now()])
}

pub fn across_a_kill_and_an_outage(lab: &Lab, results: &mut Results) -> Result<()> {
    lab::pin(&[lab.server_cpu, lab.client_cpu])?;
    let (mut deployment, _) = Deployment::start(lab, "webhook", lab.common_links(), &[])?;
    let api = Api::admin(deployment.control.address);
    let receiver = Receiver::default();
    let webhook =
        api.json("POST webhooks", json!({"url": receiver.start()?, "events": ["link.clicked"]}))?;
    let plan = Plan { browser_headers: true, rate: Some(CLICKS_PER_SECOND), ..Plan::default() };
    let mut visitors = deployment.engine.generator(plan)?;
    visitors.sleeps = true;
    let second = Duration::from_millis(if lab.quick { 20 } else { 1000 });
    let (report, [killed, back]) = std::thread::scope(|scope| {
        let disturbing = scope.spawn(|| disturb(lab, &mut deployment.control, &receiver, second));
        let report =
            sound(visitors.run(second * (2 * CALM + CONTROL_AWAY + RECEIVER_AWAY + RECOVERY))?)?;
        anyhow::Ok((report, disturbing.join().expect("it does not panic")?))
    })?;
    let deadline = Instant::now() + Duration::from_secs(120);
    while receiver.state().ids.len() < report.right as usize && Instant::now() < deadline {
        sleep(Duration::from_millis(50));
    }
    let received = receiver.state();
    ensure!(
        received.ids.len() == report.right as usize,
        "{} clicks have made {} events",
        report.right,
        received.ids.len()
    );

    results.heading("Clicks to a webhook, across a kill of control and the receiver's outage");
    results.figure(
        "Clicks, which have all arrived",
        format!("{} at {:.0} a second", report.right, report.per_second()),
    );
    results.figure("Events that came twice", received.repeats);
    results.figure("Events in a request", Spread::of(received.batch_sizes.clone()));
    let calm: Vec<_> =
        received.ages.iter().filter(|(at, _)| *at < killed).map(|(_, age_s)| *age_s).collect();
    if !calm.is_empty() {
        results.figure("Seconds from a click to its delivery, before the kill", Spread::of(calm));
    }
    let since_back = || received.ages.iter().filter(|(at, _)| *at > back);
    for (what, batch) in [
        ("the first delivery", since_back().next()),
        ("one under 2 s old", since_back().find(|(_, age_s)| *age_s < 2.0)),
    ] {
        let seconds =
            batch.map_or("never".into(), |(at, _)| format!("{:.1}", (*at - back).as_secs_f64()));
        results.figure(&format!("Seconds from the receiver's return to {what}"), seconds);
    }
    // A cursor counts the bytes of the log.
    let cursor =
        |value: &serde_json::Value| anyhow::Ok(value.as_str().context("a cursor")?.parse::<f64>()?);
    let end = api.json("GET events?cursor=end", json!(null))?;
    let bytes = (cursor(&end["next_cursor"])? - cursor(&webhook["cursor"])?) / report.right as f64;
    results.figure("Bytes of the log for each click", format!("{bytes:.0}"));
    lab::pin(&[lab.client_cpu])
}
