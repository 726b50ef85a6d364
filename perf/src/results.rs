//! The figures of a run, as JSON and as tables.

use crate::{lab::Lab, plot::Plot, rounds::Series};
use anyhow::Result;
use serde::Serialize;
use std::{
    fmt,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

/// A median with its quartiles.
#[derive(Clone, Copy, Serialize)]
pub struct Spread {
    pub low: f64,
    pub median: f64,
    pub high: f64,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let quartile = |which: usize| values[((values.len() - 1) * which + 2) / 4];
        Self { low: quartile(1), median: quartile(2), high: quartile(3) }
    }

    /// Round by round, so that the machine's drift cancels.
    pub fn ratio(above: &[f64], below: &[f64]) -> Self {
        Self::of(above.iter().zip(below).map(|(above, below)| above / below))
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = if self.median < 100.0 { 2 } else { 0 };
        if self.low == self.high {
            return write!(f, "{:.digits$}", self.median);
        }
        write!(f, "{:.digits$} ({:.digits$}–{:.digits$})", self.median, self.low, self.high)
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Serialize)]
struct Outcome {
    name: String,
    value: f64,
    target: String,
    met: bool,
}

#[derive(Serialize)]
struct Table {
    title: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

#[derive(Serialize)]
pub struct Row {
    pub server: String,
    pub cpu_us: Spread,
    /// Against the table's first row.
    pub cpu_ratio: Spread,
    pub p99_us: Spread,
    pub p99_ratio: Spread,
    pub per_second: f64,
    pub generator_saturated: bool,
}

#[derive(Serialize)]
struct Comparison {
    title: String,
    rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct Results {
    machine: String,
    comparisons: Vec<Comparison>,
    figures: Vec<(String, String)>,
    tables: Vec<Table>,
    targets: Vec<Outcome>,
    plots: Vec<Plot>,
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    pub directory: PathBuf,
}

impl Results {
    pub fn new(lab: &Lab, directory: &Path) -> Result<Self> {
        fs::create_dir_all(directory)?;
        let read = |path| fs::read_to_string(path).unwrap_or_default();
        let cpus = read("/proc/cpuinfo");
        let model = cpus
            .lines()
            .find_map(|line| line.strip_prefix("model name")?.split(": ").nth(1))
            .unwrap_or("unknown CPU");
        let kernel = read("/proc/sys/kernel/osrelease");
        let machine = format!(
            "{model}, Linux {}; {} rounds of {:?}; {} URLs",
            kernel.trim(),
            lab.rounds,
            lab.round,
            lab.urls.len()
        );
        let mut results = Self {
            machine: machine.clone(),
            comparisons: Vec::new(),
            figures: Vec::new(),
            tables: Vec::new(),
            targets: Vec::new(),
            plots: Vec::new(),
            text: String::new(),
            directory: directory.into(),
        };
        results
            .say(&format!("{machine}. Medians, with quartiles. * marks a saturated generator.\n"));
        Ok(results)
    }

    fn say(&mut self, text: &str) {
        println!("{text}");
        self.text.extend([text, "\n"]);
    }

    /// Adds a table whose ratios are against the first series.
    pub fn compare(&mut self, title: &str, all: &[Series]) -> &[Row] {
        let row = |series: &Series| Row {
            server: series.name.clone(),
            cpu_us: Spread::of(series.cpu_us.iter().copied()),
            cpu_ratio: Spread::ratio(&series.cpu_us, &all[0].cpu_us),
            p99_us: Spread::of(series.p99_us.iter().copied()),
            p99_ratio: Spread::ratio(&series.p99_us, &all[0].p99_us),
            per_second: series.total.per_second(),
            generator_saturated: series.total.saturated(),
        };
        let rows: Vec<_> = all.iter().map(row).collect();
        let mut table = format!(
            "\n## {title}\n\n| {:24} | {:22} | {:22} | {:24} | requests/s |\n|---|---|---|---|---|\n",
            "server",
            "CPU µs a request",
            format!("against {}", all[0].name),
            "p99 µs"
        );
        for row in &rows {
            let [cpu, ratio, p99] =
                [row.cpu_us, row.cpu_ratio, row.p99_us].map(|spread| spread.to_string());
            let mark = if row.generator_saturated { "*" } else { " " };
            let _ = writeln!(
                table,
                "| {:24} | {cpu:22} | {ratio:22} | {p99:24} | {:9.0}{mark} |",
                row.server, row.per_second
            );
        }
        self.say(&table);
        &self.comparisons.push_mut(Comparison { title: title.into(), rows }).rows
    }

    pub fn figure(&mut self, name: &str, value: impl fmt::Display) {
        self.say(&format!("- {name}: {value}"));
        self.figures.push((name.into(), value.to_string()));
    }

    /// Says whether the median meets the target. A miss does not fail the run.
    pub fn target(&mut self, name: &str, value: Spread, target: Target) {
        let (met, target) = match target {
            Target::AtLeast(bound) => (value.median >= bound, format!("at least {bound}")),
            Target::AtMost(bound) => (value.median <= bound, format!("at most {bound}")),
        };
        let verdict = if met { "met" } else { "MISSED" };
        self.say(&format!("- {name}: {value}; target {target}: {verdict}"));
        self.targets.push(Outcome { name: name.into(), value: value.median, target, met });
    }

    pub fn heading(&mut self, title: &str) {
        self.say(&format!("\n## {title}\n"));
    }

    /// A table under the last heading. `title` names it in the JSON.
    pub fn table(&mut self, title: &str, header: &[&str], rows: Vec<Vec<String>>) {
        let header: Vec<_> = header.iter().map(|&name| name.to_owned()).collect();
        let width = |column: usize| {
            rows.iter().chain([&header]).map(|row| row[column].chars().count()).max().unwrap_or(0)
        };
        let line = |row: &Vec<String>| {
            let cells = row.iter().enumerate().map(|(at, cell)| format!("| {cell:0$} ", width(at)));
            cells.collect::<String>() + "|\n"
        };
        let body: String = rows.iter().map(line).collect();
        self.say(&format!("{}{}|\n{body}", line(&header), "|---".repeat(header.len())));
        self.tables.push(Table { title: title.into(), header, rows });
    }

    pub fn plot(&mut self, plot: Plot) {
        self.plots.push(plot);
    }

    pub fn save(&self) -> Result<()> {
        let directory = &self.directory;
        self.plots.iter().try_for_each(|plot| plot.draw(directory))?;
        fs::write(directory.join("results.json"), serde_json::to_string_pretty(self)?)?;
        Ok(fs::write(directory.join("results.md"), &self.text)?)
    }
}
