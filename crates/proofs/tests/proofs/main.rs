//! True statements are accepted, and each way of being false is refused for its own reason.

#![allow(clippy::unwrap_used)]

mod integers;
mod ligero;
mod one_of_many;

const LEN: usize = 2048;

const RANGE: &str = "its proof shows a secret out of range, or a wrong product";
const LINEAR: &str = "its proof shows secrets that do not give its messages";
