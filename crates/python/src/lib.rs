//! `biprime._native`. `python/biprime/_native.pyi` gives its types, and `docs/python.md` its use.

mod audit;
mod ceremony;
mod compute;
mod inbox;
mod keys;
mod modulus;
mod options;
mod paillier;
mod prompts;
mod quorum;
mod relock;
mod request;
mod tables;
mod tally;
mod work;
mod workers;

use std::alloc::System;

use zeroizing_alloc::ZeroAlloc;

/// Our own types wipe their secrets. This also wipes the copies that libraries make.
#[global_allocator]
static ALLOCATOR: ZeroAlloc<System> = ZeroAlloc(System);

#[pyo3::pymodule(gil_used = false)]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        audit::Transcript,
        ceremony::{Member, generate_local, new_group, new_identity},
        compute::{Computation, Residues, Secrets},
        inbox::Inbox,
        keys::{KeyRecord, NewKey, Share},
        modulus::{Coordinator, NewModulus, modulus_local},
        paillier::{Ciphertext, PaillierKey},
        quorum::Quorum,
        relock::relock,
        request::{Partial, Request},
        tables::{Findings, Study, kmeans, statistics},
        tally::{Count, Entry, Tally, TallyResult},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<PyModule>) -> PyResult<()> {
        biprime::files::on_exposed_secret(|message| {
            Python::attach(|py| {
                // This is a worker's thread, so no caller is there to catch an exception.
                crate::work::warn(py, message)
                    .unwrap_or_else(|error| error.write_unraisable(py, None))
            })
        });
        Ok(())
    }

    /// Runs the `biprime` command, and returns its exit status.
    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>, program: PathBuf) -> u8 {
        py.detach(|| biprime_cli::main(arguments.into_iter(), program))
    }
}
