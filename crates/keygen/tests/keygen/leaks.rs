//! Reads every message of a ceremony, with the key in hand.

use biprime_session::Verdict;

use super::*;

struct Secrets {
    primes: [Nat; 2],
    modulus: Nat,
    totient: Nat,
}

impl Secrets {
    /// What `number` gives away, if anything.
    fn betrayed_by(&self, number: &Nat) -> Option<&'static str> {
        let divides = |divisor: &Nat, number: &Nat| number.div_rem_vartime(divisor).1.is_zero();
        let factors =
            |number: &Nat| self.primes.iter().filter(|prime| divides(prime, number)).count() == 1;
        let inverts = |prime: &Nat| {
            let order = prime.checked_sub(&Nat::from(1)).unwrap();
            (number * 65537).div_rem_vartime(&order).1.is_one()
        };
        let neighbours = [number + 1, (number + &self.modulus).checked_sub(&Nat::from(1)).unwrap()];
        [
            (factors(number), "a multiple of p or q"),
            (neighbours.iter().any(factors), "a square root of 1 modulo p or q"),
            (!number.is_zero() && divides(&self.totient, number), "a multiple of phi"),
            (self.primes.iter().any(inverts), "a private exponent"),
            (*number == &self.primes[0] + &self.primes[1], "p + q"),
        ]
        .into_iter()
        .find_map(|(found, what)| found.then_some(what))
    }

    /// Reads `message` as numbers of every width that fits it.
    fn betrayed_in(&self, message: &[u8]) -> Option<&'static str> {
        let words: Vec<u64> =
            message.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect();
        let widths = (self.primes[0].bits() / 64..=3 * self.modulus.width())
            .filter(|w| words.len().is_multiple_of(*w));
        widths
            .flat_map(|width| words.chunks(width))
            .find_map(|words| self.betrayed_by(&Nat::from_words(words)))
    }
}

#[test]
fn no_message_holds_p_q_phi_d_or_a_multiple_of_a_factor() {
    for (parties, scheme) in
        [(3, Scheme::Replicated), (3, shamir(1)), (5, shamir(2)), (3, verified(1))]
    {
        for test in TESTS {
            let mut messages = Vec::new();
            let simulator = Simulator::seeded(parties, 7).intercept(|envelope| {
                messages.push((envelope.step.clone(), envelope.frame.payload.clone()));
                Verdict::Deliver
            });
            let outcomes = make_key(simulator, small(scheme, test));
            let PrivateKey { p, q, d, .. } = open_key(&outcomes);
            let modulus = outcomes[0].key.public.modulus.clone();
            let totient = (&modulus + 1).checked_sub(&(&p + &q)).unwrap();
            let planted = [&p * 12345, &q + 1, &totient * 3, &d + &totient, &p + &q];
            let secrets = Secrets { primes: [p, q], modulus, totient };

            assert!(messages.len() > 100);
            for (step, payload) in &messages {
                assert_eq!(secrets.betrayed_in(payload), None, "{scheme:?}, {test:?}, step {step}");
            }
            // The search would have found each of these.
            for secret in planted {
                let message =
                    biprime_math::Vector::from_nats(12, [&Nat::from(5), &secret]).to_le_bytes();
                assert!(secrets.betrayed_in(&message).is_some());
            }
        }
    }
}
