//! Factors that somebody chose, shared in order to try a test on them. No key is made this way.

use std::collections::BTreeMap;

use biprime_math::{Nat, Rng, Vector};
use biprime_mpc::{Engine, Layout, SharedIntegers};
use biprime_session::Party;

use crate::Candidate;

/// Two numbers of equal length, both 3 modulo 4.
pub struct ChosenFactors([Nat; 2]);

/// What one party is told of the chosen factors.
pub struct Input {
    modulus: Nat,
    pieces: BTreeMap<usize, Vector>,
}

impl ChosenFactors {
    /// The longest factor, in bits.
    pub const MAX_BITS: usize = 4096;

    /// Takes `p` and `q`, or says what is wrong with them.
    pub fn new(p: &Nat, q: &Nat) -> Result<Self, String> {
        for (name, factor) in [("p", p), ("q", q)] {
            let bits = factor.bits();
            if bits > Self::MAX_BITS {
                return Err(format!("{name} has {bits} bits; the limit is {}", Self::MAX_BITS));
            }
            if factor.words()[0] % 4 != 3 {
                return Err(format!("{name} must be 3 modulo 4, but is {}", factor.words()[0] % 4));
            }
        }
        if p.bits() != q.bits() {
            let lengths = format!("{} and {} bits", p.bits(), q.bits());
            return Err(format!("p and q must be equally long, but have {lengths}"));
        }
        Ok(Self([p, q].map(Nat::trimmed_vartime)))
    }

    /// Splits the factors into random pieces, and gives each of `parties` its own.
    pub fn deal(&self, layout: &Layout, parties: usize, rng: &mut Rng) -> Vec<Input> {
        let count = layout.fresh_pieces();
        let [p, q] = self.0.each_ref().map(|factor| split(factor, count, rng));
        let modulus = (&self.0[0] * &self.0[1]).trimmed_vartime();
        let input = |party| {
            let held = (0..count).filter(|&piece| layout.holders(piece).contains(&party));
            let pair = |piece: usize| {
                (piece, Vector::from_nats(self.0[0].width(), [&p[piece], &q[piece]]))
            };
            Input { modulus: modulus.clone(), pieces: held.map(pair).collect() }
        };
        Party::first(parties).map(input).collect()
    }
}

/// Multiples of 4, and first what is left of `factor`.
fn split(factor: &Nat, count: usize, rng: &mut Rng) -> Vec<Nat> {
    let bound = &factor.div_rem_vartime(&Nat::from(4 * count as u64)).0 + 1;
    let mut pieces = vec![factor.clone()];
    for _ in 1..count {
        let piece = &rng.below(&bound) * 4;
        pieces[0] = pieces[0].checked_sub(&piece).expect("the pieces are small enough");
        pieces.push(piece);
    }
    pieces
}

impl Input {
    /// These pieces of the layout `from`, as pieces of the layout `to` among `members` alone.
    pub(crate) fn among(&self, members: &[Party], from: &Layout, to: &Layout) -> Self {
        let one = Nat::from(1);
        let width = self.modulus.width();
        // The first piece is 3 modulo 4, and it may not stay the first.
        let three = Vector::repeat(&Nat::from(3).resized(width), 2);
        let mut pieces: BTreeMap<usize, Vector> =
            (1..to.pieces()).map(|piece| (piece, Vector::zeros(width, 2))).collect();
        pieces.insert(0, three);
        for (&piece, pair) in &self.pieces {
            let multiples_of_4: Vec<Nat> = pair.iter().map(|number| &(&number >> 2) << 2).collect();
            let fits = |&target: &usize| {
                to.holders(target).iter().all(|h| from.holders(piece).contains(&members[h.index()]))
            };
            let target = (0..to.pieces()).find(fits).expect("enough of its holders are members");
            let term = Vector::from_nats(width, &multiples_of_4);
            pieces.entry(target).and_modify(|sum| sum.add_scaled(&term, &one));
        }
        Self { modulus: self.modulus.clone(), pieces }
    }

    /// This party's view of the candidate.
    pub fn candidate(&self, engine: &Engine) -> Candidate {
        let factors = SharedIntegers(engine.input(2, |piece| self.pieces[&piece].clone()));
        Candidate { modulus: self.modulus.clone(), factors }
    }
}
