//! Joining arrays together.

use super::layout::checked_len;
use super::{Array, Dims, Int, resolve_axis};
use crate::element::Element;
use crate::kernel::Buffer;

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
        let mut out = Self::from_buffer(Buffer::stale(checked_len::<T>("concat", &shape)), &shape);
        let mut start = 0;
        for part in &parts {
            let end = start + part.shape()[axis];
            out.assign(|out| out.slice(axis, start..end), part);
            start = end;
        }
        out
    }

    /// Joins arrays of one shape along a new axis, which is `axis` of the result.
    #[track_caller]
    pub fn stack(parts: impl IntoIterator<Item: AsRef<Self>>, axis: impl Int) -> Self {
        let parts: Vec<Self> = parts.into_iter().map(|part| part.as_ref().clone()).collect();
        assert!(!parts.is_empty(), "stack: there is nothing to join");
        let (first, axis) = (parts[0].shape(), parts[0].new_axis("stack", axis));
        for other in parts.iter().map(Self::shape) {
            assert!(other == first, "stack: shapes {first:?} and {other:?} must be equal");
        }
        Self::concat(parts.iter().map(|part| part.unsqueeze(axis)), axis)
    }
}

impl<T> AsRef<Array<T>> for Array<T> {
    fn as_ref(&self) -> &Self {
        self
    }
}
