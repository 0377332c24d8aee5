//! The live line on standard error. It is drawn only on a terminal.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use biprime::{Progress, printable};
use indicatif::{ProgressBar, ProgressStyle};

use crate::terminal::{tell, warn};

/// Shows what a long command is doing, until it is dropped.
pub struct Status {
    bar: ProgressBar,
    warned_of: Mutex<HashSet<String>>,
}

impl Status {
    /// Starts the spinner.
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {prefix}{msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new_spinner().with_style(style);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { bar, warned_of: Mutex::default() }
    }

    /// Shows a step of the command's own.
    pub fn say(&self, text: &str) {
        self.bar.set_prefix("");
        self.bar.set_message(printable(text));
    }

    /// Shows a step of the library's.
    pub fn show(&self, progress: Progress) {
        match progress {
            Progress::Waiting { missing, differences, .. } => {
                let lines: Vec<String> = missing.iter().map(|party| printable(party)).collect();
                self.bar.set_message(format!("waiting for {}", lines.join("\n       and for ")));
                // If all are about to come, the error will say it.
                if self.bar.elapsed() > Duration::from_secs(2) {
                    differences.into_iter().for_each(|difference| self.warn_once(difference));
                }
            }
            Progress::Searching { .. } => {
                self.bar.set_prefix(format!("{progress} "));
                self.bar.set_message("");
            }
            Progress::Step { .. } | Progress::Checking { .. } => {
                self.bar.set_message(printable(&progress.to_string()));
            }
            Progress::Refused { .. } | Progress::Dropped(_) => self.bar.suspend(|| warn(progress)),
            Progress::Forecast { .. } => self.bar.suspend(|| tell("note", progress)),
            _ => self.say(&progress.to_string()),
        }
    }

    fn warn_once(&self, difference: String) {
        if self.warned_of.lock().is_ok_and(|mut warned_of| warned_of.insert(difference.clone())) {
            self.bar.suspend(|| {
                warn(format!("{difference}; this run will be refused once all have come"))
            });
        }
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
