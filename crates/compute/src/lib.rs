//! Three parties compute on private data, and one of them may be semi-honest.
//! Internal to biprime: no interface here is stable. See `docs/protocols/compute.md`.
//!
//! Algorithms are those of Bogdanov, Niitsoo, Toft and Willemson, "High-performance secure
//! multi-party computation for data mining applications", here on replicated shares.
//!
//! A secret is x = x_0 + x_1 + x_2, and party i holds the *components* x_i and x_(i+1), with
//! indices modulo 3. It is also the sum of two *halves*: party 0 knows h_0 = x_0 + x_1, and the
//! other two know h_1 = x_2. A *plane* is a bit slice: one bit of each number of a vector.
//!
//! ```
//! use biprime_compute::{Order, Trio};
//! use biprime_session::{Party, Simulator};
//!
//! let run = Simulator::new(3)?.run(|session| async move {
//!     let trio = Trio::start(&session).await?;
//!     let own = [session.me().number() as u32, 7];
//!     let x = trio.input(Party::at(0), 2, &own).await?;
//!     let y = trio.input(Party::at(1), 2, &own).await?;
//!     let z = &(&x * &y).await? + &x;
//!     z.less(&(&y * 2), Order::Unsigned).await?.open().await
//! });
//! assert_eq!(run.outputs()?[2], [true, false]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bits;
mod compare;
mod component;
mod convert;
mod divide;
mod goldschmidt;
pub mod kmeans;
mod modular;
pub mod planes;
pub mod power;
mod runs;
mod shared;
mod short;
mod shuffle;
mod sort;
pub mod statistics;
pub mod tables;
mod trio;
mod wide;
mod word;

pub use bits::Bits;
pub use compare::{Order, least};
pub use modular::Modular;
pub use shared::Shared;
pub use short::length_of;
pub use shuffle::Shuffle;
pub use sort::Sorting;
pub use trio::Trio;
pub use word::{Counting, Integer, Word};
