//! The search for primes, and for their roots of unity.

use super::Field;

/// Every field has a root of unity of this order.
pub const ROOT_ORDER: u64 = 1 << 20;

/// No composite below 2^61 passes Miller and Rabin's test to all of these (Jiang and Deng,
/// "Strong pseudoprimes to the first eight prime bases").
const WITNESSES: [u64; 9] = [2, 3, 5, 7, 11, 13, 17, 19, 23];

impl Field {
    /// The fields of the `count` largest primes, in descending order.
    pub fn largest(count: usize) -> Vec<Self> {
        (1..(1 << Self::BITS) / ROOT_ORDER)
            .rev()
            .map(|multiple| multiple * ROOT_ORDER + 1)
            .filter(|candidate| WITNESSES.iter().all(|small| candidate % small != 0))
            .map(Self::new)
            .filter(|field| WITNESSES.iter().all(|&witness| field.seems_prime_to(witness)))
            .take(count)
            .collect()
    }

    fn seems_prime_to(self, witness: u64) -> bool {
        let minus_one = self.prime() - 1;
        let twos = minus_one.trailing_zeros();
        let power = self.pow_vartime(witness, minus_one >> twos);
        let squares = std::iter::successors(Some(power), |&x| Some(self.mul(x, x)));
        power == 1 || squares.take(twos as usize).any(|square| square == minus_one)
    }

    /// A root of unity whose `order` divides `ROOT_ORDER`: a power of the least non-square.
    pub(super) fn root_of_unity(self, order: u64) -> u64 {
        let minus_one = self.prime() - 1;
        let mut non_square = 2;
        while self.pow_vartime(non_square, minus_one / 2) != minus_one {
            non_square += 1;
        }
        self.pow_vartime(non_square, minus_one / order)
    }
}
