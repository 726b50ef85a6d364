//! A server under test: starting it, reading what it has used, and ending it.

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use std::{
    fs,
    net::{SocketAddr, TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

pub struct Process {
    child: Child,
    pub address: SocketAddr,
}

pub fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?)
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

    /// The CPU time of all its threads, in the kernel and out of it, by the scheduler's own count.
    pub fn cpu(&self) -> Result<Duration> {
        let mut total_ns = 0;
        for thread in fs::read_dir(format!("/proc/{}/task", self.child.id()))? {
            let Ok(counts) = fs::read_to_string(thread?.path().join("schedstat")) else { continue };
            total_ns += counts.split(' ').next().unwrap_or_default().parse::<u64>()?;
        }
        Ok(Duration::from_nanos(total_ns))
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
