//! Telling Valgrind what is secret, as Langley's ctgrind does.
//!
//! Memcheck reports each branch and each address that depends on undefined memory. So with secrets
//! marked as undefined, it reports what is not constant time. Outside Valgrind a request does nothing,
//! and so the code that is examined is the code that is shipped.

// From Valgrind's `valgrind.h` and `memcheck.h`.
const RUNNING_ON_VALGRIND: u64 = 0x1001;
const COUNT_ERRORS: u64 = 0x1201;
const MAKE_MEM_UNDEFINED: u64 = 0x4d43_0001;
const MAKE_MEM_DEFINED: u64 = 0x4d43_0002;

/// Whether this program runs under Valgrind, on x86-64.
pub fn is_running() -> bool {
    request(RUNNING_ON_VALGRIND, &mut [0u8; 0]) != 0
}

/// How many faults Valgrind has seen so far.
pub fn errors() -> u64 {
    request(COUNT_ERRORS, &mut [0u8; 0])
}

/// Marks `values` as secret, and so all that is computed from them.
pub fn classify<T: Copy>(values: &mut [T]) {
    request(MAKE_MEM_UNDEFINED, values);
}

/// Says that `value` may be known to all, though it comes from secrets. Each use needs a reason.
#[inline]
pub fn declassify<T: Copy>(mut value: T) -> T {
    request(MAKE_MEM_DEFINED, std::slice::from_mut(&mut value));
    value
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[inline]
fn request<T>(code: u64, values: &mut [T]) -> u64 {
    let address = values.as_mut_ptr().expose_provenance() as u64;
    let arguments = [code, address, size_of_val(values) as u64, 0, 0, 0];
    let mut answer = 0;
    // SAFETY: the rotations add up to two full turns, and a register is exchanged with itself. Valgrind
    // knows this sequence, reads the six arguments, and writes only its answer.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") arguments.as_ptr(),
            inout("rdx") answer,
            out("rdi") _,
            options(nostack),
        );
    }
    answer
}

#[cfg(not(target_arch = "x86_64"))]
fn request<T>(_: u64, _: &mut [T]) -> u64 {
    0
}
