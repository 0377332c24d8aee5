//! Long tasks that are parallel inside too.

use std::sync::Mutex;

use rayon::ThreadPoolBuilder;

use crate::{Error, ErrorKind, Result, lock};

/// `work` on each of `items`, in order, and as many at once as there are threads. It stops at the
/// first error.
///
/// Each of those has a pool of its own. In a shared one, a thread that waits for a task would start
/// another item meanwhile, and memory would have no bound.
pub fn on_threads<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let queue = Mutex::new(items.iter().enumerate());
    let results = Mutex::new(Vec::new());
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
    let threads = rayon::current_num_threads();
    let at_once = threads.min(items.len());
    // Twice its share, so that the last items do not leave cores idle.
    let pool = |_| ThreadPoolBuilder::new().num_threads(threads.min(2 * threads / at_once)).build();
    let pools = (0..at_once).map(pool).collect::<std::result::Result<Vec<_>, _>>();
    let pools = pools.map_err(|cause| {
        Error::new(ErrorKind::Unable, [], format!("cannot start threads: {cause}"))
    })?;
    std::thread::scope(|scope| {
        pools.iter().for_each(|pool| drop(scope.spawn(|| pool.install(run))));
    });
    let mut results = std::mem::take(&mut *lock(&results));
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
