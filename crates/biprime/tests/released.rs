//! Names every public item of the releases, with its signature. The test is that this compiles.
//! See `docs/promises.md`.

// A deprecated item is still there, and the lines are written by a program.
#![allow(dead_code, deprecated, drop_bounds, irrefutable_let_patterns, unused_imports, clippy::all)]

include!("../../../tests/released/rust.txt");
