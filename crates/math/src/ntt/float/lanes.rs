//! What the arithmetic needs from a set of vector instructions.

/// A value of this type proves that the processor has the instructions.
///
/// Slices of words are read and written from their start, and must be long enough.
pub trait Lanes: Copy {
    /// `WIDTH` doubles.
    type Vector: Copy;
    const WIDTH: usize;

    fn splat(self, value: f64) -> Self::Vector;
    /// Takes words as the bits of doubles.
    fn load(self, words: &[u64]) -> Self::Vector;
    /// Like `load`, but repeats the first `count` words; `count` is a power of two up to `WIDTH`.
    fn load_repeated(self, words: &[u64], count: usize) -> Self::Vector;
    fn store(self, words: &mut [u64], vector: Self::Vector);
    /// Takes words as integers below 2^52.
    fn load_integers(self, words: &[u64]) -> Self::Vector;
    /// Stores numbers in `-prime..prime` as integers, adding `prime` to the negative ones.
    fn store_residues(self, words: &mut [u64], vector: Self::Vector, prime: Self::Vector);

    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a * b + c`, rounded once.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// `c - a * b`, rounded once.
    fn neg_mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;

    fn reverse(self, vector: Self::Vector) -> Self::Vector;
    /// Takes lanes from the two vectors in turn.
    fn interleave(self, pair: [Self::Vector; 2]) -> [Self::Vector; 2];
    /// Undoes `interleave`.
    fn deinterleave(self, pair: [Self::Vector; 2]) -> [Self::Vector; 2];
}

/// Implements methods of `Lanes` that are one instruction each.
macro_rules! instructions {
    ($($method:ident($($operand:ident),*) = $intrinsic:ident;)*) => {$(
        #[inline(always)]
        fn $method(self, $($operand: Self::Vector),*) -> Self::Vector {
            // SAFETY: `self` proves that the instruction exists.
            unsafe { $intrinsic($($operand),*) }
        }
    )*};
}
pub(super) use instructions;
