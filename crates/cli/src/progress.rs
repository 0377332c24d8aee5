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
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {prefix}{msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new_spinner().with_style(style);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { bar, warned_of: Mutex::default() }
    }

    pub fn say(&self, text: &str) {
        self.bar.set_prefix("");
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
            Progress::Searching { candidates, expected } => {
                self.bar.set_prefix(format!(
                    "searching: {} candidates tried, about {} expected",
                    HumanCount(candidates),
                    HumanCount((expected + 50) / 100 * 100),
                ));
                self.bar.set_message("");
            }
            Progress::Registering { joined, left } => {
                self.say(&format!("{} s left to join; joined: {}", left.as_secs(), few(&joined)));
            }
            Progress::Step { step, awaited } => {
                self.bar.set_message(printable(&format!(" [{step}] awaited: {}", few(&awaited))));
            }
            Progress::Relaying { connected } => {
                self.say(&format!("relaying for {}", few(&connected)))
            }
            Progress::Refused { name, cause } => {
                self.bar.suspend(|| warn(format!("{name} has not joined: {cause}")));
            }
            Progress::Dropped(one) => {
                self.bar.suspend(|| warn(format!("{} is dropped: {}", one.name, one.cause)));
            }
            Progress::Testing => self.say("testing a likely modulus"),
            Progress::Proving => self.say("proving that the messages were honest"),
            Progress::Checking { done, total } => {
                self.bar.set_message(format!(" [checked {done} of {total} parties]"));
            }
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

/// As many `names` as fit a line.
fn few(names: &[String]) -> String {
    match names {
        [] => "nobody".to_owned(),
        [first, second, _, _, ..] => format!("{first}, {second} and {} more", names.len() - 2),
        _ => names.join(", "),
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
