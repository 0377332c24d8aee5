//! Packed threshold Ring-LWE encryption, and multiplication among thousands of parties from it.
//! Internal to biprime: no interface here is stable. See `docs/protocols/lattice.md`.
//!
//! After Chen, Hazay, Ishai, Kashnikov, Micciancio, Riviere, shelat, Venkitasubramaniam and Wang,
//! "Diogenes: Lightweight Scalable RSA Modulus Generation with a Dishonest Majority", section V-A
//! and appendix D.
//!
//! The parties talk only to a coordinator. A letter with the index i is party i's, and the same
//! letter without one is the sum over all parties. A capital is the polynomial whose slots hold the
//! numbers of its small letter.

mod buckets;
mod generate;
mod parameters;
mod planes;
mod polynomial;
mod products;
mod relation;
mod runs;
mod scheme;
mod slots;
mod triples;

pub use buckets::Buckets;
pub use generate::{coordinate_triples, make_triples};
pub use parameters::{BUCKET_BITS, Lattice, MASK_BITS, PARTY_BITS, STATISTICAL_BITS};
pub use planes::Planes;
pub use polynomial::Sum;
pub use products::Products;
pub use relation::{Claims, Relation};
pub use runs::{Run, Runs};
pub use scheme::{Message, Public, Publics, Secret, Secrets};
pub use slots::SlotSeeds;
pub use triples::{Totals, Triples};
