//! The live line on standard error. It is drawn only on a terminal.

use std::time::Duration;

use biprime::Progress;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use crate::console::printable;

pub struct Status(ProgressBar);

impl Status {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {wide_msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new_spinner().with_style(style);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    pub fn say(&self, text: &str) {
        self.0.set_message(printable(text));
    }

    pub fn show(&self, progress: Progress) {
        match progress {
            Progress::Searching { candidates, expected } => self.say(&format!(
                "searching: {} candidates tried, about {} expected",
                HumanCount(candidates),
                HumanCount((expected + 50) / 100 * 100),
            )),
            Progress::Testing => self.say("testing a likely modulus"),
            Progress::Sharing => self.say("sharing the private exponent"),
            _ => {}
        }
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
