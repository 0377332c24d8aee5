//! How a key was made, as its record says.

use serde::{Deserialize, Serialize};

use crate::named::named;

/// How a key is made, or a modulus tested.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Method {
    /// How the parties multiply.
    pub protocol: Protocol,
    /// What a corrupt party is assumed to do.
    pub security: Security,
    /// How the parties tell a biprime.
    pub test: Test,
}

named! {
    /// How the parties multiply secret numbers.
    Protocol {
        /// The fastest that withstands one party fewer than the quorum.
        #[default]
        Auto = "auto",
        /// Replicated sharing: a quorum of 2 to 4 against cheaters, and 2 of 3 against curious parties.
        Replicated = "replicated",
        /// Shamir sharing, against curious parties only: 3 to 64 parties and a quorum of at most half, rounded up.
        Shamir = "shamir",
        /// Oblivious transfer, which needs no honest majority: two parties against a cheater, and 2 to 16 with any quorum against curious parties.
        Ot = "ot",
        /// Threshold lattice encryption, which needs no honest majority: a key for 2 to 64 parties with any quorum, or a modulus among up to 4,096.
        Lattice = "lattice",
    }
}

named! {
    /// What a corrupt party is assumed to do.
    Security {
        /// It may send anything. The others then stop, or get a right result.
        #[default]
        Active = "active",
        /// It follows the protocol, and tries to learn from what it sees.
        Passive = "passive",
        /// One of four may send anything, and cannot even stop the others. For tests of chosen factors only.
        Robust = "robust",
    }
}

named! {
    /// How the parties tell that a modulus is the product of two primes.
    Test {
        /// The fastest for the protocol.
        #[default]
        Auto = "auto",
        /// The distributed Miller-Rabin test.
        MillerRabin = "miller-rabin",
        /// The test of Boneh and Franklin.
        BonehFranklin = "boneh-franklin",
    }
}
