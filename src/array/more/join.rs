//! Joining arrays together, and cutting one apart.

use super::*;

impl<T: Element> Array<T> {
    /// Joins arrays end to end along `axis`. They must agree on every other axis.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let (a, b) = (Array::new([1.0, 2.0]), Array::new([3.0]));
    /// assert_eq!(Array::concat([&a, &b], 0).to_vec(), [1.0, 2.0, 3.0]);
    /// ```
    #[doc(alias = "cat", alias = "concatenate")]
    #[track_caller]
    pub fn concat(parts: impl IntoIterator<Item: AsRef<Self>>, axis: impl Int) -> Self {
        let parts: Vec<Self> = parts.into_iter().map(|part| part.as_ref().clone()).collect();
        Self::joined(&parts, axis.int())
    }

    #[track_caller]
    fn joined(parts: &[Self], axis: i128) -> Self {
        assert!(!parts.is_empty(), "concat: there is nothing to join");
        let first = parts[0].shape();
        let axis = resolve_axis("concat", axis, first);
        let mut shape = Dims::from(first);
        for other in parts[1..].iter().map(Self::shape) {
            assert!(
                other.len() == first.len()
                    && (0..first.len()).all(|a| a == axis || other[a] == first[a]),
                "concat: shapes {first:?} and {other:?} must be equal on every axis but {axis}"
            );
            shape[axis] = shape[axis].saturating_add(other[axis]);
        }
        room_for::<T>("concat", &shape, &[]);
        if let Some(out) = fast::concat(parts, axis, &shape) {
            return out;
        }
        let (mut out, mut start) = (Self::from_elem(&shape[..], T::default()), 0);
        for part in parts {
            let end = start + part.shape()[axis];
            out.zip_part_(|out| out.slice(axis, start..end), part, |_, new| new);
            start = end;
        }
        out
    }

    /// Joins arrays of one shape along a new axis, which is `axis` of the result.
    #[track_caller]
    pub fn stack(parts: impl IntoIterator<Item: AsRef<Self>>, axis: impl Int) -> Self {
        let parts: Vec<Self> = parts.into_iter().map(|part| part.as_ref().clone()).collect();
        assert!(!parts.is_empty(), "stack: there is nothing to join");
        let first = parts[0].shape();
        let axis = resolve_new_axis("stack", axis, first);
        for other in parts.iter().map(Self::shape) {
            assert!(other == first, "stack: shapes {first:?} and {other:?} must be equal");
        }
        Self::concat(parts.iter().map(|part| part.unsqueeze(axis)), axis)
    }

    /// Cuts `axis` into pieces of `size`. The last may be shorter.
    #[track_caller]
    pub fn split(&self, axis: impl Int, size: usize) -> Vec<Self> {
        self.split_ranges(axis, size).map(|range| self.slice(axis, range)).collect()
    }

    #[track_caller]
    pub(crate) fn split_ranges(
        &self,
        axis: impl Int,
        size: usize,
    ) -> impl Iterator<Item = std::ops::Range<usize>> {
        let len = self.shape()[resolve_axis("split", axis, self.shape())];
        assert!(size > 0, "split: cannot cut shape {:?} into pieces of size 0", self.shape());
        (0..len.max(1)).step_by(size).map(move |start| start..start.saturating_add(size))
    }
}

impl<T> AsRef<Array<T>> for Array<T> {
    fn as_ref(&self) -> &Self {
        self
    }
}
