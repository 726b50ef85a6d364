//! `carom doctor`

use super::{columns, print};
use anyhow::Result;
use rustix::process::{Resource, getrlimit};
use serde_json::{Value, json};
use url::Url;

fn read(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_default().trim().to_owned()
}

/// With `advice` if it is not `fine`.
fn finding(check: &str, found: impl ToString, fine: bool, advice: &str) -> Value {
    json!({"check": check, "verdict": if fine { "ok" } else { "warning" }, "found": found.to_string(), "advice": (!fine).then_some(advice)})
}

/// With it, a browser's first visit uses HTTP/3 too (RFC 9460, section 9).
fn https_record(origin: &Url) -> String {
    let domain = origin.domain().unwrap_or_default().trim_end_matches('.');
    match origin.port() {
        None => format!(r#"{domain}. 3600 IN HTTPS 1 . alpn="h3,h2""#),
        Some(port) => format!(r#"_{port}._https.{domain}. 3600 IN HTTPS 1 {domain}. alpn="h3,h2""#),
    }
}

pub fn run(domains: &[Url], json: bool) -> Result<()> {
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
            files >= 65_536,
            "each connection takes one; raise the hard limit (ulimit -Hn, LimitNOFILE)",
        ),
        finding(
            "locked memory",
            if locked == u64::MAX { "no limit".into() } else { format!("{} KiB", locked >> 10) },
            locked >= cores * (256 << 10),
            "each core's ring counts against it; raise it (ulimit -l, LimitMEMLOCK)",
        ),
        finding(
            "accept queue",
            backlog,
            backlog >= 4096,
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
    if !domains.is_empty() {
        let udp_buffer: u32 = read("/proc/sys/net/core/rmem_max").parse().unwrap_or(0);
        findings.push(finding(
            "UDP buffer",
            format!("{} KiB", udp_buffer >> 10),
            udp_buffer >= 1 << 20,
            "with --http3, bursts of visits will be dropped; raise net.core.rmem_max to 4194304",
        ));
    }
    let findings = Value::from(findings);
    let example = [Url::parse("https://go.example.org")?];
    let (origins, hint) = match domains {
        [] => (&example[..], " (`carom doctor DOMAIN` fills in yours)"),
        domains => (domains, ""),
    };
    let mut records: Vec<_> = origins.iter().map(https_record).collect();
    records.sort();
    records.dedup();
    let text = format!(
        "{}\n\nWith --http3, publish this in DNS, so that first visits use it too{hint}:\n  {}\n\
         Wait until HTTPS works, since browsers that see the record also turn http:// into https://.",
        columns(&findings, &["check", "verdict", "found", "advice"]).trim_end(),
        records.join("\n  ")
    );
    print(json, &json!({"findings": findings, "https_records": records}), text)
}
