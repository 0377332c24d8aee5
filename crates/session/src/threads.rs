//! Long tasks that are parallel inside too.

use std::sync::Mutex;

use crate::{Result, lock};

/// `work` on each of `items`, in order, and as many at once as there are threads. It stops at the
/// first error.
///
/// These are not the pool's threads: one that waits for a task would start another item meanwhile,
/// and memory would have no bound.
pub fn on_threads<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let (queue, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || lock(&queue).next();
    let run = || {
        while let Some((index, item)) = next() {
            let result = work(item);
            if result.is_err() {
                lock(&queue).by_ref().for_each(drop);
            }
            lock(&results).push((index, result));
        }
    };
    std::thread::scope(|scope| {
        (0..rayon::current_num_threads()).for_each(|_| drop(scope.spawn(run)));
    });
    let mut results = std::mem::take(&mut *lock(&results));
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
