//! Modular exponentiation by a share, in constant time. Partials and their blinds both use it.

use biprime_math::{Kernel, Nat, Power};

use crate::{KeyShare, SharedKey};

/// y^(2s) in the key's ring, for each key, share s and base y, computed side by side.
///
/// The time depends on the keys' sizes alone. Every base must be secret and uniform: see
/// [`crate::blinding`].
pub(crate) fn raise_to_shares(inputs: &[(&SharedKey, &KeyShare, &Nat)]) -> Vec<Nat> {
    let operands: Vec<_> =
        inputs.iter().map(|(key, share, _)| (key.ring(), &share.value << 1)).collect();
    let powers: Vec<_> = inputs
        .iter()
        .zip(&operands)
        .map(|(&(.., base), (ring, exponent))| Power { base, exponent, modulus: ring.modulus() })
        .collect();
    #[cfg(test)]
    crate::tests::observe(powers.iter().map(|power| power.base));
    let bits = inputs.iter().map(|(key, ..)| key.share_bits() + 1).fold(0, usize::max);
    Kernel::chosen().powers(&powers, bits)
}
