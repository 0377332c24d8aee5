//! Partial signatures and decryption shares: one party's part of the private operation.
//!
//! After Shoup, "Practical Threshold Signatures", whose partial has a further factor Δ in its
//! exponent. See "Signing" and "Blinding" in `docs/protocols/threshold-rsa.md`.

use biprime_math::{Nat, Rng, Seed};
use biprime_session::Party;
use sha2::{Digest, Sha256};

use crate::exponentiation::raise_to_shares;
use crate::{Blind, KeyShare, SharedKey};

/// Party j's part of a private operation on x: x_j = x^(2s_j).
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

/// The partial for each of `inputs`, computed side by side. With the blind r,
/// x_j = (x·r)^(2s_j)·r^(−2s_j).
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
            value: ring.product(&power, &input.blind.unblinder),
        })
        .collect()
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
