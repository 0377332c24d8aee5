//! Eight 64-bit lanes, as the AVX-512 IFMA kernels use them.

#![allow(unsafe_code)]

/// One vector register.
pub type Lanes = std::arch::x86_64::__m512i;

/// The bits of each operand that IFMA multiplies.
pub const LIMB_BITS: usize = 52;
pub const LIMB_MASK: u64 = (1 << LIMB_BITS) - 1;

#[inline]
pub fn pack(words: [u64; 8]) -> Lanes {
    // SAFETY: both types are 64 bytes in which every bit pattern is valid.
    unsafe { std::mem::transmute(words) }
}

#[inline]
pub fn unpack(lanes: Lanes) -> [u64; 8] {
    // SAFETY: as in `pack`.
    unsafe { std::mem::transmute(lanes) }
}

#[inline]
pub fn from_bytes(bytes: [u8; 64]) -> Lanes {
    // SAFETY: as in `pack`.
    unsafe { std::mem::transmute(bytes) }
}

#[inline]
pub fn to_bytes(lanes: Lanes) -> [u8; 64] {
    // SAFETY: as in `pack`.
    unsafe { std::mem::transmute(lanes) }
}
