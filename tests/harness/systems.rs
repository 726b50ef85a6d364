//! The real systems that control can be moved to, each in a site's directory and on its address.

use super::{Server, Site, Visitor, eventually};
use carom_control::store::Location;
use std::{net::SocketAddr, process::Command};

const ETCD_FIRST_CLIENT_PORT: u16 = 2379;
const ETCD_FIRST_PEER_PORT: u16 = 2390;

pub fn etcd_url(members: impl IntoIterator<Item = SocketAddr>) -> String {
    format!(
        "etcd://{}",
        members.into_iter().map(|member| member.to_string()).collect::<Vec<_>>().join(",")
    )
}

impl Site {
    /// Where its control keeps links.
    pub fn store(&self) -> Location {
        match self.variables.iter().find(|(name, _)| *name == "CAROM_STORE") {
            Some((_, url)) => Location::parse(url).unwrap(),
            None => Location::File(self.path("carom-data/control/links.sqlite")),
        }
    }

    /// A program in this directory that runs until the calling thread ends. The line may start with
    /// options for `setpriv`.
    pub fn until_thread_ends(&self, line: &str) -> Command {
        let mut command = Command::new("setpriv");
        command
            .args(["--pdeathsig", "KILL"])
            .args(line.split_whitespace())
            .current_dir(self.path(""));
        command
    }

    /// Runs such a program, and waits for its port.
    pub fn serve(&self, line: &str, port: u16) -> Server {
        let server = self.spawn(&mut self.until_thread_ends(line));
        eventually(line, || Visitor::try_new(self.address(port)).is_ok());
        server
    }

    /// Where the member of etcd with this number listens for clients.
    pub fn etcd_address(&self, number: u16) -> SocketAddr {
        self.address(ETCD_FIRST_CLIENT_PORT + number)
    }

    /// Starts one of an etcd cluster's `members`. They are numbered from 0.
    pub fn etcd(&self, number: u16, members: u16) -> Server {
        let peer = |number: u16| format!("http://{}", self.address(ETCD_FIRST_PEER_PORT + number));
        let cluster =
            (0..members).map(|at| format!("m{at}={}", peer(at))).collect::<Vec<_>>().join(",");
        let clients = self.etcd_address(number);
        let line = format!(
            "etcd --name m{number} --initial-cluster {cluster} --listen-peer-urls {0} --initial-advertise-peer-urls {0}
             --listen-client-urls http://{clients} --advertise-client-urls http://{clients}",
            peer(number)
        );
        self.serve(&line, clients.port())
    }

    pub fn etcd_is_healthy(&self, number: u16) -> bool {
        Visitor::try_new(self.etcd_address(number))
            .and_then(|mut visitor| visitor.try_get("/health"))
            .is_ok_and(|answer| answer.status == 200)
    }
}
