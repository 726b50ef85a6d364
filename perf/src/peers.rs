//! Each server under test, configured to do the same work on one CPU: no log, no limit on the
//! requests of a connection, the same headers and no body.

use crate::{
    lab::Lab,
    process::{Process, free_address},
};
use anyhow::{Result, bail};
use carom_load::{Generator, Keys, Links, Mode, Plan, Synthetic};
use std::{
    fs,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Duration,
};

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
    carom_on(lab, name, binary, &lab.snapshot(links)?, links, flags)
}

pub fn carom_on(
    lab: &Lab,
    name: &str,
    binary: &Path,
    snapshot: &Path,
    links: u64,
    flags: &[&str],
) -> Result<Server> {
    let address = free_address()?;
    let mut command = lab.on(&[lab.server_cpu], binary);
    command.args(["engine", "--admin", "127.0.0.1:0"]).args(flags);
    if flags.contains(&"--tls-cert") {
        command.args(["--listen", "127.0.0.1:0", "--tls-listen"])
    } else {
        command.arg("--listen")
    }
    .arg(address.to_string());
    command.arg("--snapshot").arg(snapshot).arg("--data").arg(lab.path(&format!("{name}-{links}")));
    Server::start(lab, name, &mut command, address, lab.links(links))
}

/// With TLS and HTTP/2 if it is given a chain and its key.
pub fn nginx(lab: &Lab, certificate: Option<&[PathBuf; 2]>) -> Result<Server> {
    let tls = certificate.map_or(String::new(), |[chain, key]| {
    format!("ssl http2; ssl_certificate {chain:?}; ssl_certificate_key {key:?}; ssl_protocols TLSv1.3")
});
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
                listen {address} backlog=4096 {tls};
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

pub fn haproxy(lab: &Lab) -> Result<Server> {
    let (address, links) = (free_address()?, lab.links(lab.links.min(MAP_LINKS_MAX)));
    let map = lab.path("haproxy.map");
    links.write_all(fs::File::create(&map)?, ["/", " ", "\n"])?;
    let config = format!(
        "global\n nbthread 1\n maxconn 4096\n\
         defaults\n mode http\n timeout client 600s\n timeout connect 1s\n timeout server 1s\n\
         frontend links\n bind {address}\n http-request set-var(txn.to) path,map_str({})\n\
         http-request return status 302 hdr Location %[var(txn.to)] hdr Cache-Control 'private, no-store' if {{ var(txn.to) -m found }}\n\
         http-request return status 404\n",
        map.display()
    );
    fs::write(lab.path("haproxy.conf"), config)?;
    Server::start(
        lab,
        "HAProxy",
        lab.on(&[lab.server_cpu], "haproxy").args(["-db", "-f"]).arg(lab.path("haproxy.conf")),
        address,
        links,
    )
}

/// It has no map, so it gives one fixed redirect.
pub fn h2o(lab: &Lab) -> Result<Server> {
    let (address, location) = (free_address()?, lab.mean_location());
    // h2o adds the request's path to its `url`, unless a header rule replaces the result.
    let config = format!(
        "num-threads: 1\nmax-connections: 4096\nhttp1-request-timeout: 600\nlisten: {{host: 127.0.0.1, port: {}}}\n\
         hosts: {{default: {{paths: {{/: {{redirect: {{status: 302, url: /}}, header.set: 'Location: {location}',\
         header.add: 'Cache-Control: private, no-store'}}}}}}}}\n",
        address.port()
    );
    fs::write(lab.path("h2o.conf"), config)?;
    let mut command = lab.on(&[lab.server_cpu], "h2o");
    Server::start(
        lab,
        "h2o, no table",
        command.arg("-c").arg(lab.path("h2o.conf")),
        address,
        lab.links(lab.links).answered_with(&location),
    )
}

/// It can answer only the requests of this plan.
pub fn floor(lab: &Lab, plan: Plan) -> Result<Server> {
    let (address, location, mut request) = (free_address()?, lab.mean_location(), Vec::new());
    let links = lab.links(lab.links).answered_with(&location);
    Generator::new(address, HOST, Arc::new(links.clone()), plan)?.next_request(&mut request);
    let ending = if plan.mode == Mode::ConnectionPerRequest { "close" } else { "keep" };
    let mut command = lab.on(&[lab.server_cpu], lab.beside_us("floor")?);
    Server::start(
        lab,
        "floor",
        command.args([&address.to_string(), &request.len().to_string(), &location, ending]),
        address,
        links,
    )
}

/// carom's HTTP core and table on `monoio` or `glommio`.
pub fn runtime(lab: &Lab, runtime: &str) -> Result<Server> {
    let address = free_address()?;
    let mut command =
        lab.on(&[lab.server_cpu], lab.beside_us("../runtimes/release/carom-runtimes")?);
    command.args([runtime, &address.to_string()]).arg(lab.snapshot(lab.links)?);
    Server::start(
        lab,
        &format!("carom's core on {runtime}"),
        &mut command,
        address,
        lab.links(lab.links),
    )
}
