//! Ceremonies at a reduced size. They are inside the crate, since a cheater is made of its parts.

#![allow(clippy::unwrap_used)]

mod cheaters;
mod constraints;
mod passive;
mod transcripts;
mod world;
