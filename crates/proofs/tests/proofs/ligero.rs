use biprime_math::{Rng, Seed, Wiped};
use biprime_proofs::ligero::{self, Block, Code, Combinations, Linear, Prover, Verifier};
use biprime_proofs::{Reader, Verdict, Writer};
use num_bigint::BigUint;

use crate::{LEN, LINEAR, RANGE};

const BITS: [usize; 3] = [3, 5, 8];

/// x and y with the public sums x + y, and in a second stage xy.
#[derive(Clone)]
struct Example {
    blocks: [Block; 3],
    sums: Vec<u64>,
}

impl Example {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::new(Seed::for_tests(seed));
        let [x, y] = [7, 31].map(|most| Wiped::from_fn(LEN, |_| rng.word_up_to(most)));
        let sums = Wiped::zip(&x, &y, |x, y| x + y).to_vec();
        let product = Wiped::zip(&x, &y, |x, y| x * y);
        let mut bits = BITS.into_iter();
        Self {
            blocks: [x, y, product].map(|values| Block { bits: bits.next().unwrap(), values }),
            sums,
        }
    }

    fn combine(&self, code: &Code, challenge: Seed) -> Combinations {
        let mut rng = Rng::new(challenge);
        std::array::from_fn(|_| {
            let mut weights = vec![0; LEN];
            code.field().fill_random(&mut rng, &mut weights);
            let total = code.field().dot(&weights, &self.sums);
            Linear { weights: vec![weights.clone(), weights, vec![0; LEN]], total }
        })
    }

    fn prove(&self, seed: u64) -> Vec<u8> {
        let code = Code::new(LEN);
        let mut proof = Writer::new(b"example");
        let mut prover = Prover::new(&code, Seed::for_tests(seed));
        prover.commit(&mut proof, self.blocks[..2].to_vec());
        prover.commit(&mut proof, self.blocks[2..].to_vec());
        prover.prove(&mut proof, &[[0, 1, 2]], |challenge| self.combine(&code, challenge));
        proof.finish()
    }

    fn verify(&self, context: &[u8], proof: &[u8], products: &[ligero::Product]) -> Verdict {
        let code = Code::new(LEN);
        let mut proof = Reader::new(context, proof);
        let mut verifier = Verifier::new(&code);
        verifier.commit(&mut proof, &BITS[..2])?;
        verifier.commit(&mut proof, &BITS[2..])?;
        verifier.verify(&mut proof, products, |challenge| self.combine(&code, challenge))?;
        proof.finish()
    }

    fn verdict(&self, proof: &[u8]) -> Verdict {
        self.verify(b"example", proof, &[[0, 1, 2]])
    }
}

#[test]
fn a_true_statement_is_accepted_in_its_context_only() {
    let example = Example::new(1);
    let proof = example.prove(1);
    assert_eq!(proof.len(), ligero::length(&Code::new(LEN), &[8, 8]));
    assert_eq!(example.verdict(&proof), Ok(()));
    assert!(example.verify(b"another", &proof, &[[0, 1, 2]]).is_err());
    assert!(example.verdict(&proof[..proof.len() - 1]).is_err());
    assert!(example.verdict(&[&proof[..], &[0]].concat()).is_err());
}

#[test]
fn one_wrong_number_is_refused() {
    let with = |[x, y, product, sum]: [u64; 4]| {
        let mut example = Example::new(2);
        example.blocks.iter_mut().zip([x, y, product]).for_each(|(to, from)| to.values[99] = from);
        example.sums[99] = sum;
        example.verdict(&example.prove(2))
    };
    assert_eq!(with([7, 31, 217, 38]), Ok(()));
    assert_eq!(with([8, 1, 8, 9]), Err(RANGE));
    assert_eq!(with([1, 32, 32, 33]), Err(RANGE));
    assert_eq!(with([2, 3, 7, 5]), Err(RANGE));
    assert_eq!(with([2, 3, 6, 6]), Err(LINEAR));
}

/// The responses pass every test by themselves, and only the columns show the lie.
#[test]
fn responses_for_another_statement_do_not_fit_the_columns() {
    let example = Example::new(3);
    let verdict = example.verify(b"example", &example.prove(3), &[[0, 0, 2]]);
    assert_eq!(verdict, Err("its proof's responses are not those of its commitment"));
}

#[test]
fn no_byte_of_a_proof_can_change() {
    let example = Example::new(4);
    let mut rng = Rng::new(Seed::for_tests(4));
    let proof = example.prove(4);
    let random = (0..150).map(|_| rng.word() as usize % proof.len());
    for place in random.chain([0, 32, 64, 96, 103, proof.len() - 1]) {
        let mut changed = proof.clone();
        changed[place] ^= 1 << (place % 8);
        assert!(example.verdict(&changed).is_err(), "{place}");
    }
}

#[test]
fn a_witness_of_zeros_leaves_no_trace() {
    let mut example = Example::new(5);
    example.blocks.iter_mut().for_each(|block| block.values.fill(0));
    example.sums.fill(0);
    let proofs = [5, 6].map(|seed| example.prove(seed));
    assert_eq!(example.verdict(&proofs[0]), Ok(()));
    let [first, second] = proofs.each_ref().map(|proof| proof.as_chunks::<8>().0);
    let first: std::collections::HashSet<_> = first.iter().collect();
    assert!(!first.contains(&[0; 8]) && second.iter().all(|word| !first.contains(word)));
}

#[test]
fn the_queries_give_130_bits_by_exact_arithmetic() {
    assert_eq!(Code::new(1 << 15).queries(), 317);
    for len in (11..=15).map(|bits| 1 << bits) {
        let code = Code::new(len);
        let power = |base: usize| BigUint::from(base).pow(code.queries() as u32);
        assert!(power(3 * len + code.queries()) << 130 <= power(code.columns()));
    }
}
