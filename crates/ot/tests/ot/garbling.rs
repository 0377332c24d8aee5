use biprime_ot::garbling::aes::{RoundKeys, keystream};
use biprime_ot::garbling::{
    Circuit, Gates, Stream, Wire, Wires, dual_execution, numbers, prove_knowledge, verify_knowledge,
};
use openssl::symm::{Cipher, encrypt};

use super::*;

const PRIME: u64 = 65537;

/// One operation on a number of the first party and a number of the second.
struct Operation {
    name: &'static str,
    bits: [usize; 2],
    public: Nat,
}

impl Circuit for Operation {
    fn input_bits(&self) -> [usize; 2] {
        [self.bits[0] + self.bits[1]; 2]
    }

    async fn run(&self, gates: &mut Stream, [one, other]: [&[Wire]; 2]) -> Result<Wires> {
        let both = Wires::from_fn(one.len(), |bit| one[bit] ^ other[bit]);
        let (a, b) = both.split_at(self.bits[0]);
        Ok(match self.name {
            "add" => numbers::add(gates, a, b),
            "subtract" => numbers::subtract(gates, a, b),
            "multiply" => numbers::multiply(gates, a, b).await?,
            "scale" => numbers::scale(gates, a, &self.public).await?,
            "quotient" => numbers::divide(gates, a, PRIME).0,
            "remainder" => numbers::divide(gates, a, PRIME).1,
            "invert" => {
                let residue = numbers::divide(gates, a, PRIME).1;
                numbers::invert(gates, &residue, PRIME)
            }
            "equals" => {
                let yes = gates.flip(Wire::default(), true);
                Wires::concat(&[&[numbers::and_equals(gates, yes, a, &self.public)]])
            }
            _ => RoundKeys::new(gates, a).keystream(gates, u128::MAX - 1, 1000),
        })
    }
}

fn compute(
    simulator: Simulator,
    name: &'static str,
    bits: [usize; 2],
    [a, b]: [&Nat; 2],
    public: &Nat,
) -> Run<BigUint> {
    let circuit = &Operation { name, bits, public: public.clone() };
    linked(simulator, |me, session, link| async move {
        let number = |side: usize| {
            (0..bits[side]).map(move |bit| u8::from(side == me && [a, b][side].bit(bit)))
        };
        let input: Vec<u8> = number(0).chain(number(1)).collect();
        dual_execution(&session, &link, circuit, [&input, &input]).await.map(|output| big(&output))
    })
}

#[test]
fn circuits_agree_with_plain_arithmetic() {
    let mut rng = rng(1);
    let sizes = [[1, 1], [17, 17], [19, 40], [200, 19], [333, 332], [1300, 90]];
    let cases = sizes.into_iter().flat_map(|bits| [(bits, false), (bits, true)]);
    for (seed, (bits, is_largest)) in biprime_testing::thinned(3, (0..).zip(cases)) {
        let [x, y] = bits.map(|bits| match Nat::power_of_two(bits) {
            bound if is_largest => bound.checked_sub(&Nat::from(1)).unwrap(),
            bound => rng.below(&bound),
        });
        let a = big(&x);
        let b = big(&y);
        let size = BigUint::from(1u8) << bits[0];
        let prime = BigUint::from(PRIME);
        for (name, expected) in [
            ("add", &a + &b),
            ("subtract", (&a + (&size << bits[1]) - &b) % &size),
            ("multiply", &a * &b),
            ("scale", &a * &b),
            ("quotient", &a / PRIME),
            ("remainder", &a % PRIME),
            ("invert", a.modinv(&prime).unwrap_or_default()),
            ("equals", BigUint::from(a == b)),
        ] {
            let outputs =
                compute(Simulator::seeded(2, seed), name, bits, [&x, &y], &y).outputs().unwrap();
            assert_eq!(outputs, [expected.clone(), expected], "{name} of {bits:?} bits");
        }
    }
}

