//! The caller's memory.
//!
//! Every `unsafe fn` here takes pointers that are null, or valid as the standard demands of them.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cryptoki_sys::*;
use zeroize::Zeroizing;

use crate::Result;
use crate::mechanism::{Mechanism, Parameters, takes_pss_parameters};

/// Runs an entry point. No panic leaves it.
pub fn guard(work: impl FnOnce() -> Result<()>) -> CK_RV {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(CKR_GENERAL_ERROR)).err().unwrap_or(CKR_OK)
}

pub unsafe fn slice<'a, T>(start: *const T, count: CK_ULONG) -> Result<&'a [T]> {
    let count = count as usize;
    if count == 0 {
        return Ok(&[]);
    }
    if start.is_null() || !start.is_aligned() || count > isize::MAX as usize / size_of::<T>() {
        return Err(CKR_ARGUMENTS_BAD);
    }
    // SAFETY: the caller vouches for the memory.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

pub unsafe fn read<T: Copy>(source: *const T) -> Result<T> {
    // SAFETY: the caller vouches for the memory.
    (!source.is_null()).then(|| unsafe { source.read_unaligned() }).ok_or(CKR_ARGUMENTS_BAD)
}

pub unsafe fn write<T>(target: *mut T, value: T) -> Result<()> {
    // SAFETY: the caller vouches for the memory.
    (!target.is_null()).then(|| unsafe { target.write_unaligned(value) }).ok_or(CKR_ARGUMENTS_BAD)
}

/// With bytes from the operating system's generator.
pub unsafe fn fill_randomly(start: *mut u8, length: CK_ULONG) -> Result<()> {
    if length == 0 {
        return Ok(());
    } else if start.is_null() || length as usize > isize::MAX as usize {
        return Err(CKR_ARGUMENTS_BAD);
    }
    // SAFETY: the caller vouches for the memory, which is not taken to be initialised.
    let target = unsafe { std::slice::from_raw_parts_mut(start.cast(), length as usize) };
    getrandom::fill_uninit(target).map(drop).map_err(|_| CKR_DEVICE_ERROR)
}

/// Where a result of variable length goes, by the convention of section 5.2. It is never borrowed
/// as a slice, since it may be uninitialised, or the same memory as the input.
pub struct Buffer<T = u8> {
    start: *mut T,
    count: *mut CK_ULONG,
}

/// A [`Buffer`] that is known to hold `capacity` values.
pub struct ReservedBuffer<T> {
    buffer: Buffer<T>,
    capacity: usize,
}

/// A result and its place, unless only its length was asked for. It is written once the input is no
/// longer borrowed, since they may be the same memory.
pub type PendingOutput = Option<(ReservedBuffer<u8>, Zeroizing<Vec<u8>>)>;

impl<T: Copy> Buffer<T> {
    pub unsafe fn new(start: *mut T, count: *mut CK_ULONG) -> Result<Self> {
        (!count.is_null()).then_some(Self { start, count }).ok_or(CKR_ARGUMENTS_BAD)
    }

    /// Tells the caller that `needed` values are needed. Returns nothing if it asked only for that.
    pub fn reserve(self, needed: usize) -> Result<Option<ReservedBuffer<T>>> {
        // SAFETY: whoever made this buffer has vouched for the count. It need not be set for a query.
        let offered = unsafe {
            let offered = if self.start.is_null() { None } else { Some(read(self.count)?) };
            write(self.count, needed as CK_ULONG)?;
            offered
        };
        match offered {
            Some(offered) if (offered as usize) < needed => Err(CKR_BUFFER_TOO_SMALL),
            offered => Ok(offered.map(|_| ReservedBuffer { buffer: self, capacity: needed })),
        }
    }

    pub fn give(self, values: &[T]) -> Result<()> {
        self.reserve(values.len()).map(|room| room.into_iter().for_each(|room| room.fill(values)))
    }
}

impl<T: Copy> ReservedBuffer<T> {
    pub fn fill(self, values: &[T]) {
        let Self { buffer: Buffer { start, count }, capacity } = self;
        assert!(values.len() <= capacity, "the result is longer than announced");
        let source = values.as_ptr().cast::<u8>();
        // SAFETY: the caller's count has said that there is room, and `values` is our own memory.
        unsafe {
            start.cast::<u8>().copy_from_nonoverlapping(source, size_of_val(values));
            count.write_unaligned(values.len() as CK_ULONG);
        }
    }
}

pub unsafe fn mechanism(source: *const CK_MECHANISM) -> Result<Mechanism> {
    // SAFETY: the caller vouches for the memory, and the length says which structure is there.
    unsafe {
        let given = read(source)?;
        let kind = given.mechanism;
        let start = given.pParameter;
        let length = given.ulParameterLen as usize;
        let parameters = if length == 0 || start.is_null() {
            Parameters::None
        } else if takes_pss_parameters(kind) && length == size_of::<CK_RSA_PKCS_PSS_PARAMS>() {
            Parameters::Pss(read(start.cast())?)
        } else if kind == CKM_RSA_PKCS_OAEP && length == size_of::<CK_RSA_PKCS_OAEP_PARAMS>() {
            oaep_parameters(read(start.cast())?)
        } else {
            Parameters::Unknown
        };
        Ok(Mechanism { kind, parameters })
    }
}

unsafe fn oaep_parameters(oaep: CK_RSA_PKCS_OAEP_PARAMS) -> Parameters {
    // SAFETY: the caller vouches for the label's memory.
    let label = unsafe { slice(oaep.pSourceData.cast::<u8>(), oaep.ulSourceDataLen) };
    match (oaep.source, label) {
        // Many programs leave the source at zero when there is no label.
        (CKZ_DATA_SPECIFIED, Ok(label)) | (0, Ok(label @ [])) => {
            Parameters::Oaep { hash: oaep.hashAlg, mask: oaep.mgf, label: label.to_vec() }
        }
        _ => Parameters::Unknown,
    }
}
