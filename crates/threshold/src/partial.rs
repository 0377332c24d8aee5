//! One party's part of the private operation. Its base is always blinded.

use biprime_math::{Kernel, Nat, Power, Rng, Seed};
use biprime_session::Party;
use sha2::{Digest, Sha256};

use crate::{Blind, KeyShare, SharedKey};

/// One party's part of a private operation on x: x^(2 share).
#[derive(Clone, Debug)]
pub struct Partial {
    /// Who made it.
    pub party: Party,
    /// The power.
    pub value: Nat,
}

/// All that a partial is made from.
pub struct Operands<'a> {
    /// The key.
    pub key: &'a SharedKey,
    /// A share of that key.
    pub share: &'a KeyShare,
    /// The number to raise.
    pub x: &'a Nat,
    /// A blind for that share.
    pub blind: Blind,
}

/// The partial for each of `inputs`, computed side by side.
pub fn partials(inputs: Vec<Operands>) -> Vec<Partial> {
    let rings: Vec<_> = inputs.iter().map(|input| input.key.ring()).collect();
    let with_rings = || inputs.iter().zip(&rings);
    let bases: Vec<Nat> =
        with_rings().map(|(input, ring)| ring.product(input.x, &input.blind.factor)).collect();
    let blinded: Vec<_> =
        inputs.iter().zip(&bases).map(|(input, base)| (input.key, input.share, base)).collect();
    with_rings()
        .zip(raise_to_shares(&blinded))
        .map(|((input, ring), power)| Partial {
            party: input.share.party,
            value: ring.product(&power, &input.blind.remover),
        })
        .collect()
}

/// Each base to twice its share.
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

impl SharedKey {
    /// The partial result of each of `shares` for `x`, within a protocol, where `x` comes up once.
    ///
    /// Each blind is derived from the share and `x`, so it is secret but repeats when `x` does.
    /// For a number that a requester gives, call [`partials`] with a fresh blind.
    pub fn partials(&self, shares: &[&KeyShare], x: &Nat) -> Vec<Partial> {
        let inputs = shares.iter().map(|&share| {
            let seed = Sha256::new_with_prefix("biprime blind, version 1\n")
                .chain_update(share.value.to_be_bytes(self.share_bits().div_ceil(8)))
                .chain_update(x.to_be_bytes(8 * x.width()))
                .finalize();
            let blind = Blind::new(self, share, &mut Rng::new(Seed::from_bytes(seed.into())));
            Operands { key: self, share, x, blind }
        });
        partials(inputs.collect())
    }
}
