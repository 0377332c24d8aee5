//! The live line on standard error. It is drawn only on a terminal.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use biprime::Progress;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use crate::console::{printable, warn};

pub struct Status {
    bar: ProgressBar,
    warned_of: Mutex<HashSet<String>>,
}

impl Status {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new_spinner().with_style(style);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { bar, warned_of: Mutex::default() }
    }

    pub fn say(&self, text: &str) {
        self.bar.set_message(printable(text));
    }

    pub fn show(&self, progress: Progress) {
        match progress {
            Progress::Waiting { missing, differences } => {
                let lines: Vec<String> = missing.iter().map(|party| printable(party)).collect();
                self.bar.set_message(format!("waiting for {}", lines.join("\n       and for ")));
                // If all are about to come, the error will say it.
                if self.bar.elapsed() > Duration::from_secs(2) {
                    differences.into_iter().for_each(|difference| self.warn_once(difference));
                }
            }
            Progress::Searching { candidates, expected } => self.say(&format!(
                "searching: {} candidates tried, about {} expected",
                HumanCount(candidates),
                HumanCount((expected + 50) / 100 * 100),
            )),
            Progress::Testing => self.say("testing a likely modulus"),
            Progress::Sharing => self.say("sharing the private exponent"),
            Progress::Computing => self.say("computing"),
            Progress::Saving => self.say("saving"),
            Progress::Confirming => self.say("waiting for every party to have saved its share"),
            _ => {}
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
