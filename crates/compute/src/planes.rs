//! Circuits on numbers that are given bit by bit: plane i holds bit i of each.

use biprime_session::Result;

use crate::Bits;

/// Algorithm 3: plane i is the OR of all planes from i up, in log n rounds.
pub async fn prefix_or(planes: &[Bits]) -> Result<Vec<Bits>> {
    let mut clear: Vec<Bits> = planes.iter().rev().map(|plane| !plane).collect();
    for level in levels(planes.len()) {
        let pairs: Vec<_> = level.iter().map(|&(at, below)| (&clear[at], &clear[below])).collect();
        for (&(at, _), both) in level.iter().zip(Bits::and_all(&pairs).await?) {
            clear[at] = both;
        }
    }
    Ok(clear.iter().rev().map(|plane| !plane).collect())
}

/// Algorithm 4: only each number's most significant set bit.
pub async fn leading_one(planes: &[Bits]) -> Result<Vec<Bits>> {
    let mut ones = prefix_or(planes).await?;
    (1..ones.len()).for_each(|at| ones[at - 1] = &ones[at - 1] ^ &ones[at]);
    Ok(ones)
}

/// The sums of equally long numbers, with one more plane for the last carry.
pub async fn add(left: &[Bits], right: &[Bits]) -> Result<Vec<Bits>> {
    let carries = carries(left, right, &(0..left.len()).collect::<Vec<_>>()).await?;
    let mut sum: Vec<Bits> = left.iter().zip(right).map(|(left, right)| left ^ right).collect();
    sum[1..].iter_mut().zip(&carries).for_each(|(bit, carry)| *bit = &*bit ^ carry);
    sum.extend(carries.into_iter().next_back());
    Ok(sum)
}

/// CarryBits: the carry out of each `wanted` place of a sum, in 1 + log n rounds.
pub async fn carries(left: &[Bits], right: &[Bits], wanted: &[usize]) -> Result<Vec<Bits>> {
    let len = wanted.iter().map(|at| at + 1).fold(0, usize::max);
    // From the last level back: which runs' carries, and whether they pass one on, are ever read.
    let mut is_read = vec![[false; 2]; len];
    wanted.iter().for_each(|&at| is_read[at][0] = true);
    let mut plan = Vec::new();
    for level in levels(len).into_iter().rev() {
        let sides = level.into_iter().flat_map(|(at, below)| [0, 1].map(|side| (at, below, side)));
        let gates: Vec<_> = sides.filter(|&(at, _, side)| is_read[at][side]).collect();
        gates
            .iter()
            .for_each(|&(at, below, side)| (is_read[at][1], is_read[below][side]) = (true, true));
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
        let pairs: Vec<_> =
            gates.iter().map(|&(at, below, side)| (&runs[at][1], &runs[below][side])).collect();
        for (&(at, _, side), both) in gates.iter().zip(Bits::and_all(&pairs).await?) {
            runs[at][side] = if side == 0 { &runs[at][0] ^ &both } else { both };
        }
    }
    Ok(wanted.iter().map(|&at| runs[at][0].clone()).collect())
}

/// `chosen` where `condition` is set, and elsewhere `otherwise`, in one round.
pub async fn select(condition: &Bits, chosen: &[Bits], otherwise: &[Bits]) -> Result<Vec<Bits>> {
    let changes: Vec<Bits> = chosen.iter().zip(otherwise).map(|(new, old)| new ^ old).collect();
    let changes =
        Bits::and_all(&changes.iter().map(|change| (condition, change)).collect::<Vec<_>>())
            .await?;
    Ok(changes.iter().zip(otherwise).map(|(change, old)| change ^ old).collect())
}

/// Sklansky's network: at each level, the places that take in the run which ends just below theirs.
fn levels(len: usize) -> Vec<Vec<(usize, usize)>> {
    let level = |level| {
        (0..len)
            .filter(|at| at >> level & 1 == 1)
            .map(|at| (at, (at >> level << level) - 1))
            .collect()
    };
    (0..len.next_power_of_two().ilog2()).map(level).collect()
}
