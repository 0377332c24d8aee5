use std::fmt;

/// One party of a session. Code counts parties from 0; people, and Shamir's points, from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Party(usize);

impl Party {
    /// The party at `index`, counted from 0.
    pub const fn at(index: usize) -> Self {
        Self(index)
    }

    /// The first `count` parties.
    pub fn first(count: usize) -> impl Iterator<Item = Self> + Clone + Send + use<> {
        (0..count).map(Self)
    }

    /// Counted from 0.
    pub const fn index(self) -> usize {
        self.0
    }

    /// Counted from 1.
    pub const fn number(self) -> usize {
        self.0 + 1
    }
}

impl fmt::Display for Party {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "party {}", self.number())
    }
}
