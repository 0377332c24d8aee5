//! The caller's memory, and the one piece of global state.
//!
//! Every `unsafe fn` here takes pointers that are null, or valid as the standard demands of them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex};

use cryptoki_sys::*;

use crate::Result;
use crate::mechanism::{Mechanism, Parameters, takes_pss_parameters};
use crate::module::Module;

/// Runs an entry point. No panic leaves it.
pub fn guard(work: impl FnOnce() -> Result<()>) -> CK_RV {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(CKR_GENERAL_ERROR)).err().unwrap_or(CKR_OK)
}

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

pub unsafe fn slice<'a, T>(start: *const T, count: CK_ULONG) -> Result<&'a [T]> {
    match count as usize {
        0 => Ok(&[]),
        count
            if start.is_null()
                || !start.is_aligned()
                || count > isize::MAX as usize / size_of::<T>() =>
        {
            Err(CKR_ARGUMENTS_BAD)
        }
        // SAFETY: the caller vouches for the memory.
        count => Ok(unsafe { std::slice::from_raw_parts(start, count) }),
    }
}

pub unsafe fn read<T: Copy>(source: *const T) -> Result<T> {
    // SAFETY: the caller vouches for the memory.
    (!source.is_null()).then(|| unsafe { source.read_unaligned() }).ok_or(CKR_ARGUMENTS_BAD)
}

pub unsafe fn write<T>(target: *mut T, value: T) -> Result<()> {
    // SAFETY: the caller vouches for the memory.
    (!target.is_null()).then(|| unsafe { target.write_unaligned(value) }).ok_or(CKR_ARGUMENTS_BAD)
}

/// Where a result of variable length goes, by the convention of section 5.2. It is never borrowed
/// as a slice, since it may be uninitialised, or the same memory as the input.
pub struct Buffer<T = u8> {
    start: *mut T,
    count: *mut CK_ULONG,
}

/// A [`Buffer`] that is known to hold this many.
pub struct Room<T>(Buffer<T>, usize);

impl<T: Copy> Buffer<T> {
    pub unsafe fn new(start: *mut T, count: *mut CK_ULONG) -> Result<Self> {
        (!count.is_null()).then_some(Self { start, count }).ok_or(CKR_ARGUMENTS_BAD)
    }

    /// Tells the caller that `needed` are needed. There is no room if it only asked for that.
    pub fn reserve(self, needed: usize) -> Result<Option<Room<T>>> {
        // SAFETY: whoever made this buffer has vouched for the count. It need not be set for a query.
        let offered = unsafe {
            let offered = if self.start.is_null() { None } else { Some(read(self.count)?) };
            write(self.count, needed as CK_ULONG)?;
            offered
        };
        match offered {
            Some(offered) if (offered as usize) < needed => Err(CKR_BUFFER_TOO_SMALL),
            offered => Ok(offered.map(|_| Room(self, needed))),
        }
    }

    pub fn give(self, values: &[T]) -> Result<()> {
        self.reserve(values.len()).map(|room| room.into_iter().for_each(|room| room.fill(values)))
    }
}

impl<T: Copy> Room<T> {
    pub fn fill(self, values: &[T]) {
        let Self(Buffer { start, count }, room) = self;
        assert!(values.len() <= room, "the result is longer than announced");
        // SAFETY: the caller's count has said that there is room, and `values` is our own memory.
        unsafe {
            start
                .cast::<u8>()
                .copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values));
            count.write_unaligned(values.len() as CK_ULONG);
        }
    }
}

pub unsafe fn mechanism(source: *const CK_MECHANISM) -> Result<Mechanism> {
    // SAFETY: the caller vouches for the memory, and the length says which structure is there.
    unsafe {
        let CK_MECHANISM { mechanism: kind, pParameter: start, ulParameterLen: length } =
            read(source)?;
        let parameters = match length as usize {
            length if length == 0 || start.is_null() => Parameters::None,
            length
                if takes_pss_parameters(kind) && length == size_of::<CK_RSA_PKCS_PSS_PARAMS>() =>
            {
                Parameters::Pss(read(start.cast())?)
            }
            length
                if kind == CKM_RSA_PKCS_OAEP && length == size_of::<CK_RSA_PKCS_OAEP_PARAMS>() =>
            {
                let oaep: CK_RSA_PKCS_OAEP_PARAMS = read(start.cast())?;
                match (oaep.source, slice(oaep.pSourceData.cast::<u8>(), oaep.ulSourceDataLen)) {
                    // Many programs leave the source at zero when there is no label.
                    (CKZ_DATA_SPECIFIED, Ok(label)) | (0, Ok(label @ [])) => Parameters::Oaep {
                        hash: oaep.hashAlg,
                        mask: oaep.mgf,
                        label: label.to_vec(),
                    },
                    _ => Parameters::Unknown,
                }
            }
            _ => Parameters::Unknown,
        };
        Ok(Mechanism { kind, parameters })
    }
}
