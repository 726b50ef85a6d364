//! Runs the real binary, each test in a directory and on a loopback address of its own.
#![allow(dead_code, unused_imports, reason = "each test program uses a part of this")]

mod api;
mod databases;
mod fixtures;
mod proxy;
mod stand_in;
mod systems;
mod tls;
mod visitor;

pub use api::{Api, KEY};
pub use databases::{Database, Kind};
pub use fixtures::{has_an_owner_with_all_its_things, has_the_links_that_choose};
pub use proxy::Proxy;
pub use stand_in::{Asked, StandIn};
pub use systems::etcd_url;
pub use tls::{Authority, SECURE, Secure};
pub use visitor::{Answer, Visitor};

use rustix::process::{Pid, Signal, kill_process};
use std::{
    ffi::OsStr,
    fs,
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    process::{Child, Command, ExitStatus, Stdio},
    sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    time::{Duration, Instant, UNIX_EPOCH},
};

pub const DRIVERS: [&str; 2] = ["uring", "epoll"];
pub const FIREFOX: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:144.0) Gecko/20100101 Firefox/144.0";
/// The header line that names [`FIREFOX`].
pub const BROWSER: &str =
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:144.0) Gecko/20100101 Firefox/144.0\r\n";
pub const VISITORS: u16 = 8080;
pub const API: u16 = 8081;
pub const ADMIN: u16 = 8082;

/// `CAROM_TEST_BINARY` names another build to test, by its absolute path.
pub fn binary() -> String {
    std::env::var("CAROM_TEST_BINARY").unwrap_or_else(|_| env!("CARGO_BIN_EXE_carom").into())
}

pub fn now_ms() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

/// The environment that `command` has been given, for a wrapper that starts carom in its place.
pub fn environment_of(command: &Command) -> impl Iterator<Item = (&OsStr, &OsStr)> {
    command.get_envs().filter_map(|(name, value)| Some((name, value?)))
}

/// One installation of carom: a temporary directory and a loopback address.
pub struct Site {
    directory: tempfile::TempDir,
    ip: Ipv4Addr,
    /// The environment that each of its commands gets.
    pub variables: Vec<(&'static str, String)>,
}

/// A command that has ended, with its exit code and its output.
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout.trim_end().into()
    }

    #[track_caller]
    pub fn warns(self, message: &str) {
        assert!(self.code == Some(0) && self.stderr.contains(message), "{}", self.stderr);
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails(self, code: i32, message: &str) {
        assert!(
            self.code == Some(code) && self.stderr.contains(message),
            "{:?}: {}{}",
            self.code,
            self.stdout,
            self.stderr
        );
    }
}

impl Site {
    pub fn new() -> Self {
        Self { variables: crate::variables(), ..Self::bare() }
    }

    /// Without the variables that this test program gives every site.
    pub fn bare() -> Self {
        static SITES: AtomicU32 = AtomicU32::new(1);
        // No two sites share an address, so ports can be fixed, and a restarted server finds its
        // own still free. Below the leading 127, 14 bits tell the test programs apart and 10 bits
        // their sites. The first 64 numbers are left out, so that no site is in 127.0.0.0/16.
        let program = std::process::id() % 16_000 + 64;
        let site = SITES.fetch_add(1, Relaxed);
        Self {
            directory: tempfile::tempdir().unwrap(),
            ip: Ipv4Addr::from_bits(127 << 24 | program << 10 | site),
            variables: Vec::new(),
        }
    }

    pub fn address(&self, port: u16) -> SocketAddr {
        (self.ip, port).into()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// `carom` with these arguments, split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(binary());
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.directory)
            .stdin(Stdio::null());
        command.env_clear().env("HOME", self.directory.path()).envs(self.variables.clone());
        // No test may reach the real metadata service of the machine that it runs on.
        if !self.variables.iter().any(|(name, _)| *name == "AWS_EC2_METADATA_SERVICE_ENDPOINT") {
            command.env("AWS_EC2_METADATA_DISABLED", "true");
        }
        for (name, port) in
            [("CAROM_LISTEN", VISITORS), ("CAROM_API_LISTEN", API), ("CAROM_ADMIN", ADMIN)]
        {
            command.env(name, self.address(port).to_string());
        }
        command.env("CAROM_API", format!("http://{}", self.address(API)));
        // Tests visit a link as soon as it is written, and a busy machine can stall an engine for
        // longer than control waits by default.
        command.env("CAROM_ENGINE_WAIT_MS", "5000");
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn snapshot(&self, name: &str, rows: &str) {
        self.write("rows", rows);
        self.run(&format!("snapshot build rows -o {name}")).ok();
    }

