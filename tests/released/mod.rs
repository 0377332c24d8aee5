//! What a release has promised to programs still holds. See `docs/promises.md`.

mod benchmarks;
mod command_lines;
mod fields;
mod reports;
mod service;
mod snapshot;
