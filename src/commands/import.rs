//! `carom import`

use super::changes;
use crate::{
    args::api::Import,
    client::Client,
    output::print,
    progress::{self, Progress, counted},
};
use anyhow::{Context, Result, ensure};
use carom_link::Refusal;
use carom_loader::{Batch, Input, Options, Origin, Sorter, Staged};
use serde_json::{Value, json};
use std::sync::Mutex;

/// Control takes a batch of this many as one chunk.
const BATCH_LINKS_MAX: usize = 50_000;
const BATCH_BYTES_MAX: usize = 16 << 20;
/// Control reads one batch while it stores another.
const BATCHES_IN_FLIGHT: usize = 2;
const CHANGES_LISTED_MAX: usize = 10_000;
/// Refusals are held back to be reported in the order of the files, but no more than these.
const REFUSALS_HELD_ENOUGH: usize = 100_000;

#[derive(Default)]
struct Totals {
    added: u64,
    changed: u64,
    unchanged: u64,
    refused: u64,
    changes: Vec<(Option<Origin>, Value)>,
    unreported: Vec<(Origin, Refusal)>,
}

struct Batches {
    staged: Staged,
    /// A dry run stores nothing, and lists its links in the files' order.
    sorter: Option<Sorter>,
}

impl Batches {
    fn next(&mut self) -> std::io::Result<Option<Batch>> {
        match &mut self.sorter {
            Some(sorter) => sorter.next_batch(&mut self.staged, BATCH_LINKS_MAX, BATCH_BYTES_MAX),
            None => self.staged.next_batch(BATCH_LINKS_MAX, BATCH_BYTES_MAX),
        }
    }
}

pub fn run(client: &Client, args: &Import, json: bool) -> Result<()> {
    // If control is away or refuses the key, say so before the files are read, which can take long.
    client.patiently("GET", "domains", b"")?;
    let inputs = args.files.inputs();
    let lenient = args.skip_bad || args.dry_run;
    let (built, mut totals) = Progress::during(&inputs, args.skip_bad, |progress| {
        let options = Options { invent_codes: true, ..args.files.options() };
        let staged =
            carom_loader::stage(&inputs, &std::env::temp_dir(), &options, lenient, progress)?;
        let batches = Mutex::new(Batches { staged, sorter: (!args.dry_run).then(Sorter::default) });
        let totals = Mutex::<Totals>::default();
        let sent = std::thread::scope(|scope| {
            let senders = [(); BATCHES_IN_FLIGHT]
                .map(|()| scope.spawn(|| send(client, args, &inputs, &batches, &totals, progress)));
            senders.into_iter().try_for_each(|sender| sender.join().expect("no sender panics"))
        });
        let mut totals = totals.into_inner().expect("no holder panics");
        changes::report(std::mem::take(&mut totals.unreported), &inputs, progress);
        sent.context("the import broke off, and can be run again")?;
        anyhow::Ok((batches.into_inner().expect("no holder panics").staged.built, totals))
    })?;
    progress::describe(&built.inputs);
    let Totals { added, changed, unchanged, .. } = totals;
    let refused = totals.refused + built.skipped;
    let verdict = match (args.dry_run, added + changed) {
        (true, _) => "dry run, nothing was changed: ",
        (false, 0) => "nothing changed: ",
        _ => "",
    };
    if built.inputs.iter().any(|input| input.has_ruleset)
        && unchanged + changed > 0
        && added + changed + refused > 0
    {
        say!(
            "note: an import removes no rule that its file has lost, and such a rule still runs; `carom sync` does"
        );
    }
    totals.changes.sort_by_key(|(origin, _)| *origin);
    let listed = Value::from_iter(totals.changes.into_iter().map(|(_, change)| change));
    let lines = if args.dry_run { changes::lines(&listed, changed + added) } else { String::new() };
    let document = json!({
        "changes": listed,
        "added": added,
        "changed": changed,
        "unchanged": unchanged,
        "refused": refused,
        "repeated": built.repeated,
        "dry_run": args.dry_run,
    });
    print(
        json,
        &document,
        format!(
            "{lines}{verdict}{added} added, {changed} changed, {unchanged} unchanged, {refused} refused"
        ),
    )?;
    ensure!(
        refused == 0 || args.skip_bad,
        "{} refused\n  help: mend them, or pass --skip-bad to accept that",
        counted(refused, "row")
    );
    Ok(())
}

fn send(
    client: &Client,
    args: &Import,
    inputs: &[Input],
    batches: &Mutex<Batches>,
    totals: &Mutex<Totals>,
    progress: &Progress,
) -> Result<()> {
    let path = format!("import?dry_run={}&on_conflict={}", args.dry_run, args.on_conflict);
    loop {
        let (batch, links) = {
            let mut batches = batches.lock().expect("no holder panics");
            (batches.next()?, batches.staged.built.links)
        };
        let Some(batch) = batch else { return Ok(()) };
        let done = client.patiently("POST", &path, &batch.lines)?;
        let mut totals = totals.lock().expect("no holder panics");
        let count = |name: &str| done[name].as_u64().unwrap_or(0);
        totals.added += count("added");
        totals.changed += count("changed");
        totals.unchanged += count("unchanged");
        let place = |line: &Value| Some(changes::origin(&batch.origins, line)?.place(inputs));
        let mut listed = changes::placed(json!({"changes": done["changes"]}), place);
        if let Some(rows) = listed["changes"].as_array_mut() {
            let room = CHANGES_LISTED_MAX - totals.changes.len();
            let sent = done["changes"].as_array().into_iter().flatten();
            let origins = sent.map(|row| changes::origin(&batch.origins, &row["line"]));
            totals.changes.extend(origins.zip(rows.drain(..)).take(room));
        }
        let refusals = changes::refusals(&done, &batch.origins)?;
        totals.refused += refusals.len() as u64;
        totals.unreported.extend(refusals);
        if totals.unreported.len() >= REFUSALS_HELD_ENOUGH {
            changes::report(std::mem::take(&mut totals.unreported), inputs, progress);
        }
        let rows = totals.added + totals.changed + totals.unchanged + totals.refused;
        progress.stage("importing", rows as f64 / links as f64);
    }
}
