//! Raising numbers to shares. Requests that wait at the same time go into the vector lanes together.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};

use biprime_math::{Kernel, Nat};
use biprime_threshold::{Operands, Partial, partials};
use tokio::sync::oneshot;

use super::holdings::Held;

struct Task {
    held: Arc<Held>,
    x: Nat,
    done: oneshot::Sender<Partial>,
}

impl Task {
    fn operands(&self) -> std::io::Result<Operands<'_>> {
        let key = self.held.share.record().key();
        let share = self.held.share.secret();
        Ok(Operands { key, share, x: &self.x, blind: self.held.blinder.next(key, share)? })
    }
}

/// The way to a thread that ends when this is dropped.
pub struct Lanes(mpsc::Sender<Task>);

impl Lanes {
    /// `on_batch` is told of each batch.
    pub fn start(on_batch: impl Fn() + Send + 'static) -> std::io::Result<Self> {
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || work(&receiver, on_batch)).map(|_| Self(sender))
    }

    pub async fn raise(&self, held: Arc<Held>, x: Nat) -> Option<Partial> {
        let (done, partial) = oneshot::channel();
        self.0.send(Task { held, x, done }).ok()?;
        partial.await.ok()
    }
}

fn work(receiver: &mpsc::Receiver<Task>, on_batch: impl Fn()) {
    let mut waiting = VecDeque::new();
    while let Some(first) = waiting.pop_front().or_else(|| receiver.recv().ok()) {
        waiting.extend(receiver.try_iter());
        // A lane takes as long as the longest, so only keys of one size go together.
        let size = |task: &Task| task.held.share.record().key().secret_bits();
        let alike = 1 + waiting.iter().filter(|task| size(task) == size(&first)).count();
        let whole_lanes =
            (alike / Kernel::LANES).clamp(1, rayon::current_num_threads()) * Kernel::LANES;
        let mut batch = vec![first];
        for task in std::mem::take(&mut waiting) {
            match batch.len() < whole_lanes && size(&task) == size(&batch[0]) {
                _ if task.done.is_closed() => {}
                true => batch.push(task),
                false => waiting.push_back(task),
            }
        }
        on_batch();
        // Without randomness there is no blind, and the batch's requests fail.
        let Ok(inputs) = batch.iter().map(Task::operands).collect() else { continue };
        let results = partials(inputs);
        batch.into_iter().zip(results).for_each(|(task, partial)| _ = task.done.send(partial));
    }
}
