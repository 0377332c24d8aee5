//! Which of a slow test's cases are run.

/// Whether this is `./check --full`, which takes all cases.
pub fn is_full() -> bool {
    std::env::var_os("BIPRIME_FULL_CHECK").is_some()
}

/// The first for `./check`, and the second for `./check --full`.
pub fn quick_or_full<T>(quick: T, full: T) -> T {
    if is_full() { full } else { quick }
}

/// Where a sample of cases starts. `./check` takes it from the commit, so that no case is left out for ever.
///
/// # Panics
/// If `BIPRIME_OFFSET` is no number.
pub fn offset() -> usize {
    let given = std::env::var("BIPRIME_OFFSET").ok();
    given.map_or(0, |offset| offset.parse().expect("BIPRIME_OFFSET is a number"))
}

/// Every `stride`-th of the `cases` from the [`offset`], and at least one; or all in `./check --full`.
pub fn thinned<T>(stride: usize, cases: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    let cases = Vec::from_iter(cases);
    let stride = quick_or_full(stride.min(cases.len()).max(1), 1);
    cases.into_iter().skip(offset() % stride).step_by(stride)
}
