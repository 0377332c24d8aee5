use std::ops::{Deref, DerefMut};

use crate::wipe;

/// Plain values that are wiped on drop, as fast as memory can be written.
#[derive(Clone, Default)]
pub struct Wiped<T: Copy + Default>(Box<[T]>);

impl<T: Copy + Default> Wiped<T> {
    /// `len` times the default value.
    pub fn zeros(len: usize) -> Self {
        Self(vec![T::default(); len].into())
    }

    /// `len` values, each made from its index.
    pub fn from_fn(len: usize, make: impl FnMut(usize) -> T) -> Self {
        Self((0..len).map(make).collect())
    }

    /// Each of `values`, changed.
    #[inline(always)]
    pub fn map<S: Copy>(values: &[S], change: impl Fn(S) -> T) -> Self {
        values.iter().map(|&value| change(value)).collect()
    }

    /// Two lists, combined place by place.
    #[inline(always)]
    pub fn zip(left: &[T], right: &[T], combine: impl Fn(T, T) -> T) -> Self {
        left.iter().zip(right).map(|(&left, &right)| combine(left, right)).collect()
    }

    /// The parts, one after another.
    pub fn concat(parts: &[&[T]]) -> Self {
        Self(parts.concat().into())
    }
}

impl<T: Copy + Default> FromIterator<T> for Wiped<T> {
    #[inline(always)]
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl<T: Copy + Default> Deref for Wiped<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Copy + Default> DerefMut for Wiped<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Copy + Default> Drop for Wiped<T> {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}
