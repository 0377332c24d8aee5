/// Where a ceremony stands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Progress {
    /// Looking for a modulus. Each candidate has the same small chance, so there is no fixed end.
    Searching {
        /// How many have been tried.
        candidates: u64,
        /// How many it takes on average.
        expected: u64,
    },
    /// Testing a likely modulus.
    Testing,
    /// Proving that this party's messages were honest.
    Proving,
    /// Checking the parties' openings or proofs.
    Checking {
        /// How many are checked.
        done: usize,
        /// How many there are.
        total: usize,
    },
    /// Sharing the private exponent.
    Sharing,
}

/// How much a search took.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Effort {
    /// Moduli that were opened.
    pub candidates: u64,
    /// Moduli that reached an exponentiation.
    pub tested: u64,
    /// Where the last modulus that was found stands among those opened, from 1.
    pub position: u64,
    /// Where it stands on average.
    pub expected: u64,
}
