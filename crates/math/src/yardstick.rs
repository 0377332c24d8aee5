//! OpenSSL's constant-time exponentiation, which benchmarks run beside ours.
//!
//! The library is loaded when a benchmark asks for it, so the program does not depend on it.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;

use libloading::Library;

use crate::{Nat, Power};

const LIBRARY_NAMES: [&str; 5] = [
    "libcrypto.so.3",
    "libcrypto.so.4",
    "libcrypto.so.1.1",
    "libcrypto.3.dylib",
    "libcrypto-3-x64.dll",
];

type Pointer = *mut c_void;

/// The functions of a loaded `libcrypto`.
pub struct OpenSsl {
    version: unsafe extern "C" fn(c_int) -> *const c_char,
    new_context: unsafe extern "C" fn() -> Pointer,
    free_context: unsafe extern "C" fn(Pointer),
    from_bytes: unsafe extern "C" fn(*const u8, c_int, Pointer) -> Pointer,
    to_bytes: unsafe extern "C" fn(Pointer, *mut u8, c_int) -> c_int,
    free: unsafe extern "C" fn(Pointer),
    power: unsafe extern "C" fn(Pointer, Pointer, Pointer, Pointer, Pointer, Pointer) -> c_int,
    _library: Library,
}

impl OpenSsl {
    /// The system's `libcrypto`, if there is one.
    pub fn load() -> Option<Self> {
        // SAFETY: the types are those of OpenSSL's `bn.h` and `crypto.h` since 1.1, and the
        // library stays loaded for as long as the pointers are kept.
        unsafe {
            let library = LIBRARY_NAMES.into_iter().find_map(|name| Library::new(name).ok())?;
            Some(Self {
                version: *library.get("OpenSSL_version").ok()?,
                new_context: *library.get("BN_CTX_new").ok()?,
                free_context: *library.get("BN_CTX_free").ok()?,
                from_bytes: *library.get("BN_bin2bn").ok()?,
                to_bytes: *library.get("BN_bn2binpad").ok()?,
                free: *library.get("BN_free").ok()?,
                power: *library.get("BN_mod_exp_mont_consttime").ok()?,
                _library: library,
            })
        }
    }

    /// The library's name and version.
    pub fn version(&self) -> String {
        // SAFETY: the function returns a static C string for every argument.
        unsafe { CStr::from_ptr((self.version)(0)) }.to_string_lossy().into_owned()
    }

    /// `BN_mod_exp_mont_consttime`, with its set-up for a fresh modulus.
    pub fn power(&self, power: &Power) -> Option<Nat> {
        let mut bytes = vec![0; 8 * power.modulus.width()];
        // SAFETY: every length is that of its buffer, no null pointer is used, and each number
        // is freed once, after its last use. Both `free` functions accept null.
        let succeeded = unsafe {
            let numbers =
                [&Nat::from(0), power.base, power.exponent, power.modulus].map(|number| {
                    let bytes = number.to_be_bytes_vartime();
                    (self.from_bytes)(bytes.as_ptr(), bytes.len() as c_int, null_mut())
                });
            let [result, base, exponent, modulus] = numbers;
            let context = (self.new_context)();
            let succeeded = !context.is_null()
                && !numbers.contains(&null_mut())
                && (self.power)(result, base, exponent, modulus, context, null_mut()) == 1
                && (self.to_bytes)(result, bytes.as_mut_ptr(), bytes.len() as c_int) >= 0;
            (self.free_context)(context);
            numbers.into_iter().for_each(|number| (self.free)(number));
            succeeded
        };
        succeeded.then(|| Nat::from_be_bytes(&bytes))
    }
}
