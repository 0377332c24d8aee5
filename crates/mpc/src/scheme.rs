//! The choice of a back end. Every `match` on it names each back end, so that the compiler lists
//! what a new one has to decide.

use crate::Layout;

/// A way to multiply, and the coalitions that it withstands. Below, t is the `threshold`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scheme {
    /// Replicated sharing among three parties, of which one may be semi-honest.
    Replicated,
    /// Shamir sharing among 2t + 1 parties, of which t may be semi-honest.
    Shamir {
        /// How many semi-honest parties may collude.
        threshold: usize,
    },
    /// Replicated sharing with verified products among 2t + 1 parties, of which t may be
    /// malicious. It has security with abort.
    Verified {
        /// How many malicious parties may collude: at most [`Scheme::MAX_CHEATERS`].
        threshold: usize,
    },
    /// Oblivious transfer among t + 1 parties, of which t may be semi-honest.
    Gilboa {
        /// How many semi-honest parties may collude.
        threshold: usize,
    },
    /// Threshold Ring-LWE encryption among t + 1 parties, of which t may be semi-honest.
    Lattice {
        /// How many semi-honest parties may collude.
        threshold: usize,
    },
}

impl Scheme {
    /// The largest threshold of [`Self::Verified`]. A threshold of 4 would take C(9, 4) = 126
    /// pieces, which is more than [`Layout::MAX_PIECES`].
    pub const MAX_CHEATERS: usize = 3;

    /// The size of the largest coalition that learns nothing.
    pub fn threshold(self) -> usize {
        match self {
            Self::Replicated => 1,
            Self::Shamir { threshold }
            | Self::Verified { threshold }
            | Self::Gilboa { threshold }
            | Self::Lattice { threshold } => threshold,
        }
    }

    /// Who holds which piece.
    pub fn layout(self) -> Layout {
        let threshold = self.threshold();
        match self {
            Self::Replicated | Self::Shamir { .. } => {
                Layout::one_holder_each(2 * threshold + 1, threshold)
            }
            Self::Verified { .. } => Layout::replicated(2 * threshold + 1, threshold),
            Self::Gilboa { .. } | Self::Lattice { .. } => {
                Layout::one_holder_each(threshold + 1, threshold)
            }
        }
    }
}
