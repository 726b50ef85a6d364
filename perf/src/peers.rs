//! Each server under test, configured to do the same work on one CPU: no log, no limit on the
//! requests of a connection, the same headers and no body.

use crate::{
    lab::Lab,
    process::{Process, free_address},
};
use anyhow::{Result, bail};
use carom_load::{Generator, Keys, Links, Mode, Plan, Synthetic};
use std::{fs, net::SocketAddr, path::Path, process::Command, sync::Arc, time::Duration};

pub const HOST: &str = "go.example";
/// More than this takes nginx and HAProxy minutes to load.
const MAP_LINKS_MAX: u64 = 1_000_000;

pub struct Server {
    pub name: String,
    pub process: Process,
    pub links: Synthetic,
}

impl Server {
    pub fn start(
        lab: &Lab,
        name: &str,
        command: &mut Command,
        address: SocketAddr,
        links: Synthetic,
    ) -> Result<Self> {
        let process =
            Process::start(command, address, &lab.path(&format!("{}.log", address.port())))?;
        Ok(Self { name: name.into(), process, links })
    }

    pub fn generator(&self, plan: Plan) -> Result<Generator> {
        Ok(Generator::new(self.process.address, HOST, Arc::new(self.links.clone()), plan)?)
    }

    /// Asks for every link once.
    pub fn check_every_link(&self) -> Result<()> {
        let plan = Plan { mode: Mode::Pipelined(16), keys: Keys::EachOnce, ..Plan::default() };
        let report = self.generator(plan)?.run(Duration::from_secs(600))?;
        if report.right != self.links.count() {
            bail!(
                "{} answered {} links of {}: {}",
                self.name,
                report.right,
                self.links.count(),
                report.faults().unwrap_or_default()
            );
        }
        eprintln!("{}: all {} links answer with the right Location", self.name, report.right);
        Ok(())
    }
}

pub fn carom(lab: &Lab, name: &str, binary: &Path, links: u64, flags: &[&str]) -> Result<Server> {
    let address = free_address()?;
    let mut command = lab.on(&[lab.server_cpu], binary);
    command
        .args(["engine", "--admin", "127.0.0.1:0", "--listen", &address.to_string()])
        .args(flags);
    command
        .arg("--snapshot")
        .arg(lab.snapshot(links)?)
        .arg("--data")
        .arg(lab.path(&format!("{name}-{links}")));
    Server::start(lab, name, &mut command, address, lab.links(links))
}

pub fn nginx(lab: &Lab) -> Result<Server> {
    let (address, links) = (free_address()?, lab.links(lab.links.min(MAP_LINKS_MAX)));
    links.write_all(fs::File::create(lab.path("nginx.map"))?, ["/", " \"", "\";\n"])?;
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; error_log stderr;
        events {{ worker_connections 4096; multi_accept on; }}
        http {{
            access_log off; server_tokens off; keepalive_requests 2000000000; keepalive_timeout 600s;
            client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
            map_hash_max_size 4194304; map_hash_bucket_size 256;
            map $uri $destination {{ include nginx.map; }}
            server {{
                listen {address} backlog=4096;
                add_header Cache-Control 'private, no-store';
                if ($destination) {{ return 302 $destination; }}
                return 404;
            }}
        }}"
    );
    fs::write(lab.path("nginx.conf"), config)?;
    let mut command = lab.on(&[lab.server_cpu], "nginx");
    command.args(["-e", "stderr", "-p"]).arg(lab.path("")).arg("-c").arg(lab.path("nginx.conf"));
    Server::start(lab, "nginx", &mut command, address, links)
}
