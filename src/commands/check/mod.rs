//! `carom check`

mod flatten;
mod replay;

use crate::{
    args::files::Check,
    output::print,
    progress::{self, counted},
    terminal,
};
use anyhow::{Context, Result, ensure};
use carom_engine::Now;
use carom_link::Refusal;
use carom_loader::{Checker, Client, Input, Observer, Probe, Problem};
use replay::{Server, USUAL_HEADERS};
use serde_json::{Value, json};
use std::{
    collections::HashSet,
    io::{BufRead, BufReader, Read},
    path::Path,
    sync::Mutex,
};

/// The most different URLs in one log or sitemap.
const URLS_MAX: usize = 1_000_000;
/// A whole sitemap may be one line.
const LINE_BYTES_MAX: u64 = 64 << 20;

/// How the rows fared with a running server.
#[derive(Clone, Copy, Default)]
struct ReplayCounts {
    differences: usize,
    not_asked: usize,
}

#[derive(Default)]
struct Findings(Mutex<Vec<Problem>>);

impl Observer for Findings {
    fn problem(&self, problem: Problem) {
        self.0.lock().expect("no holder panics").push(problem);
    }

    fn repeated(&self, warning: Problem) {
        self.problem(warning);
    }
}

pub fn run(args: &Check, json: bool) -> Result<()> {
    let inputs = args.files.inputs();
    let findings = Findings::default();
    let mut staged = carom_loader::stage(
        &inputs,
        &std::env::temp_dir(),
        &args.files.options(),
        true,
        &findings,
    )?;
    progress::describe(&staged.built.inputs);
    let mut checker = Checker::new(&staged, Now::read().unix_ms);
    if args.flatten {
        let problems = findings.0.into_inner().expect("no holder panics");
        return flatten::run(&mut checker, &mut staged, &problems, args.output.as_deref(), json);
    }
    let servers = args.against.iter().map(|url| Server::new(url)).collect::<Result<Vec<_>>>()?;
    let mut counts = ReplayCounts::default();
    while let Some(probes) = checker.next_probes(&mut staged)? {
        for probe in &probes {
            if let Some(finding) = checker.examine(probe) {
                findings.problem(probe.origin.problem(&inputs, finding));
            }
        }
        for server in &servers {
            let questions: Vec<_> =
                probes.iter().map(|probe| checker.questions(probe, &client(server))).collect();
            counts.not_asked += questions.iter().filter(|asked| asked.is_empty()).count();
            let mut questions = questions.concat();
            let mut asked = HashSet::new();
            questions.retain(|it| {
                it.headers.is_empty()
                    || asked.insert((it.host.clone(), it.target.clone(), it.headers.clone()))
            });
            for (probe, difference) in differences(server, &questions, &mut counts)? {
                findings.problem(probe.origin.problem(&inputs, difference));
            }
        }
    }
    for path in &args.urls {
        for server in &servers {
            replay_file(path, server, &mut checker, &mut counts, &findings)?;
        }
    }
    let findings = findings.0.into_inner().expect("no holder panics");
    report(findings, staged.built.links, (!servers.is_empty()).then_some(counts), json)
}

fn client(server: &Server) -> Client<'_> {
    Client { host: server.host(), is_https: server.is_https(), headers: &USUAL_HEADERS }
}

fn differences<'a>(
    server: &Server,
    probes: &'a [Probe],
    counts: &mut ReplayCounts,
) -> Result<Vec<(&'a Probe, Refusal)>> {
    let outcomes = probes.iter().zip(server.replay_all(probes)?);
    let found: Vec<_> =
        outcomes.filter_map(|(probe, difference)| Some((probe, difference?))).collect();
    counts.differences += found.len();
    Ok(found)
}

/// Asks once for each URL of an access log, a sitemap or a list.
fn replay_file(
    path: &Path,
    server: &Server,
    checker: &mut Checker,
    counts: &mut ReplayCounts,
    findings: &Findings,
) -> Result<()> {
    let input = Input::new(path);
    let unreadable = || format!("cannot read {}", input.name);
    let mut reader = BufReader::new(input.open().with_context(unreadable)?);
    let mut seen = HashSet::new();
    let mut probes = Vec::new();
    let mut lines = Vec::new();
    for number in 1.. {
        let mut line = Vec::new();
        let read = reader.by_ref().take(LINE_BYTES_MAX).read_until(b'\n', &mut line);
        if read.with_context(unreadable)? == 0 {
            break;
        }
        let line = String::from_utf8_lossy(&line);
        ensure!(!line.contains("<sitemapindex"), "{} lists other sitemaps; name those", input.name);
        for probe in checker.questions_in_line(line.trim_start_matches('\u{feff}'), &client(server))
        {
            if seen.insert((probe.host.clone(), probe.target.clone())) {
                probes.push(probe);
                lines.push(number);
            }
        }
        ensure!(probes.len() <= URLS_MAX, "{} has over {URLS_MAX} different URLs", input.name);
    }
    ensure!(
        !probes.is_empty(),
        "{} names no URL; --urls takes an access log, a sitemap, or one URL a line",
        input.name
    );
    say!("{}: {}", input.name, counted(probes.len() as u64, "different URL"));
    for (line, refusal) in lines.into_iter().zip(server.replay_all(&probes)?) {
        if let Some(refusal) = refusal {
            counts.differences += 1;
            findings.problem(Problem { file: input.name.clone(), line, refusal });
        }
    }
    Ok(())
}

fn report(
    mut findings: Vec<Problem>,
    links: u64,
    replay_counts: Option<ReplayCounts>,
    json: bool,
) -> Result<()> {
    findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    let errors = findings.iter().filter(|finding| !finding.refusal.is_warning).count() as u64;
    let mut summary = format!(
        "{}: {}, {}",
        counted(links, "link"),
        counted(errors, "error"),
        counted(findings.len() as u64 - errors, "warning")
    );
    let differences = replay_counts.map(|counts| counts.differences);
    let not_asked = replay_counts.map(|counts| counts.not_asked);
    if let Some(count) = differences {
        summary += &format!("; the server differs on {count}");
    }
    if let Some(count @ 1..) = not_asked {
        summary += &format!(", and was not asked for {count} whose answer is guarded or can vary");
    }
    let document = json!({
        "links": links,
        "errors": errors,
        "differences": differences,
        "not_asked": not_asked,
        "findings": findings.iter().map(as_json).collect::<Vec<_>>(),
    });
    let lines: String = findings.iter().map(as_text).collect();
    print(json, &document, lines + &summary)?;
    ensure!(errors == 0, "the check found {}", counted(errors, "error"));
    Ok(())
}

fn severity(finding: &Problem) -> &'static str {
    if finding.refusal.is_warning { "warning" } else { "error" }
}

fn as_text(finding: &Problem) -> String {
    let mut text = format!(
        "{}: {}, line {}: {}\n",
        severity(finding),
        terminal::value(&finding.file),
        finding.line,
        terminal::value(&finding.refusal.cause)
    );
    if let Some(help) = &finding.refusal.help {
        text += &format!("  help: {}\n", terminal::value(help));
    }
    text
}

fn as_json(finding: &Problem) -> Value {
    json!({
        "severity": severity(finding),
        "file": finding.file,
        "line": finding.line,
        "message": finding.refusal.cause,
        "help": finding.refusal.help,
    })
}
