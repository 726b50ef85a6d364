//! Flags, variables, the TOML file, and starting where something is in the way.

use crate::{
    confine,
    harness::{ADMIN, Ran, Site},
};

#[test]
fn flags_beat_variables_and_variables_beat_the_file() {
    let site = Site::new();
    for name in ["file", "variable", "flag"] {
        site.snapshot(name, &format!("a\t/{name}\n"));
    }
    site.write("carom.toml", "snapshot = \"file\"\nlog_format = \"json\"\ncores = 1\n");
    let engine = site.engine("--config carom.toml");
    assert_eq!(site.visit("/a"), "302 /file");
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(engine.log().lines().last().unwrap()).unwrap()["cores"],
        1
    );
    drop(engine);
    for (flags, winner) in [("", "302 /variable"), ("--snapshot flag", "302 /flag")] {
        let _engine = site.start(
            site.command(&format!("engine --config carom.toml {flags}"))
                .env("CAROM_SNAPSHOT", "variable"),
            ADMIN,
        );
        assert_eq!(site.visit("/a"), winner);
    }
    site.write("carom.toml", "lisen = \":80\"\n");
    site.run("engine --config carom.toml").fails(2, "no setting `lisen`");
    site.run("engine").fails(2, "--snapshot");
}

#[test]
fn falls_back_to_epoll_where_io_uring_is_refused() {
    let site = Site::new();
    site.snapshot("s", "a\t/a\n");
    let confined = |arguments| {
        let mut command = site.command(arguments);
        confine::without_io_uring(&mut command);
        command
    };
    Ran::of(&mut confined("engine --snapshot s --io uring")).fails(1, "--io epoll");
    let engine = site.start(&mut confined("engine --snapshot s"), ADMIN);
    assert_eq!(site.visit("/a"), "302 /a");
    assert!(engine.log().contains("seccomp") && engine.log().contains("io=epoll"));
}

#[test]
fn a_second_engine_cannot_share_a_port_or_a_directory() {
    let site = Site::new();
    site.snapshot("s", "a\t/a\n");
    let _engine = site.engine("--snapshot s");
    site.run("engine --snapshot s").fails(1, "another engine is using");
    site.run(&format!("engine --snapshot s --data other --admin {}", site.address(0)))
        .fails(1, "Address already in use");
    site.run(&format!("engine --snapshot s --data other --admin {} --cores 5000", site.address(0)))
        .fails(1, "--cores is 5000");
}
