//! What every scenario shares: the CPUs, the URLs, a scratch directory and the sizes.

use anyhow::{Context, Result, ensure};
use carom_load::Synthetic;
use rustix::thread::{CpuSet, sched_setaffinity};
use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
    time::Duration,
};

pub const HOST: &str = "go.example";
/// More than this takes nginx and HAProxy minutes to load.
const MAP_LINKS_MAX: u64 = 1_000_000;

pub struct Lab {
    pub carom: PathBuf,
    pub server_cpu: usize,
    pub client_cpu: usize,
    pub links: u64,
    pub rounds: usize,
    pub round: Duration,
    pub quick: bool,
    pub urls: Arc<[String]>,
    /// The names of the clients that visit. Empty means all.
    pub clients: Vec<String>,
    pub visit_rate: Option<u32>,
    /// The names of the cases of `fairness`. Empty means all.
    pub cases: Vec<String>,
    pub cap_memory: bool,
    /// How long a load on control lasts.
    pub stretch: Duration,
    pub store: Option<String>,
    pub others: u64,
    pub geoip: Option<String>,
    pub soak_rate: u32,
    pub soak_minutes: u32,
    pub peers: PathBuf,
    pub scratch: tempfile::TempDir,
}

impl Lab {
    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn links(&self, count: u64) -> Synthetic {
        Synthetic::new(self.urls.clone(), count)
    }

    /// For a server with no table: a `Location` as long as the others' are on average.
    pub fn mean_location(&self) -> String {
        let bytes = self.urls.iter().map(String::len).sum::<usize>() / self.urls.len()
            + Synthetic::code(0).len();
        format!("{:x<bytes$}", "https://example.org/")
    }

    /// Another of the benchmark's programs.
    pub fn beside_us(&self, name: &str) -> Result<PathBuf> {
        Ok(std::env::current_exe()?.with_file_name(name))
    }

    /// A program from conda-forge.
    pub fn peer(&self, name: &str) -> Result<PathBuf> {
        let path = self.peers.join("bin").join(name);
        ensure!(path.exists(), "{} is missing; perf/run installs it", path.display());
        Ok(path)
    }

    /// How many links a table has that every server with a table can hold.
    pub fn common_links(&self) -> u64 {
        self.links.min(MAP_LINKS_MAX)
    }

    /// `program`, confined to these CPUs.
    pub fn on(&self, cpus: &[usize], program: impl AsRef<Path>) -> Command {
        let mut command = Command::new("taskset");
        command
            .args(["-c", &cpus.iter().map(usize::to_string).collect::<Vec<_>>().join(",")])
            .arg(program.as_ref());
        command.env("XDG_STATE_HOME", self.path("state"));
        command
    }

    pub fn on_both(&self, program: impl AsRef<Path>) -> Command {
        self.on(&[self.server_cpu, self.client_cpu], program)
    }

    /// A snapshot of these files.
    pub fn build(&self, name: &str, files: &[&Path]) -> Result<PathBuf> {
        self.build_with(&self.carom, name, files)
    }

    pub fn build_with(&self, binary: &Path, name: &str, files: &[&Path]) -> Result<PathBuf> {
        let path = self.path(&format!("{name}.snapshot"));
        let mut build = self.on_both(binary);
        let output = build.args(["snapshot", "build", "-o"]).arg(&path).args(files).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(path)
    }

    /// A snapshot of `count` links, built the first time that it is asked for.
    pub fn snapshot(&self, count: u64) -> Result<PathBuf> {
        let path = self.path(&format!("{count}.snapshot"));
        if !path.exists() {
            let mut build = self.on_both(&self.carom);
            let mut build = build
                .args(["snapshot", "build", "-", "-o"])
                .arg(&path)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .spawn()?;
            self.links(count).write_all(build.stdin.take().expect("piped"), ["", "\t", "\n"])?;
            ensure!(build.wait()?.success(), "the snapshot was not built");
        }
        Ok(path)
    }
}

pub fn pin(cpus: &[usize]) -> Result<()> {
    let mut set = CpuSet::new();
    for &cpu in cpus {
        set.set(cpu);
    }
    Ok(sched_setaffinity(None, &set)?)
}

/// Keeps the URLs that need no quoting in any peer's map, and that have a path to add a code to.
pub fn read_urls(files: &[PathBuf]) -> Result<Arc<[String]>> {
    if files.is_empty() {
        return Ok((0..50_000)
            .map(|at| format!("https://www.site{at}.example/{}", &"section/".repeat(6)[..at % 41]))
            .collect());
    }
    let fits = |url: &&str| {
        url.starts_with("http")
            && url.matches('/').count() > 2
            && url.bytes().all(|byte| byte.is_ascii_graphic() && !b"$\"\\".contains(&byte))
    };
    let mut urls = Vec::new();
    for file in files {
        let text = std::fs::read_to_string(file).with_context(|| file.display().to_string())?;
        urls.extend(text.lines().filter(fits).map(String::from));
    }
    ensure!(!urls.is_empty(), "--urls holds no usable URL");
    Ok(urls.into())
}
