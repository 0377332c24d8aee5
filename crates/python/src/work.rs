//! Work without the interpreter's lock, and the exceptions that it ends in.

use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use biprime::{Error, ErrorKind, Interrupt, Progress, Setting};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;

/// How often signals are looked for.
const TICK: Duration = Duration::from_millis(50);

/// How long interrupted work may take to tell the other parties, before it is left to itself.
const PARTING_TIME: Duration = Duration::from_secs(3);

/// Enough for a signature.
const FEW_THREADS: usize = 4;

/// Turns the library's errors into the package's exceptions.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for biprime::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| exception(&error))
    }
}

pub fn exception(error: &Error) -> PyErr {
    let class = match error.kind() {
        ErrorKind::Rejected => "Rejected",
        ErrorKind::Absent => "PartyAbsent",
        ErrorKind::Cheated => "PartyCheated",
        ErrorKind::Interrupted => return PyKeyboardInterrupt::new_err(()),
        _ => "InputError",
    };
    Python::attach(|py| {
        let class = py.import("biprime.errors").and_then(|errors| errors.getattr(class));
        let hint = error.hint().map(|hint| hint.worded(keyword));
        let fields = (error.explain(keyword), error.suspects(), error.reason().to_string(), hint);
        let raised = class.and_then(|class| class.call1(fields));
        raised.map_or_else(|failure| failure, PyErr::from_value)
    })
}

/// How Python sets what a hint advises, where it can.
pub fn keyword(Setting { name, value, .. }: Setting) -> Option<String> {
    match (name, value) {
        ("in" | "confirmed" | "replaced_by" | "relay" | "dir" | "form" | "reveal_factors", _) => {
            None
        }
        ("entries", _) => Some("`request.add_up`".into()),
        ("insecure_size" | "refuse_digests" | "no_totals", _) => Some(format!("{name}=True")),
        (_, Some(value)) => Some(format!("{name}=\"{value}\"")),
        (_, None) => Some(format!("the argument '{name}'")),
    }
}

pub fn refused(message: impl std::fmt::Display) -> PyErr {
    exception(&Error::new(ErrorKind::Input, message))
}

/// Issues a `UserWarning`. That is an exception if the caller's filters make it one.
pub fn warn(py: Python, message: &str) -> PyResult<()> {
    py.import("warnings")?.call_method1("warn", (message,)).map(drop)
}

/// One call's work. Ctrl-C raises its interrupt.
#[derive(Default)]
pub struct Work {
    pub interrupt: Interrupt,
    /// Is called with a line for each step.
    pub progress: Option<Py<PyAny>>,
    /// By default one for each core.
    pub threads: Option<usize>,
    /// Whether the work heeds its interrupt, and so is waited for.
    pub is_polite: bool,
}

enum Report<T> {
    Step(Progress),
    Done(biprime::Result<T>),
}

/// Work of some milliseconds, or that only waits.
pub fn briefly<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> biprime::Result<T> + Send + 'static,
) -> PyResult<T> {
    Work::brief().run(py, |_, _| work())
}

impl Work {
    pub fn new(progress: Option<Py<PyAny>>) -> Self {
        Self { progress, is_polite: true, ..Self::default() }
    }

    /// For work that needs few threads, and is not waited for after Ctrl-C.
    pub fn brief() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(FEW_THREADS);
        Self { threads: Some(threads), ..Self::default() }
    }

    /// Runs `work` on a pool of its own: the global one would be dead in a forked child, and parties
    /// in one process would wait for each other's threads.
    pub fn run<T: Send + 'static>(
        self,
        py: Python,
        work: impl FnOnce(&Interrupt, &(dyn Fn(Progress) + Sync)) -> biprime::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0));
        // Without a handler, a panic would end the interpreter.
        let pool = pool.panic_handler(drop).build();
        let pool = pool.map_err(|cause| refused(format!("cannot start threads: {cause}")))?;
        let (tell, mut reports) = channel();
        let interrupt = self.interrupt.clone();
        pool.spawn(move || {
            let result = work(&interrupt, &|step| drop(tell.send(Report::Step(step))));
            drop(tell.send(Report::Done(result)));
        });
        loop {
            let heard = match wait(py, &mut reports, TICK) {
                Ok(Report::Done(result)) => return result.or_raise(),
                Ok(Report::Step(step)) => self.tell(py, &step),
                Err(RecvTimeoutError::Timeout) => Ok(()),
                Err(_) => return Err(PyRuntimeError::new_err("biprime has met a bug of its own")),
            };
            if let Err(raised) = heard.and_then(|()| py.check_signals()) {
                self.interrupt.raise();
                while self.is_polite
                    && matches!(wait(py, &mut reports, PARTING_TIME), Ok(Report::Step(_)))
                {
                }
                return Err(raised);
            }
        }
    }

    fn tell(&self, py: Python, step: &Progress) -> PyResult<()> {
        self.progress.iter().try_for_each(|call| call.call1(py, (step.to_string(),)).map(drop))
    }
}

fn wait<T: Send>(
    py: Python,
    reports: &mut Receiver<T>,
    time: Duration,
) -> Result<T, RecvTimeoutError> {
    py.detach(move || reports.recv_timeout(time))
}
