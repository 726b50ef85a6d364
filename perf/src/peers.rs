//! Each server under test, configured to do the same work on one CPU: no log, no limit on the
//! requests of a connection, the same headers and no body.

use crate::{
    chain::Chain,
    following::Following,
    lab::{HOST, Lab},
    process::{Process, free_address},
};
use anyhow::{Context, Result, bail};
use carom_load::{Generator, Keys, Links, Mode, Plan, Synthetic, TlsClient, VisitPlan, Visits};
use std::{
    fs, net::SocketAddr, os::unix::fs::PermissionsExt, path::Path, process::Command, sync::Arc,
    time::Duration,
};

pub struct Server {
    pub name: String,
    pub process: Process,
    pub links: Synthetic,
    /// For an engine that sends its clicks to a control.
    pub following: Option<Following>,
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
        Ok(Self { name: name.into(), process, links, following: None })
    }

    pub fn generator(&self, plan: Plan) -> Result<Generator> {
        Ok(Generator::new(self.process.address, HOST, Arc::new(self.links.clone()), plan)?)
    }

    pub fn visits(&self, client: TlsClient, plan: VisitPlan) -> Result<Visits> {
        Ok(Visits::new(self.process.address, HOST, Arc::new(self.links.clone()), client, plan)?)
    }

    pub fn visits_over_quic(&self, client: TlsClient, plan: VisitPlan) -> Result<Visits> {
        Ok(Visits::over_quic(
            self.process.address,
            HOST,
            Arc::new(self.links.clone()),
            client,
            plan,
        )?)
    }

    /// Runs `load`, and gives the CPU time that it cost the threads whose names start like this.
    pub fn charged<T>(
        &self,
        threads: &str,
        load: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Duration)> {
        let before = self.process.cpu(threads)?;
        let result = match &self.following {
            Some(following) => following.with_clicks_shipped(load)??,
            None => load()?,
        };
        // The scheduler's count is up to date only once the server has gone to sleep.
        std::thread::sleep(Duration::from_millis(2));
        Ok((result, self.process.cpu(threads)?.saturating_sub(before)))
    }

    /// Fails if no click reached control.
    pub fn clicks_dropped(&self) -> Result<f64> {
        let following = self.following.as_ref().context("it follows no control")?;
        following.await_a_click()?;
        following.clicks_dropped()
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

/// An engine alone with a snapshot, which records no clicks.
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
    let mut command = engine(lab, binary, address, flags);
    command.args(["--admin", "127.0.0.1:0", "--snapshot"]).arg(snapshot);
    command.arg("--data").arg(lab.path(&format!("{name}-{links}")));
    Server::start(lab, name, &mut command, address, lab.links(links))
}

/// An engine as it is deployed: it follows a control of its own, and sends it every click.
pub fn carom_following(
    lab: &Lab,
    name: &str,
    binary: &Path,
    links: u64,
    flags: &[&str],
) -> Result<Server> {
    carom_behind(lab, name, binary, Following::start(lab, binary, name, links)?, links, flags)
}

pub fn carom_behind(
    lab: &Lab,
    name: &str,
    binary: &Path,
    following: Following,
    links: u64,
    flags: &[&str],
) -> Result<Server> {
    let address = free_address()?;
    let mut command = engine(lab, binary, address, flags);
    following.configure(&mut command);
    command.arg("--data").arg(lab.path(&format!("engine-{}", address.port())));
    let server = Server::start(lab, name, &mut command, address, lab.links(links))?;
    following.await_engine()?;
    Ok(Server { following: Some(following), ..server })
}

/// It listens with TLS if the flags give it a certificate.
fn engine(lab: &Lab, binary: &Path, address: SocketAddr, flags: &[&str]) -> Command {
    let mut command = lab.on(&[lab.server_cpu], binary);
    command.arg("engine").args(flags);
    if flags.contains(&"--tls-cert") {
        // A flag of the caller's wins over the variable.
        command.env("CAROM_LISTEN", "127.0.0.1:0").arg("--tls-listen");
    } else {
        command.arg("--listen");
    }
    command.arg(address.to_string());
    command
}

/// With TLS and HTTP/2 if it is given a chain. Like carom, it then gives out one ticket and keeps
/// no sessions.
pub fn nginx(lab: &Lab, chain: Option<&Chain>) -> Result<Server> {
    let links = lab.links(lab.common_links());
    links.write_all(fs::File::create(lab.path("nginx.map"))?, ["/", " \"", "\";\n"])?;
    nginx_with_map(lab, chain, links)
}

