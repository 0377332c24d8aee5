/// A way to stop a run from another thread, as on Ctrl-C. Clones share one request.
#[derive(Clone, Default, Debug)]
pub struct Interrupt(pub(crate) biprime_session::Interrupt);

impl Interrupt {
    /// Asks every run that was given this to stop. It ends with an error, and leaves no partial file.
    pub fn raise(&self) {
        self.0.raise();
    }

    /// Whether that has been asked.
    pub fn is_raised(&self) -> bool {
        self.0.check().is_err()
    }
}
