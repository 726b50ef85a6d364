//! The progress bar and the warnings of a command that reads link files.

use carom_loader::{Input, Observer, Problem, Summary};
use indicatif::{ProgressBar, ProgressStyle};
use std::{
    sync::mpsc::{RecvTimeoutError, channel},
    time::Duration,
};

pub struct Progress {
    bar: ProgressBar,
    skips_bad_rows: bool,
}

impl Progress {
    /// Runs `work` while a bar follows the reading of `inputs`. It shows on a terminal only.
    pub fn during<T>(inputs: &[Input], skip_bad: bool, work: impl FnOnce(&Self) -> T) -> T {
        let (bar, template) = match inputs.iter().map(Input::bytes).sum() {
            Some(bytes) => {
                (ProgressBar::new(bytes), "{msg:24} {wide_bar} {bytes}/{total_bytes} {elapsed}")
            }
            None => (ProgressBar::no_length(), "{msg:24} {spinner} {bytes} {elapsed}"),
        };
        bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
        bar.set_message("reading");
        let progress = Self { bar: bar.clone(), skips_bad_rows: skip_bad };
        let (working, finished) = channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while finished.recv_timeout(Duration::from_millis(100))
                    == Err(RecvTimeoutError::Timeout)
                {
                    bar.set_position(inputs.iter().map(Input::read_bytes).sum());
                }
                bar.finish_and_clear();
            });
            // Dropping the sender ends the thread above, even if `work` panics.
            let _working = working;
            work(&progress)
        })
    }

    /// Shows how far a stage after the reading has come.
    pub fn stage(&self, name: &str, share: f64) {
        self.bar.set_message(format!("{name}, {:.0}%", share * 100.0));
    }
}

impl Observer for Progress {
    fn problem(&self, mut problem: Problem) {
        if self.skips_bad_rows {
            problem.refusal.help.take_if(|help| help.contains("--skip-bad"));
        }
        let severity = if problem.refusal.is_warning {
            "warning"
        } else if self.skips_bad_rows {
            "skipped"
        } else {
            "error"
        };
        self.bar.suspend(|| say!("{severity}: {problem}"));
    }

    fn written(&self, share: f64) {
        self.stage("sorting", share);
    }
}

/// Says how each file was read, so that a wrong guess shows.
pub fn describe(summaries: &[Summary]) {
    for summary in summaries {
        let defaults = summary
            .default_statuses
            .iter()
            .map(|(status, rows)| format!("; {rows} with no status got {status}"));
        let notes = summary.notes.iter().map(|note| format!("; {note}"));
        let remarks: String = defaults.chain(notes).collect();
        say!(
            "{}: {}, {}{remarks}",
            summary.file,
            summary.format.name(),
            counted(summary.links, "link")
        );
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