/// Serves the entries that the scratch file `nginx.map` has.
pub fn nginx_with_map(lab: &Lab, chain: Option<&Chain>, links: Synthetic) -> Result<Server> {
    let tls = chain.map_or(String::new(), |Chain { certificates, key }| {
        format!(
            "ssl; http2 on; ssl_certificate {certificates:?}; ssl_certificate_key {key:?};
            ssl_protocols TLSv1.2 TLSv1.3; ssl_session_tickets on; ssl_conf_command NumTickets 1"
        )
    });
    let address = free_address()?;
    // With no master it never changes user, but it looks up the default group, which Debian lacks.
    let config = format!(
        "daemon off; master_process off; user nobody root; pid nginx.pid; error_log stderr; pcre_jit on;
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
    let mut command = lab.on(&[lab.server_cpu], lab.peer("nginx")?);
    command.args(["-e", "stderr", "-p"]).arg(lab.path("")).arg("-c").arg(lab.path("nginx.conf"));
    Server::start(lab, "nginx", &mut command, address, links)
}

/// Serves a tree of `.htaccess` files, in one process with a thread for each connection.
pub fn apache(lab: &Lab, root: &Path) -> Result<Server> {
    let address = free_address()?;
    let modules = ["mpm_event", "authz_core", "dir", "rewrite"]
        .map(|name| format!("LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"));
    // Started as root, it serves as a user who may not be able to enter the scratch folder.
    fs::set_permissions(lab.path(""), fs::Permissions::from_mode(0o755))?;
    let config = format!(
        "{}ServerRoot {:?}\nServerName {HOST}\nPidFile apache.pid\nErrorLog /dev/stderr\nListen {address}\n\
         User nobody\nGroup nogroup\nServerTokens Prod\nMaxKeepAliveRequests 0\nKeepAliveTimeout 600\n\
         ServerLimit 1\nThreadLimit 128\nThreadsPerChild 128\nMaxRequestWorkers 128\n\
         DocumentRoot {root:?}\n<Directory {root:?}>\nAllowOverride All\n</Directory>\n",
        modules.concat(),
        lab.path("")
    );
    fs::write(lab.path("apache.conf"), config)?;
    let mut command = lab.on(&[lab.server_cpu], "apache2");
    command.args(["-X", "-f"]).arg(lab.path("apache.conf"));
    Server::start(lab, "Apache", &mut command, address, lab.links(0))
}

/// With TLS and HTTP/2 if it is given a chain.
pub fn haproxy(lab: &Lab, chain: Option<&Chain>) -> Result<Server> {
    // It finds the key by adding `.key` to the name.
    let tls = chain
        .map_or(String::new(), |chain| format!("ssl crt {} alpn h2,http/1.1", chain.certificates));
    let address = free_address()?;
    let links = lab.links(lab.common_links());
    let map = lab.path("haproxy.map");
    links.write_all(fs::File::create(&map)?, ["/", " ", "\n"])?;
    let config = format!(
        "global\n nbthread 1\n maxconn 4096\n ssl-default-bind-options prefer-client-ciphers\n\
         defaults\n mode http\n timeout client 600s\n timeout connect 1s\n timeout server 1s\n\
         frontend links\n bind {address} {tls}\n http-request set-var(txn.to) path,map_str({})\n\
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

/// Its `map` is searched from top to bottom, so it gives one fixed redirect.
pub fn caddy(lab: &Lab, Chain { certificates, key }: &Chain, protocols: &str) -> Result<Server> {
    let address = free_address()?;
    let location = lab.mean_location();
    let config = format!(
        "{{
            admin off
            auto_https off
            ocsp_stapling off
            persist_config off
            servers {{
                protocols {protocols}
            }}
        }}
        https://{HOST}:{port} {{
            bind {ip}
            tls {certificates} {key}
            header Cache-Control \"private, no-store\"
            redir {location} 302
        }}",
        ip = address.ip(),
        port = address.port(),
    );
    fs::write(lab.path("Caddyfile"), config)?;
    let mut command = lab.on(&[lab.server_cpu], lab.peer("caddy")?);
    command.env("XDG_DATA_HOME", lab.path("caddy")).env("XDG_CONFIG_HOME", lab.path("caddy"));
    command.args(["run", "--config"]).arg(lab.path("Caddyfile"));
    let links = lab.links(lab.common_links()).answered_with(&location);
    Server::start(lab, "Caddy, no table", &mut command, address, links)
}

/// It has no map, so it gives one fixed redirect.
pub fn h2o(lab: &Lab) -> Result<Server> {
    let address = free_address()?;
    let location = lab.mean_location();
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
