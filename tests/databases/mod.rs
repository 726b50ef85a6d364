//! The tests that run again on each database server, with leases in three members of etcd.
//! `CAROM_TEST_DATABASE=127.0.0.1:3306` names a server to use instead, whose root has no password.

#[path = "../system/abuse.rs"]
mod abuse;
#[path = "../system/access.rs"]
mod access;
#[path = "../system/api.rs"]
mod api;
#[path = "../system/choosing_api/mod.rs"]
mod choosing_api;
#[path = "../system/commands.rs"]
mod commands;
#[path = "../system/events.rs"]
mod events;
#[path = "../system/isolation/mod.rs"]
mod isolation;
#[path = "../system/long_work.rs"]
mod long_work;
#[path = "../system/managing.rs"]
mod managing;
#[path = "../system/moving.rs"]
mod moving;
#[path = "../system/owners.rs"]
mod owners;
#[path = "../system/reporting.rs"]
mod reporting;
#[path = "../system/searching.rs"]
mod searching;
#[path = "../system/sessions.rs"]
mod sessions;
#[path = "../../control/tests/store/suite.rs"]
mod suite;
#[path = "../system/ways_in.rs"]
mod ways_in;
#[path = "../system/webhooks.rs"]
mod webhooks;

use crate::{
    KIND,
    harness::{Database, Site, etcd_url, eventually},
};
use carom_control::{
    mint::etcd::Etcd,
    store::{Location, Store},
};
use std::{
    process::{ChildStdin, Command, Stdio},
    sync::{Arc, LazyLock},
};

/// They last as long as the thread that starts them, and so as long as this program.
static SERVERS: LazyLock<(Database, String)> = LazyLock::new(|| {
    let (ready, started) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let site = Site::bare();
        let _pipe = remove_at_exit(&site);
        let (database, _server) = match std::env::var("CAROM_TEST_DATABASE") {
            Ok(address) => (Database { kind: KIND, address: address.parse().unwrap() }, None),
            Err(_) => {
                let (database, server) = site.database(KIND, "database", "");
                (database, Some(server))
            }
        };
        let _members = [0, 1, 2].map(|number| site.etcd(number, 3));
        eventually("etcd", || site.etcd_is_healthy(0));
        ready
            .send((database, etcd_url([0, 1, 2].map(|number| site.etcd_address(number)))))
            .unwrap();
        loop {
            std::thread::park();
        }
    });
    started.recv().unwrap()
});

/// A static is never dropped, so a shell removes the site's files when this pipe to it closes.
fn remove_at_exit(site: &Site) -> ChildStdin {
    let mut shell = Command::new("sh");
    // The pause lets the servers die first.
    shell.args(["-c", r#"read -r _; sleep 1; rm -rf "$0""#]).arg(site.path(""));
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.spawn().unwrap().stdin.unwrap()
}

struct Place {
    store: String,
    leases: String,
}

impl Place {
    const IS_SHARED: bool = true;

    fn new() -> Self {
        let (database, etcd) = &*SERVERS;
        let name = database.create();
        Self { store: database.url(&name), leases: format!("{etcd}/{name}") }
    }

    fn open(&self) -> Arc<Store> {
        Arc::new(Store::open(Location::parse(&self.store).unwrap()).unwrap())
    }

    fn etcd(&self) -> Option<Arc<Etcd>> {
        Some(
            Etcd::new(&self.leases, ureq::Agent::config_builder().proxy(None).build().new_agent())
                .unwrap(),
        )
    }
}

pub fn variables() -> Vec<(&'static str, String)> {
    let Place { store, leases } = Place::new();
    vec![("CAROM_STORE", store), ("CAROM_LEASES", leases)]
}
