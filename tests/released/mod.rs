//! What a release has promised to programs still holds. See `docs/promises.md`.

mod asking;
mod benchmarks;
mod command_lines;
mod fields;
mod private_data;
mod reports;
mod service;
mod snapshot;
