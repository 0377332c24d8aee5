//! Circuits on numbers that are given bit by bit: plane i holds bit i of each.
//!
//! See section 5 of Bogdanov, Niitsoo, Toft and Willemson, "High-performance secure multi-party
//! computation for data mining applications", and `docs/protocols/compute.md`.

use biprime_session::Result;

use crate::Bits;

/// Of a run of places in an adder, the signal that says whether it makes a carry of its own.
const GENERATE: usize = 0;

/// The signal that says whether the run passes an incoming carry on.
const PROPAGATE: usize = 1;

/// Algorithm 3: plane i is the OR of all planes from i up, in log n rounds. It is computed as the
/// complement of the AND of their complements.
pub async fn prefix_or(planes: &[Bits]) -> Result<Vec<Bits>> {
    let mut all_clear: Vec<Bits> = planes.iter().rev().map(|plane| !plane).collect();
    for level in sklansky_levels(planes.len()) {
        let pairs: Vec<_> =
            level.iter().map(|&(at, below)| (&all_clear[at], &all_clear[below])).collect();
        for (&(at, _), both) in level.iter().zip(Bits::and_all(&pairs).await?) {
            all_clear[at] = both;
        }
    }
    Ok(all_clear.iter().rev().map(|plane| !plane).collect())
}

/// Algorithm 4: only each number's most significant set bit. For the prefix-OR p, plane i is
/// p_i ⊕ p_(i+1).
pub async fn leading_one(planes: &[Bits]) -> Result<Vec<Bits>> {
    let mut ones = prefix_or(planes).await?;
    (1..ones.len()).for_each(|at| ones[at - 1] = &ones[at - 1] ^ &ones[at]);
    Ok(ones)
}

/// The sums of equally long numbers, with one more plane for the last carry. Plane i is
/// a_i ⊕ b_i ⊕ c_(i−1), where c_i is the carry out of place i.
pub async fn add(left: &[Bits], right: &[Bits]) -> Result<Vec<Bits>> {
    let carries = carries(left, right, &(0..left.len()).collect::<Vec<_>>()).await?;
    let mut sum: Vec<Bits> = left.iter().zip(right).map(|(left, right)| left ^ right).collect();
    sum[1..].iter_mut().zip(&carries).for_each(|(bit, carry)| *bit = &*bit ^ carry);
    sum.extend(carries.into_iter().next_back());
    Ok(sum)
}

/// CarryBits: the carry out of each `wanted` place of a sum, in 1 + log n rounds.
///
/// This is a carry-lookahead adder. Place i generates g = a_i ∧ b_i and propagates p = a_i ⊕ b_i. A
/// run (g, p) joins the run (g′, p′) below it to (g ⊕ (p ∧ g′), p ∧ p′). The carry out of place i
/// is the g of the run from 0 to i.
pub async fn carries(left: &[Bits], right: &[Bits], wanted: &[usize]) -> Result<Vec<Bits>> {
    let len = wanted.iter().map(|at| at + 1).fold(0, usize::max);
    // From the last level back, keep only the gates whose outputs are ever read.
    let mut is_read = vec![[false; 2]; len];
    wanted.iter().for_each(|&at| is_read[at][GENERATE] = true);
    let mut plan = Vec::new();
    for level in sklansky_levels(len).into_iter().rev() {
        let both_signals = |(at, below)| [GENERATE, PROPAGATE].map(|signal| (at, below, signal));
        let all_gates = level.into_iter().flat_map(both_signals);
        let gates: Vec<_> = all_gates.filter(|&(at, _, signal)| is_read[at][signal]).collect();
        for &(at, below, signal) in &gates {
            is_read[at][PROPAGATE] = true;
            is_read[below][signal] = true;
        }
        plan.push(gates);
    }

    let pairs: Vec<_> = left.iter().zip(right).take(len).collect();
    let generated = Bits::and_all(&pairs).await?;
    let mut runs: Vec<[Bits; 2]> = generated
        .into_iter()
        .zip(pairs)
        .map(|(carry, (left, right))| [carry, left ^ right])
        .collect();
    for gates in plan.into_iter().rev() {
        let pairs: Vec<_> = gates
            .iter()
            .map(|&(at, below, signal)| (&runs[at][PROPAGATE], &runs[below][signal]))
            .collect();
        for (&(at, _, signal), both) in gates.iter().zip(Bits::and_all(&pairs).await?) {
            runs[at][signal] = if signal == GENERATE { &runs[at][GENERATE] ^ &both } else { both };
        }
    }
    Ok(wanted.iter().map(|&at| runs[at][GENERATE].clone()).collect())
}

/// `chosen` where `condition` is set, and elsewhere `otherwise`, in one round:
/// otherwise ⊕ (condition ∧ (chosen ⊕ otherwise)).
pub async fn select(condition: &Bits, chosen: &[Bits], otherwise: &[Bits]) -> Result<Vec<Bits>> {
    let changes: Vec<Bits> = chosen.iter().zip(otherwise).map(|(new, old)| new ^ old).collect();
    let pairs: Vec<_> = changes.iter().map(|change| (condition, change)).collect();
    let changes = Bits::and_all(&pairs).await?;
    Ok(changes.iter().zip(otherwise).map(|(change, old)| change ^ old).collect())
}

/// The AND of the `planes`, of which there is at least one, in log n rounds.
pub async fn all(mut planes: Vec<Bits>) -> Result<Bits> {
    while planes.len() > 1 {
        let (pairs, unpaired) = planes.as_chunks::<2>();
        let pairs = Vec::from_iter(pairs.iter().map(|[left, right]| (left, right)));
        let mut halved = Bits::and_all(&pairs).await?;
        halved.extend_from_slice(unpaired);
        planes = halved;
    }
    Ok(planes.remove(0))
}

/// Their OR.
pub async fn any(planes: Vec<Bits>) -> Result<Bits> {
    Ok(!&all(planes.iter().map(|plane| !plane).collect()).await?)
}

/// Their XOR, without a message.
pub fn xor<'a>(mut planes: impl Iterator<Item = &'a Bits>) -> Bits {
    let first = planes.next().expect("there is a plane").clone();
    planes.fold(first, |sum, plane| &sum ^ plane)
}

/// For each number that the `planes` can spell, where they spell it and `enabled` is set.
pub async fn one_hot(planes: &[Bits], enabled: Bits) -> Result<Vec<Bits>> {
    let mut cases = vec![enabled];
    for plane in planes {
        let set = Bits::and_all(&Vec::from_iter(cases.iter().map(|case| (case, plane)))).await?;
        cases.iter_mut().zip(&set).for_each(|(case, set)| *case = &*case ^ set);
        cases.extend(set);
    }
    Ok(cases)
}

/// Sklansky's prefix network. Each level lists pairs of a place and the last place below its run:
/// the run that ends at the first takes in the run that ends at the second.
fn sklansky_levels(len: usize) -> Vec<Vec<(usize, usize)>> {
    let level = |level| {
        (0..len)
            .filter(|at| at >> level & 1 == 1)
            .map(|at| (at, (at >> level << level) - 1))
            .collect()
    };
    (0..len.next_power_of_two().ilog2()).map(level).collect()
}
