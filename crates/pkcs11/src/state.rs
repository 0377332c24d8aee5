//! The one piece of global state.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex};

use crate::module::Module;

/// This process's module, if it has called `C_Initialize`.
///
/// A forked child gets a new and empty one. It never touches its parent's, whose locks may be held
/// by threads that the child does not have.
pub fn state() -> &'static Mutex<Option<Arc<Module>>> {
    static CURRENT: AtomicPtr<(u32, Mutex<Option<Arc<Module>>>)> = AtomicPtr::new(null_mut());
    loop {
        let current = CURRENT.load(Ordering::Acquire);
        // SAFETY: every pointer that is stored here comes from a box that is never freed.
        match unsafe { current.as_ref() } {
            Some((process, state)) if *process == std::process::id() => return state,
            _ => {
                let fresh = Box::into_raw(Box::new((std::process::id(), Mutex::default())));
                _ = CURRENT.compare_exchange(current, fresh, Ordering::AcqRel, Ordering::Acquire);
            }
        }
    }
}
