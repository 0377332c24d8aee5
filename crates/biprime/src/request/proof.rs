//! The two proofs that a partial is right, and how an answer holds them.

use std::slice::from_ref;

use biprime_math::{Nat, Rng};
use biprime_session::Party;
use biprime_threshold::Partial as Power;
use zeroize::Zeroizing;

use crate::key::{KeyRecord, Share};
use crate::named::named;

named! {
    /// How a holder proves a partial. With either, a wrong partial cannot change a result.
    Proof {
        /// Some 350 bytes. A holder who knows much about the key may pass it with a partial that then
        /// does not combine.
        #[default]
        Short = "short",
        /// Some 40 kB for each signature, and 25 times as slow. Only someone who saw the key
        /// whole can pass it with a wrong partial.
        Long = "long",
    }
}

impl Proof {
    pub(crate) fn make(
        self,
        share: &Share,
        x: &Nat,
        power: &Power,
        context: &[u8],
        rng: &mut Rng,
    ) -> Vec<u8> {
        let key = share.record().key();
        match self {
            Self::Short => {
                key.prove_short(share.secret(), from_ref(x), from_ref(power), context, rng)
            }
            Self::Long => key.prove(share.secret(), x, power, context, rng),
        }
    }

    pub(crate) fn holds(
        self,
        record: &KeyRecord,
        x: &Nat,
        power: &Power,
        context: &[u8],
        proof: &[u8],
    ) -> bool {
        match self {
            Self::Short => {
                record.key().check_short_proof(from_ref(x), from_ref(power), context, proof)
            }
            Self::Long => record.key().check_proof(x, power, context, proof),
        }
    }

    /// All the powers and then one short proof; or each power and then its long proof.
    pub(super) fn write_answer(
        self,
        share: &Share,
        inputs: &[Nat],
        powers: &[Power],
        context: &[u8],
        rng: &mut Rng,
    ) -> Zeroizing<Vec<u8>> {
        let mut answer = Zeroizing::new(Vec::new());
        for (x, power) in inputs.iter().zip(powers) {
            answer.extend(power.value.to_be_bytes(power_length(share.record())).iter());
            if self == Self::Long {
                answer.extend(self.make(share, x, power, context, rng));
            }
        }
        if self == Self::Short {
            answer.extend(share.record().key().prove_short(
                share.secret(),
                inputs,
                powers,
                context,
                rng,
            ));
        }
        answer
    }

    /// The powers in an answer, if its proofs hold, and which those are. Its length tells them apart.
    pub(super) fn read_answer(
        record: &KeyRecord,
        party: Party,
        inputs: &[Nat],
        context: &[u8],
        answer: &[u8],
    ) -> Option<(Self, Vec<Power>)> {
        let length = power_length(record);
        let power = |bytes: &[u8]| Power { party, value: Nat::from_be_bytes(bytes) };
        let (values, proof) = answer.split_at_checked(inputs.len() * length)?;
        if proof.len() == record.key().short_proof_length() {
            let powers = Vec::from_iter(values.chunks(length).map(power));
            let holds = record.key().check_short_proof(inputs, &powers, context, proof);
            return holds.then_some((Self::Short, powers));
        }
        answer.len().is_multiple_of(inputs.len()).then_some(())?;
        let proven = |(part, x): (&[u8], &Nat)| {
            let (value, proof) = part.split_at(length);
            Some(power(value)).filter(|power| Self::Long.holds(record, x, power, context, proof))
        };
        let powers = answer.chunks(answer.len() / inputs.len()).zip(inputs).map(proven);
        Some((Self::Long, powers.collect::<Option<_>>()?))
    }
}

fn power_length(record: &KeyRecord) -> usize {
    record.key().ring().modulus().bits().div_ceil(8)
}
