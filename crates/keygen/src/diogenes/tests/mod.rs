//! Ceremonies at a reduced size. They are inside the crate, since a cheater is made of its parts.

#![allow(clippy::unwrap_used)]

mod any_quorum;
mod cheaters;
mod constraints;
mod passive;
mod transcripts;
mod world;

use biprime_testing::thinned;
