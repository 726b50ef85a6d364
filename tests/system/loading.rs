//! Swapping an engine's table, and what it serves after a restart.

use crate::harness::{ADMIN, DRIVERS, Ran, Site, VISITORS, Visitor};
use carom_load::{Generator, Mode, Plan, Report, Synthetic};
use std::{fs, sync::Arc, time::Duration};

#[test]
fn twenty_swaps_under_load_fail_no_request() {
    for io in DRIVERS {
        let site = Site::new();
        let links = Synthetic::new(["https://example.org/".to_owned()].into(), 2000);
        let mut rows = Vec::new();
        links.write_all(&mut rows, ["", "\t", "\n"]).unwrap();
        for name in ["0", "1"] {
            site.snapshot(name, &format!("{}which\t/{name}\n", String::from_utf8_lossy(&rows)));
        }
        let _engine = site.engine(&format!("--snapshot 0 --io {io}"));
        let mut generators = [Mode::KeepAlive, Mode::Pipelined(16), Mode::ConnectionPerRequest]
            .map(|mode| {
                let plan = Plan { mode, connections: 8, miss_share: 0.1, ..Plan::default() };
                Generator::new(site.address(VISITORS), "x", Arc::new(links.clone()), plan).unwrap()
            });
        let mut total = Report::default();
        std::thread::scope(|scope| {
            let swaps = scope.spawn(|| {
                for name in (1..=20).map(|swap| swap % 2) {
                    site.run(&format!("snapshot load {name}")).ok();
                    for _ in 0..8 {
                        assert_eq!(site.visit("/which"), format!("302 /{name}"));
                    }
                }
            });
            while !swaps.is_finished() {
                for generator in &mut generators {
                    total.add(&generator.run(Duration::from_millis(20)).unwrap());
                }
            }
        });
        assert_eq!((total.faults(), total.right > 0), (None, true));
    }
}

#[test]
fn a_bad_snapshot_is_refused_and_the_old_one_serves() {
    let site = Site::new();
    site.snapshot("old", "a\t/old\n");
    site.snapshot("new", "a\t/new\n");
    let _engine = site.engine("--snapshot old");
    let sound = fs::read(site.path("new")).unwrap();
    let changed = |at: usize| [&sound[..at], &[sound[at] + 2], &sound[at + 1..]].concat();
    for (bytes, cause) in
        [(sound[..300].to_vec(), "truncated"), (changed(195), "damaged"), (changed(8), "version 3")]
    {
        site.write("bad", &bytes);
        site.run("snapshot load bad").fails(1, cause);
        site.run("engine --snapshot bad --data other --admin 127.0.0.1:0").fails(1, cause);
        assert_eq!(site.visit("/a"), "302 /old");
    }
}

#[test]
fn a_restart_serves_the_last_load_unless_the_file_has_changed() {
    let site = Site::new();
    site.snapshot("first", "a\t/first\n");
    site.snapshot("second", "a\t/second\n");
    let engine = site.engine("--snapshot first");
    site.run("snapshot load second").ok();
    site.write("second", "");
    assert_eq!(site.visit("/a"), "302 /second");
    drop(engine);
    let after_restart = || {
        let _engine = site.engine("--snapshot first");
        site.visit("/a")
    };
    assert_eq!(after_restart(), "302 /second");
    site.snapshot("first", "a\t/third\n");
    assert_eq!(after_restart(), "302 /third");
    fs::remove_file(site.path("first")).unwrap();
    assert_eq!(after_restart(), "302 /third");
}

#[test]
fn loading_needs_the_key_or_the_token() {
    let site = Site::new();
    site.snapshot("s", "a\t/a\n");
    let _engine =
        site.start(site.command("engine --snapshot s").env("CAROM_API_KEY", "secret"), ADMIN);
    let stranger = |key| {
        Ran::of(
            site.command("snapshot load s")
                .env("HOME", site.path("elsewhere"))
                .env("CAROM_API_KEY", key),
        )
    };
    stranger("").fails(1, "CAROM_API_KEY");
    stranger("wrong").fails(1, "CAROM_API_KEY");
    stranger("secret").ok();
    let mut admin = Visitor::try_new(site.address(ADMIN)).unwrap();
    admin.send("PUT /snapshot HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer \r\n\r\n").unwrap();
    assert_eq!(admin.answer().unwrap().status, 401);
}

#[test]
fn an_engine_is_ready_only_once_a_cold_table_is_in_memory() {
    let site = Site::new();
    let rows: String = (0..10_000).map(|at| format!("c{at}\t/{}\n", "x".repeat(8000))).collect();
    site.snapshot("s", &rows);
    site.engine("--snapshot s").stop();
    let saved = fs::read_dir(site.path("carom-data/engine")).unwrap().map(|entry| entry.unwrap());
    let saved =
        saved.map(|entry| entry.path()).find(|path| path.extension() == Some("snapshot".as_ref()));
    let saved = saved.unwrap();
    let file = fs::File::open(&saved).unwrap();
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();

    let engine = site.engine("--snapshot s");
    let maps = fs::read_to_string(format!("/proc/{}/smaps", engine.child.id())).unwrap();
    let (_, of_table) = maps.split_once(saved.file_name().unwrap().to_str().unwrap()).unwrap();
    let kib = |name| of_table.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
    assert_eq!(kib("Rss:"), kib("Size:"));
}
