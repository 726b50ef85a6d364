//! Flags, variables, the TOML file, and starting where something is in the way.

use crate::{
    confine,
    harness::{ADMIN, API, Ran, Site, eventually},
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

#[test]
fn a_check_of_the_file_names_it_and_the_key_and_starts_nothing() {
    let site = Site::new();
    site.write("not.pem", "nothing");
    for (text, message) in [
        ("cores = 0", "`cores`: \"0\" is not valid: 0 is not in"),
        (
            "listen = [\":80\", \"nowhere\"]",
            "`listen`: \":80,nowhere\" is not valid: expected an address",
        ),
        ("io = \"iocp\"", "`io`: \"iocp\" is not valid: expected one of uring, epoll"),
        ("no_clicks = \"perhaps\"", "`no_clicks`: \"perhaps\" is not valid"),
        ("data = [\"a\", \"b\"]", "`data` takes one value"),
        ("purge_webhook = \"hush\"", "`purge_webhook`: it is not valid"),
        ("lisen = \":80\"", "there is no setting `lisen`"),
        ("[engine]\ncores = 1", "`engine`"),
        ("api_key = 7", "`api_key` takes a text"),
        ("cores =", "line 1"),
        ("cores = 1\napi_key = hush", "line 2"),
        ("edge = \"cloudflare://hush@a/b", "line 1"),
        ("data = \"not.pem\"", "`data`: not.pem is no folder"),
        ("access_log = \"absent/a.log\"", "`access_log`: there is no folder absent"),
        ("snapshot = \"absent.snap\"", "`snapshot`: cannot read absent.snap"),
        ("http3 = true", "`http3` needs `tls_listen`"),
        (
            "tls_listen = \":443\"\ntls_cert = \"not.pem\"\ntls_key = \"not.pem\"",
            "`tls_cert`: cannot use",
        ),
        ("geoip = \"absent.mmdb\"", "absent.mmdb"),
        ("blocklist = \"absent.txt\"", "absent.txt"),
        ("store = \"oracle://u:hush@db\"", "`store`: it is no URL"),
        ("kafka = \"kafka://a:1\"", "`kafka` needs `clickhouse`"),
        ("edge = \"cloudflare://hush@a/b\"", "`edge` needs `public_url`"),
        ("edge = \"cloudflare://hush\"\npublic_url = \"https://go.example\"", "`edge`: expected"),
        ("region = \"eu\"\nregions = \"us=https://us.example\"", "`regions` does not list eu"),
    ] {
        site.write("carom.toml", text);
        let ran = site.run("check-config carom.toml");
        assert!(ran.stderr.starts_with("error: carom.toml: "), "{text}: {}", ran.stderr);
        assert!(!ran.stderr.contains("hush"), "{}", ran.stderr);
        ran.fails(1, message);
    }
    site.write("carom.toml", "cores = 0");
    site.run("engine --config carom.toml").fails(2, "carom.toml: `cores`");

    for text in [
        include_str!("../../deploy/carom.toml"),
        "no_clicks = true\nsteer = false\nhttps_only = true\nlisten = []\nstore = \"postgres://db.invalid/carom\"",
        "region = \"eu\"\ncontrol = \"https://control.example\"",
        "snapshot = \"s3://bucket/links.snap\"",
    ] {
        site.write("carom.toml", text);
        assert_eq!(site.run("check-config carom.toml --json").json()["valid"], true, "{text}");
    }
    assert!(!site.path("carom-data").exists());
}

#[test]
fn a_check_finds_controls_address_among_those_that_the_file_gives_the_engine() {
    let site = Site::new();
    let check = |text: &str| {
        site.write("carom.toml", text);
        let mut command = site.command("check-config carom.toml");
        Ran::of(command.env_remove("CAROM_LISTEN").env_remove("CAROM_API_LISTEN"))
    };
    check("listen = ':80'\napi = ':80'").fails(1, "is in `listen`, and so cannot be `api`");
    check("tls-listen = ':443'\napi = ':443'").fails(1, "is in `tls_listen`");
    // An engine's default, in a file that is only control's.
    check("api = '127.0.0.1:8080'").ok();
}

#[test]
fn the_file_can_hold_the_api_key() {
    let site = Site::new();
    site.write("carom.toml", "api_key = \"from-the-file\"\n");
    let control = site.start(&mut site.command("control --config carom.toml"), API);
    assert!(!control.log().contains("short enough to be guessed"));
    let _engine = site.engine(&format!("--config carom.toml --control {}", site.address(API)));
    site.bearing("from-the-file").alias(201, "a");
    assert_eq!(site.visit("/a"), "302 https://example.org/a");
    let list = || {
        let mut command = site.command("links list");
        command.env("CAROM_CONFIG", "carom.toml");
        command
    };
    Ran::of(&mut list()).ok();
    Ran::of(list().env("CAROM_API_KEY", "mistyped")).fails(1, "does not accept the key");
}

#[test]
fn a_short_api_key_is_warned_of() {
    let site = Site::new();
    site.write("carom.toml", "api_key = \"abc\"\n");
    let control = site.start(&mut site.command("control --config carom.toml"), API);
    eventually("the warning", || control.log().contains("short enough to be guessed"));
}
