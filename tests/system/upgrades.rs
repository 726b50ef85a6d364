//! Replacing a running engine.

use crate::harness::{
    ADMIN, API, Authority, DRIVERS, Done, Ran, SECURE, Site, VISITORS, eventually,
};
use carom_load::{Generator, Mode, Plan, Synthetic};
use rustix::process::{Pid, Signal, kill_process};
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

#[test]
fn twenty_upgrades_and_reloads_under_load_lose_no_request_no_write_and_no_click() {
    let site = Site::new();
    let links = Arc::new(Synthetic::new(["https://example.org/".to_owned()].into(), 100));
    let authority = Authority::new(&site);
    authority.issue(&site, "one", "go.example");
    links.write_all(std::fs::File::create(site.path("rows")).unwrap(), ["", "\t", "\n"]).unwrap();
    let _control = site.patient_control("");
    site.cli("import rows").ok();
    let mut engine = site.follower(&site.tls_flags());
    let done = AtomicBool::new(false);
    let load = |port, mode| {
        let plan = Plan {
            mode,
            connections: 4,
            rate: Some(300.0),
            browser_headers: true,
            tls: port == SECURE,
            ..Plan::default()
        };
        let mut generator =
            Generator::new(site.address(port), "go.example", links.clone(), plan).unwrap();
        let mut answered = 0;
        generator.sleeps = true;
        while !done.load(Relaxed) {
            let report = generator.run(Duration::from_millis(50)).unwrap();
            assert_eq!(report.faults(), None);
            answered += report.right;
        }
        answered
    };
    let answered: u64 = std::thread::scope(|scope| {
        let ending = Done(&done);
        let loads = [VISITORS, SECURE].map(|port| {
            [Mode::KeepAlive, Mode::ConnectionPerRequest]
                .map(|mode| scope.spawn(move || load(port, mode)))
        });
        scope.spawn(|| {
            for at in (0..).take_while(|_| !done.load(Relaxed)) {
                site.api().alias(201, &format!("new{at}"));
                assert!(
                    site.visit(&format!("/new{at}")).starts_with("302") && site.is_ready(ADMIN)
                );
                std::thread::sleep(Duration::from_millis(10));
            }
        });
        for at in 0..20 {
            let renewed = authority.issue(&site, "one", "go.example");
            eventually("the new certificate", || {
                site.secure_visitor("go.example", "http/1.1").unwrap().certificate() == renewed
            });
            let flags = format!(
                "--take-over --io {} --cores {} {}",
                DRIVERS[at / 2 % 2],
                1 + at % 2,
                site.tls_flags()
            );
            let mut old =
                std::mem::replace(&mut engine, site.spawn(&mut site.follower_command(&flags)));
            assert!(old.child.wait().unwrap().success());
        }
        drop(ending);
        loads.into_iter().flatten().map(|load| load.join().unwrap()).sum()
    });
    let counted = || {
        site.api().get("analytics?limit=255")["links"]
            .as_array()
            .unwrap()
            .iter()
            .map(|top| top["clicks"].as_u64().unwrap())
            .sum::<u64>()
    };
    eventually("every click", || counted() == answered);
}

#[test]
fn a_successor_that_fails_leaves_the_engine_serving_and_saving() {
    let site = Site::new();
    let (api, [control, engine]) = site.both("");
    site.cli(&format!("engine --control http://{} --take-over --cores 5000", site.address(API)))
        .fails(1, "--cores is 5000");
    Ran::of(site.follower_command("--take-over").env("CAROM_API_KEY", "wrong"))
        .fails(1, "the running engine stays");
    api.alias(201, "after");
    eventually("the changes to be saved", || site.metric(ADMIN, "carom_compactions_total") > 0.0);
    site.run("engine --control 127.0.0.1:1").fails(1, "another engine is using");
    drop((control, engine));
    let _engine = site.follower("");
    assert!(site.visit("/after").starts_with("302"));
}

#[test]
fn sigusr2_starts_the_successor() {
    let site = Site::new();
    site.snapshot("s", "a\t/a\n");
    let notices = std::os::unix::net::UnixDatagram::bind(site.path("notify")).unwrap();
    let mut engine = site.start(
        site.command("engine --snapshot s").env("NOTIFY_SOCKET", site.path("notify")),
        ADMIN,
    );
    engine.signal(Signal::USR2);
    assert!(engine.child.wait().unwrap().success());
    let answer = site.visit("/a");
    let [_, successor] = [(); 2].map(|()| {
        let mut text = [0; 100];
        let bytes = notices.recv(&mut text).unwrap();
        str::from_utf8(&text[..bytes]).unwrap().trim().rsplit('=').next().unwrap().parse().unwrap()
    });
    kill_process(Pid::from_raw(successor).unwrap(), Signal::KILL).unwrap();
    assert_eq!(answer, "302 /a");
}

#[test]
fn up_upgrades_both_of_its_children() {
    let site = Site::new();
    let up = site.start(&mut site.keyed("up"), ADMIN);
    site.api().alias(201, "a");
    for round in 1..=2 {
        up.signal(Signal::USR2);
        eventually("the upgrade", || {
            assert!(site.visit("/a").starts_with("302"));
            up.log().matches("upgraded to").count() == round && site.is_ready(API)
        });
    }
    assert!(!up.log().contains("starting it again") && up.stop().success());
}
