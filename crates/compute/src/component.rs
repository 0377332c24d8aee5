//! One component of a vector of secrets.

use std::ops::{Deref, Range};
use std::sync::Arc;

use biprime_math::Wiped;

use crate::Word;

/// Words that never change, so that clones and slices need no copy. The last of those wipes them.
#[derive(Clone)]
pub struct Component<W: Word> {
    whole: Arc<Wiped<W>>,
    range: Range<usize>,
}

impl<W: Word> Component<W> {
    pub fn slice(&self, range: Range<usize>) -> Self {
        let start = self.range.start + range.start;
        Self { range: start..start + self[range].len(), whole: self.whole.clone() }
    }
}

impl<W: Word> From<Wiped<W>> for Component<W> {
    fn from(words: Wiped<W>) -> Self {
        Self { range: 0..words.len(), whole: Arc::new(words) }
    }
}

impl<W: Word> Deref for Component<W> {
    type Target = [W];
    #[inline(always)]
    fn deref(&self) -> &[W] {
        &self.whole[self.range.clone()]
    }
}
