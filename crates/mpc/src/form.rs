//! The two ways to multiply many factors. [`crate::product`] has both.

/// How to compute a product of m factors.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    /// m − 1 multiplications, in ⌈log₂ m⌉ rounds.
    Tree,
    /// 3m − 1 multiplications in three rounds. Every factor must be a unit.
    ConstantRound,
}