#[test]
fn aes_as_a_circuit_and_in_the_clear_is_that_of_openssl() {
    for seed in 0..4 {
        let key = rng(seed).block();
        let counters: Vec<u8> =
            (0..8).flat_map(|at| (u128::MAX - 1).wrapping_add(at).to_le_bytes()).collect();
        let blocks = encrypt(Cipher::aes_128_ecb(), &key.to_le_bytes(), None, &counters).unwrap();
        let expected = BigUint::from_bytes_le(&blocks[..125]);
        assert_eq!(big(&keystream(&key, u128::MAX - 1, 1000)), expected);
        let key = Nat::from_be_bytes(&key.to_be_bytes());
        let zero = Nat::from(0);
        assert_eq!(
            compute(Simulator::seeded(2, seed), "aes", [128, 0], [&key, &zero], &zero)
                .outputs()
                .unwrap()[0],
            expected
        );
    }
}

#[test]
fn a_long_circuit_travels_in_parts_and_waits_for_the_evaluator() {
    let [x, y] = [1, 2].map(|seed| rng(seed).below(&Nat::power_of_two(2700)));
    let mut ahead = 0;
    let mut most = 0;
    let mut parts = 0;
    let simulator = Simulator::seeded(2, 1).intercept(|envelope| {
        let is_sent = envelope.step.contains("2 from 1/tables");
        ahead += i32::from(is_sent) - i32::from(envelope.step.contains("2 from 1/done"));
        most = most.max(ahead);
        parts += i32::from(is_sent);
        Verdict::Deliver
    });
    assert_eq!(
        compute(simulator, "multiply", [2700; 2], [&x, &y], &x).outputs().unwrap()[0],
        big(&x) * big(&y)
    );
    assert!(parts > 8 && most <= 4, "{parts} parts, {most} at once");
}

#[test]
fn a_wrong_circuit_is_caught() {
    let [x, y] = [1, 2].map(|seed| rng(seed).below(&Nat::power_of_two(64)));
    let add = |simulator| compute(simulator, "add", [64; 2], [&x, &y], &x);
    let flip_all = |bytes: &mut Vec<u8>| bytes.iter_mut().step_by(16).for_each(|byte| *byte ^= 2);
    for step in ["tables 0", "labels", "corrections"] {
        assert!(is_caught(&add(spoiling(1, step, flip_all)), "different results"), "{step}");
    }
    assert!(is_caught(
        &add(spoiling(1, "colours", |colours| colours[7] ^= 1)),
        "different results"
    ));
    for length in [0, 31, 1 << 20] {
        assert!(is_caught(
            &add(spoiling(1, "tables 0", move |tables| tables.resize(length, 0))),
            "wrong size"
        ));
    }
}

/// The first party proves, or verifies, knowledge of the number 0xbeef.
fn argue(simulator: Simulator, prover: usize, witness: u64) -> Run<()> {
    let statement = |gates: &mut Gates, wires: &[Wire]| {
        let yes = gates.flip(Wire::default(), true);
        numbers::and_equals(gates, yes, wires, &Nat::from(0xbeef))
    };
    simulator.run(|session| async move {
        let peer = Party::at(1 - session.me().index());
        let bits: Vec<bool> = (0..16).map(|bit| witness >> bit & 1 == 1).collect();
        match session.me().index() == prover {
            true => prove_knowledge(&session, peer, &bits, statement).await,
            false => verify_knowledge(&session, peer, 16, statement).await,
        }
    })
}

#[test]
fn only_the_witness_convinces_and_a_cheating_verifier_learns_nothing_of_it() {
    argue(Simulator::seeded(2, 1), 0, 0xbeef).outputs().unwrap();
    for bit in [0, 4, 15] {
        assert!(is_caught(&argue(Simulator::seeded(2, 1), 0, 0xbeef ^ 1 << bit), "does not know"));
    }
    // Bit 4 is clear, so its correction is never used; the prover must stop all the same.
    for (step, at) in [("corrections", 0), ("corrections", 4 * 16), ("tables", 40), ("seed", 0)] {
        assert!(is_caught(
            &argue(spoiling(1, step, |sent| sent[at] ^= 2), 1, 0xbeef),
            "wrong circuit"
        ));
    }
}
