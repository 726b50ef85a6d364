//! Whether this machine suits an engine.

use super::finding;
use anyhow::Result;
use rustix::process::{Resource, getrlimit};
use serde_json::Value;

const OPEN_FILES_MIN: u64 = 65_536;
const LOCKED_BYTES_PER_CORE: u64 = 256 << 10;
const ACCEPT_QUEUE_MIN: u32 = 4096;
const UDP_BUFFER_BYTES_MIN: u32 = 1 << 20;

fn read(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_default().trim().to_owned()
}

pub fn findings(for_http3: bool) -> Result<Vec<Value>> {
    let release = read("/proc/sys/kernel/osrelease");
    let version: Vec<u32> = release.split(['.', '-']).take(2).flat_map(str::parse).collect();
    let uring = carom_engine::Io::Uring.probe();
    let cores = std::thread::available_parallelism()?.get() as u64;
    // The hard limits, to which an engine raises its own.
    let [files, locked] = [Resource::Nofile, Resource::Memlock]
        .map(|resource| getrlimit(resource).maximum.unwrap_or(u64::MAX));
    let backlog: u32 = read("/proc/sys/net/core/somaxconn").parse().unwrap_or(0);
    let huge = read("/sys/kernel/mm/transparent_hugepage/enabled");
    let huge = huge.split(['[', ']']).nth(1).unwrap_or("absent");
    let clock = read("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    let mut findings = vec![
        finding(
            "kernel",
            &release,
            version[..] >= [6, 1][..],
            "io_uring needs Linux 6.1; carom will use epoll",
        ),
        finding(
            "io_uring",
            if uring.is_ok() { "works" } else { "refused" },
            uring.is_ok(),
            &uring.as_ref().err().map(ToString::to_string).unwrap_or_default(),
        ),
        finding(
            "open files",
            files,
            files >= OPEN_FILES_MIN,
            "each connection takes one; raise the hard limit (ulimit -Hn, LimitNOFILE)",
        ),
        finding(
            "locked memory",
            if locked == u64::MAX { "no limit".into() } else { format!("{} KiB", locked >> 10) },
            locked >= cores * LOCKED_BYTES_PER_CORE,
            "each core's ring counts against it; raise it (ulimit -l, LimitMEMLOCK)",
        ),
        finding(
            "accept queue",
            backlog,
            backlog >= ACCEPT_QUEUE_MIN,
            "bursts of connections will be dropped; raise net.core.somaxconn",
        ),
        finding(
            "huge pages",
            huge,
            matches!(huge, "always" | "madvise"),
            "large tables will be slower; write madvise to /sys/kernel/mm/transparent_hugepage/enabled",
        ),
        finding(
            "clock source",
            &clock,
            !matches!(&*clock, "hpet" | "acpi_pm" | "jiffies"),
            "reading the time takes a system call; prefer tsc",
        ),
    ];
    // Most kernels would draw this warning, which means nothing without HTTP/3.
    if for_http3 {
        let udp_buffer: u32 = read("/proc/sys/net/core/rmem_max").parse().unwrap_or(0);
        findings.push(finding(
            "UDP buffer",
            format!("{} KiB", udp_buffer >> 10),
            udp_buffer >= UDP_BUFFER_BYTES_MIN,
            "with --http3, bursts of visits will be dropped; raise net.core.rmem_max to 4194304",
        ));
    }
    Ok(findings)
}
