//! What a flood of hellos costs the connections that are already established.

use crate::{
    chain::{Chain, KeyKind},
    lab::{HOST, Lab},
    peers,
    results::{Results, Spread, Target},
    rounds::sound,
};
use anyhow::{Result, ensure};
use carom_load::{Flood, Generator, Plan, TlsClient};
use std::{
    io,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Instant,
};

const P99_MS: Target = Target::AtMost(5.0);
/// Connections whose hellos come at once, and which then close at once. Dealing with either in one
/// go would take far over 5 ms.
const WAVE: usize = 2048;

pub fn of_hellos(lab: &Lab, results: &mut Results) -> Result<()> {
    let chain = Chain::issue(lab, KeyKind::EcdsaP256)?;
    let carom =
        peers::carom_following(lab, "carom", &lab.carom, lab.common_links(), &chain.flags())?;
    let plan = Plan { tls: true, connections: 8, rate: Some(2000.0), ..Plan::default() };
    let mut established = carom.generator(plan)?;
    established.sleeps = true;
    sound(established.run(lab.round)?)?;

    results.heading("Established connections during a flood of hellos");
    let (calm, _) = carom.charged("", || p99_ms(lab, &mut established))?;
    results.figure("p99 ms with no flood", calm);
    for (title, client, hellos) in
        [("hellos", TlsClient::Hybrid, 1), ("retried hellos", TlsClient::Retried, 2)]
    {
        let flood = Flood::record(carom.process.address, HOST, client)?;
        ensure!(flood.hellos() == hellos, "{title}: a handshake took {} hellos", flood.hellos());
        let ((p99, per_second), _) =
            carom.charged("", || during(|| flood.wave(WAVE), || p99_ms(lab, &mut established)))?;
        ensure!(per_second > 0.0, "the engine answered none of the {title}");
        results.target(&format!("p99 ms during a flood of {title}"), p99, P99_MS);
        results.figure(&format!("Of those {title}, answered a second"), format!("{per_second:.0}"));
    }
    Ok(())
}

fn p99_ms(lab: &Lab, established: &mut Generator) -> Result<Spread> {
    let mut rounds = Vec::new();
    // Each round spans several waves.
    for _ in 0..lab.rounds.div_ceil(5) {
        rounds.push(sound(established.run(lab.round * 5)?)?.latency_us(99.0) / 1000.0);
    }
    Ok(Spread::of(rounds))
}

/// Sends one wave after another meanwhile. Also gives the sum of their counts for each second.
pub fn during<T>(
    wave: impl Fn() -> io::Result<usize> + Sync,
    measure: impl FnOnce() -> Result<T>,
) -> Result<(T, f64)> {
    let over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let flooding = scope.spawn(|| {
            give_way()?;
            let start = Instant::now();
            let mut count = wave()?;
            while !over.load(Relaxed) {
                count += wave()?;
            }
            io::Result::Ok(count as f64 / start.elapsed().as_secs_f64())
        });
        let measured = measure();
        over.store(true, Relaxed);
        Ok((measured?, flooding.join().expect("the flood does not panic")?))
    })
}

/// The flood shares a CPU with the client that measures. At any higher priority than this, it would
/// keep that client waiting for the rest of a time slice, which is about the target itself.
#[allow(unsafe_code)]
fn give_way() -> io::Result<()> {
    let parameters = libc::sched_param { sched_priority: 0 };
    // SAFETY: the call only reads `parameters`.
    match unsafe { libc::sched_setscheduler(0, libc::SCHED_IDLE, &parameters) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