    /// The same, from a list of links in JSON.
    #[track_caller]
    pub fn snapshot_of(&self, name: &str, links: serde_json::Value) {
        self.snapshot(name, &links.to_string());
    }

    pub fn spawn(&self, command: &mut Command) -> Server {
        let (log, path) = tempfile::NamedTempFile::new_in(&self.directory).unwrap().keep().unwrap();
        Server {
            child: command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap(),
            log: path,
        }
    }

    /// Returns once `/readyz` on `port` answers 200.
    #[track_caller]
    pub fn start(&self, command: &mut Command, port: u16) -> Server {
        let mut server = self.spawn(command);
        eventually("readiness", || {
            assert!(server.child.try_wait().unwrap().is_none(), "the server has ended");
            self.is_ready(port)
        });
        server
    }

    pub fn is_ready(&self, port: u16) -> bool {
        Visitor::try_new(self.address(port))
            .and_then(|mut visitor| visitor.try_get("/readyz"))
            .is_ok_and(|answer| answer.status == 200)
    }

    #[track_caller]
    pub fn engine(&self, arguments: &str) -> Server {
        self.start(&mut self.command(&format!("engine {arguments}")), ADMIN)
    }

    pub fn visitor(&self) -> Visitor {
        Visitor::try_new(self.address(VISITORS)).unwrap()
    }

    /// Sends a method and a target with more header lines, and waits for the answer.
    pub fn send(&self, request: &str, headers: &str) {
        let mut visitor = self.visitor();
        visitor.send(format!("{request} HTTP/1.0\r\nHost: x\r\n{headers}\r\n")).unwrap();
        assert!(visitor.rest().unwrap().starts_with("HTTP/1.1"));
    }

    /// Sends a method and a target with more header lines and a body, on a new connection.
    #[track_caller]
    pub fn ask(&self, request: &str, headers: &str, body: &str) -> Answer {
        let mut visitor = self.visitor();
        let length = body.len();
        let head =
            format!("{request} HTTP/1.1\r\nHost: go.example\r\n{headers}Content-Length: {length}");
        visitor.send(format!("{head}\r\n\r\n{body}")).unwrap();
        visitor.answer().unwrap()
    }

    /// A person's visit to a host and a path, with more header lines.
    #[track_caller]
    pub fn click(&self, target: &str, headers: &str) {
        let (host, path) = target.split_once('/').expect("a path");
        let mut visitor = self.visitor();
        visitor
            .send(format!("GET /{path} HTTP/1.1\r\nHost: {host}\r\n{BROWSER}{headers}\r\n"))
            .unwrap();
        assert_eq!(visitor.answer().unwrap().status / 100, 3, "{target}");
    }

    /// The status, and the `Location` if there is one.
    pub fn visit(&self, target: &str) -> String {
        self.visitor().get(target).brief()
    }

    /// The sum of the samples whose name and labels start like this.
    pub fn metric(&self, port: u16, start: &str) -> f64 {
        let text = Visitor::try_new(self.address(port)).unwrap().get("/metrics").body;
        let samples = text.lines().filter(|line| line.starts_with(start));
        samples
            .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .reduce(|a, b| a + b)
            .expect(start)
    }
}

pub struct Server {
    pub child: Child,
    log: PathBuf,
}

impl Server {
    /// One that keeps no log.
    pub fn of(child: Child) -> Self {
        Self { child, log: PathBuf::new() }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    pub fn stop(mut self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.child.wait().unwrap()
    }
}

/// Dropping a server is `kill -9`.
impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("--- server log\n{}", self.log());
        }
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Sets the flag even if the test fails, so that its threads end.
pub struct Done<'a>(pub &'a AtomicBool);

impl Drop for Done<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}
