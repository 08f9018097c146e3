//! A vector that needs no heap while it is short, as shapes and strides nearly always are.

use std::fmt;
use std::ops::{Deref, DerefMut};

const INLINE: usize = 5;

#[derive(Clone)]
pub enum SmallVec<T> {
    Inline(u32, [T; INLINE]),
    Heap(Vec<T>),
}

impl<T: Copy + Default> SmallVec<T> {
    #[inline]
    pub fn new() -> Self {
        Self::Inline(0, [T::default(); INLINE])
    }

    #[inline]
    pub fn push(&mut self, value: T) {
        match self {
            Self::Inline(len, values) if (*len as usize) < INLINE => {
                values[*len as usize] = value;
                *len += 1;
            }
            _ => self.push_on_heap(value),
        }
    }

    #[cold]
    #[inline(never)]
    fn push_on_heap(&mut self, value: T) {
        match self {
            Self::Inline(_, values) => *self = Self::Heap([&values[..], &[value]].concat()),
            Self::Heap(values) => values.push(value),
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        match self {
            Self::Inline(len, _) => *len -= 1,
            Self::Heap(values) => _ = values.pop(),
        }
        Some(last)
    }

    pub fn insert(&mut self, index: usize, value: T) {
        self.push(value);
        self[index..].rotate_right(1);
    }

    pub fn remove(&mut self, index: usize) {
        self[index..].rotate_left(1);
        self.pop();
    }
}

impl<T: Copy + Default> FromIterator<T> for SmallVec<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut vec = Self::new();
        values.into_iter().for_each(|value| vec.push(value));
        vec
    }
}

impl<T: Copy + Default> From<&[T]> for SmallVec<T> {
    #[inline]
    fn from(values: &[T]) -> Self {
        values.iter().copied().collect()
    }
}

impl<T> Deref for SmallVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Inline(len, values) => &values[..*len as usize],
            Self::Heap(values) => values,
        }
    }
}

impl<T> DerefMut for SmallVec<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Inline(len, values) => &mut values[..*len as usize],
            Self::Heap(values) => values,
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for SmallVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn behaves_like_a_vec_on_both_sides_of_the_inline_limit() {
        let (mut small, mut vec) = (SmallVec::new(), Vec::new());
        for i in 0..2 * INLINE {
            small.insert(i / 2, i);
            vec.insert(i / 2, i);
            assert_eq!(*small, *vec);
        }
        for i in (0..2 * INLINE).rev() {
            small.remove(i / 3);
            vec.remove(i / 3);
            assert_eq!(*small, *vec);
        }
        assert_eq!(small.pop(), None);
    }
}
