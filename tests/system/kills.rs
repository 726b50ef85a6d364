//! `kill -9` at seeded random moments, under writes. `CAROM_TEST_KILLS` sets how many.

use crate::harness::{ADMIN, API, Api, Done, Site, VISITORS, eventually};
use serde_json::json;
use std::{
    collections::HashSet,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

/// A code, and the answers that it may give: two where a write's outcome was never heard.
type Known = Vec<(String, Vec<String>)>;

fn write_until(done: &AtomicBool, api: &Api, seed: u64) -> Known {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut known = Known::new();
    while !done.load(Relaxed) || known.len() < 10 {
        // Long, so that compactions happen among the kills.
        let url =
            format!("https://example.org/{}/{}", random.u64(..), "x".repeat(random.usize(..6000)));
        let body = json!({"url": url}).to_string();
        let live = format!("302 {url}");
        if known.is_empty() || random.bool() {
            match api.try_send("POST links", &body) {
                Ok(answer) => known.push((
                    answer.json()["short_code"].as_str().expect(&answer.body).into(),
                    vec![live],
                )),
                Err(_) => std::thread::sleep(Duration::from_millis(2)),
            }
            continue;
        }
        let at = random.usize(..known.len());
        let (code, answers) = &mut known[at];
        let (method, outcome) =
            if random.bool() { ("PATCH", live) } else { ("DELETE", "410".into()) };
        match api.try_send(&format!("{method} links/{code}"), &body).map(|answer| answer.status) {
            Ok(200 | 204) => *answers = vec![outcome],
            Ok(status) => assert!(
                status == 404 && answers.contains(&"410".into()),
                "{code} is lost: {status}"
            ),
            Err(_) => answers.push(outcome),
        }
    }
    known
}

#[test]
fn nothing_acknowledged_is_lost_and_engines_converge() {
    let kills = std::env::var("CAROM_TEST_KILLS").map_or(30, |count| count.parse().unwrap());
    let (site, second) = (Site::new(), Site::new());
    let mut commands = [
        site.keyed("control"),
        site.follower_command(""),
        site.follower_command("--data second --io epoll"),
    ];
    commands[2]
        .env("CAROM_LISTEN", second.address(VISITORS).to_string())
        .env("CAROM_ADMIN", second.address(ADMIN).to_string());
    let mut servers = commands.each_mut().map(|command| Some(site.spawn(command)));
    let done = AtomicBool::new(false);
    let mut random = fastrand::Rng::with_seed(9);
    let known: Known = std::thread::scope(|scope| {
        let ending = Done(&done);
        let writers = [1, 2, 3].map(|seed| {
            let done = &done;
            let api = site.api();
            scope.spawn(move || write_until(done, &api, seed))
        });
        for _ in 0..kills {
            std::thread::sleep(Duration::from_millis(random.u64(..200)));
            let victim = random.usize(..3);
            servers[victim] = None;
            servers[victim] = Some(site.spawn(&mut commands[victim]));
        }
        drop(ending);
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    assert_eq!(
        known.iter().map(|(code, _)| code).collect::<HashSet<_>>().len(),
        known.len(),
        "a code was issued twice"
    );
    eventually("readiness", || {
        site.is_ready(API) && site.is_ready(ADMIN) && second.is_ready(ADMIN)
    });
    site.api().alias(201, "last");
    eventually("the last change", || {
        [&site, &second].iter().all(|engine| engine.visit("/last").starts_with("302"))
    });
    let mut visitors = [site.visitor(), second.visitor()];
    for (code, allowed) in &known {
        let [one, other] =
            visitors.each_mut().map(|visitor| visitor.get(&format!("/{code}")).brief());
        assert!(one == other && allowed.contains(&one), "{code} answers {one:.50} and {other:.50}");
    }
}
