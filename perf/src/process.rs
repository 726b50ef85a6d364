//! A server under test: starting it, reading what it has used, and ending it.

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use std::{
    fs,
    net::{SocketAddr, TcpListener, TcpStream},
    ops::Range,
    path::Path,
    process::{Child, Command, Stdio},
    sync::Mutex,
    time::{Duration, Instant},
};

pub struct Process {
    child: Child,
    pub address: SocketAddr,
}

/// Never the same one twice, and below the ports that the kernel hands out by itself, so that nothing
/// takes it before its server starts.
pub fn free_address() -> Result<SocketAddr> {
    static UNUSED_PORTS: Mutex<Range<u16>> = Mutex::new(20_000..32_768);
    let mut ports = UNUSED_PORTS.lock().expect("no holder panics");
    let listener = ports.find_map(|port| TcpListener::bind(("127.0.0.1", port)).ok());
    Ok(listener.context("no port from 20000 to 32767 is free")?.local_addr()?)
}

impl Process {
    /// Returns once `address` takes connections.
    pub fn start(command: &mut Command, address: SocketAddr, log: &Path) -> Result<Self> {
        let child = command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(fs::File::create(log)?)
            .spawn();
        let mut process =
            Self { child: child.with_context(|| format!("cannot start {command:?}"))?, address };
        let deadline = Instant::now() + Duration::from_secs(600);
        while TcpStream::connect(address).is_err() {
            if process.child.try_wait()?.is_some() || Instant::now() > deadline {
                bail!("{command:?} did not start:\n{}", fs::read_to_string(log)?);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(process)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) -> Result<()> {
        self.child.kill()?;
        Ok(self.child.wait().map(drop)?)
    }

    /// Stops the process until the guard is dropped.
    pub fn pause(&self) -> Result<Paused<'_>> {
        kill_process(Pid::from_child(&self.child), Signal::STOP)?;
        Ok(Paused(self))
    }

    pub fn descriptors(&self) -> Result<usize> {
        Ok(fs::read_dir(format!("/proc/{}/fd", self.id()))?.count())
    }

    /// Resident, and not counting mapped files.
    pub fn own_memory_bytes(&self) -> Result<u64> {
        self.status_bytes("RssAnon:")
    }

    /// The most that was resident since the last reset, mapped files included.
    pub fn peak_memory_bytes(&self) -> Result<u64> {
        self.status_bytes("VmHWM:")
    }

    pub fn reset_peak_memory(&self) -> Result<()> {
        Ok(fs::write(format!("/proc/{}/clear_refs", self.id()), "5")?)
    }

    fn status_bytes(&self, name: &str) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let kib = status.lines().find_map(|line| line.strip_prefix(name)?.strip_suffix("kB"));
        Ok(kib.context(name.to_owned())?.trim().parse::<u64>()? << 10)
    }

    /// The CPU time, in the kernel and out of it, of the threads whose names start like this.
    pub fn cpu(&self, threads: &str) -> Result<Duration> {
        let mut total_ns = 0;
        for thread in fs::read_dir(format!("/proc/{}/task", self.child.id()))?.flatten() {
            let read = |file| fs::read_to_string(thread.path().join(file)).ok();
            if read("comm").is_some_and(|name| name.starts_with(threads))
                && let Some(counts) = read("schedstat")
            {
                total_ns += counts.split(' ').next().unwrap_or_default().parse::<u64>()?;
            }
        }
        Ok(Duration::from_nanos(total_ns))
    }
}

pub struct Paused<'a>(&'a Process);

impl Drop for Paused<'_> {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.0.child), Signal::CONT);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
            let _ = self.child.wait();
        }
    }
}
