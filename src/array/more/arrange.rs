//! Flattening, padding, rolling and repeating: new arrangements, made of views, `take` and `concat`.
//! The functions at the end work out the sizes and indices, for tensors too.

use std::ops::Mul;

use super::*;

impl<T: Element> Array<T> {
    /// Merges the axes from `start` to `end`, both included, into one.
    #[track_caller]
    pub fn flatten(&self, start: impl Int, end: impl Int) -> Self {
        let shape = if self.ndim() == 0 { &[1] } else { self.shape() };
        let start = resolve_axis("flatten", start, shape);
        let end = resolve_axis("flatten", end, shape);
        assert!(start <= end, "flatten: axis {start} of shape {shape:?} comes after axis {end}");
        let merged = shape[start..=end].iter().product();
        self.reshape_to(&[&shape[..start], &[merged], &shape[end + 1..]].concat())
    }

    /// Each index of `axis` in turn, without that axis: `unbind(0)` gives the rows of a matrix.
    #[track_caller]
    pub fn unbind(&self, axis: impl Int) -> Vec<Self> {
        let axis = resolve_axis("unbind", axis, self.shape());
        (0..self.shape()[axis]).map(|index| self.select(axis, index)).collect()
    }

    /// Cuts `axis` into at most `count` pieces of one size, except that the last may be shorter.
    /// The axis comes last, as in PyTorch, and unlike in [`split`](Self::split).
    #[track_caller]
    pub fn chunk(&self, count: usize, axis: impl Int) -> Vec<Self> {
        self.split(axis, chunk_size(self.shape(), count, axis.int()))
    }

    /// Surrounds the array with `value`. `before` and `after` hold one width for each axis, the
    /// first axis first.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let padded = Array::new([[1.0, 2.0]]).pad([0, 1], [1, 0], 9.0);
    /// assert_eq!(padded, Array::new([[9.0, 1.0, 2.0], [9.0, 9.0, 9.0]]));
    /// ```
    #[track_caller]
    pub fn pad(&self, before: impl Ints, after: impl Ints, value: T) -> Self {
        let mut out = self.clone();
        for (axis, [before, after]) in borders(self.shape(), &before.ints(), &after.ints(), value) {
            out = Self::concat([before, out, after], axis);
        }
        out
    }

    /// Moves each element `shift` places along `axis`. Those that fall off one end come back at
    /// the other: a shift of 1 turns `[1, 2, 3]` into `[3, 1, 2]`.
    #[track_caller]
    pub fn roll(&self, shift: impl Int, axis: impl Int) -> Self {
        self.take(axis, rolled_indices(self.shape(), shift.int(), axis.int()))
    }

    /// Lays `counts[i]` copies of the whole array along axis `i`: twice `[1, 2]` is `[1, 2, 1, 2]`.
    /// With more counts than axes, the new axes come first.
    #[doc(alias = "tile")]
    #[track_caller]
    pub fn repeat(&self, counts: impl Ints) -> Self {
        let [spaced, copies, merged] = repeat_shapes::<T>(self.shape(), &counts.ints());
        self.reshape(spaced).expand(copies).reshape(merged)
    }

    /// The main diagonal of a matrix, or of each in a batch: the last two axes become one.
    #[track_caller]
    pub fn diagonal(&self) -> Self {
        let (end, step) = diagonal_steps(self.shape());
        self.flatten(-2, -1).slice_step(-1, ..end, step)
    }

    /// The table of products of two vectors: `out[i, j] = self[i]·other[j]`.
    #[track_caller]
    pub fn outer(&self, other: impl Operand<Self>) -> Self
    where
        T: Mul<Output = T>,
    {
        check_outer(self.shape(), other.operand().shape());
        self.unsqueeze(1) * other
    }

    /// The index of each element that is not zero or `false`, in row-major order. The result has
    /// a row for each such element, and a column for each axis.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// assert_eq!(Array::new([[0.0, 5.0], [7.0, 0.0]]).nonzero(), Array::from([[0, 1], [1, 0]]));
    /// ```
    #[doc(alias = "argwhere")]
    pub fn nonzero(&self) -> Array<usize> {
        let found = Vec::from_iter(self.iter().enumerate().filter(|&(_, x)| x != T::default()));
        let dense = Layout::dense(self.shape());
        Array::from_fn([found.len(), self.ndim()], |at| {
            let (position, axis) = (found[at[0]].0, at[1]);
            position / dense.strides[axis] % dense.shape[axis]
        })
    }
}

#[track_caller]
pub fn chunk_size(shape: &[usize], count: usize, axis: i128) -> usize {
    assert!(count > 0, "chunk: cannot cut shape {shape:?} into 0 pieces");
    shape[resolve_axis("chunk", axis, shape)].div_ceil(count).max(1)
}

/// Each axis that is to be padded, with the blocks to join before and after it. A block also
/// covers the padding of the earlier axes.
#[track_caller]
pub fn borders<T: Element>(
    shape: &[usize],
    before: &[i128],
    after: &[i128],
    value: T,
) -> Vec<(usize, [Array<T>; 2])> {
    let fits = |widths: &[i128]| widths.len() == shape.len() && widths.iter().all(|&w| w >= 0);
    assert!(
        fits(before) && fits(after),
        "pad: shape {shape:?} needs a width of 0 or more for each axis, not {before:?} and {after:?}"
    );
    let grown = |a: usize| shape[a].int().saturating_add(before[a]).saturating_add(after[a]);
    let padded = resolve_shape::<T>("pad", &Vec::from_iter((0..shape.len()).map(grown)));
    let block = |axis: usize, width: i128| {
        Array::from_elem([&padded[..axis], &[width as usize], &shape[axis + 1..]].concat(), value)
    };
    let axes = (0..shape.len()).filter(|&axis| padded[axis] > shape[axis]);
    axes.map(|axis| (axis, [block(axis, before[axis]), block(axis, after[axis])])).collect()
}

/// Place i gets the element from `shift` places earlier, counting round the circle.
#[track_caller]
pub fn rolled_indices(shape: &[usize], shift: i128, axis: i128) -> Array<usize> {
    let len = shape[resolve_axis("roll", axis, shape)].int();
    (0..len).map(|i| (i - shift % len).rem_euclid(len) as usize).collect()
}

/// To repeat is to put an axis of size 1 before each axis, expand it, and merge the two. These are
/// the three shapes: for `[n]` and a count of c, `[1, n]`, `[c, n]` and `[c·n]`.
#[track_caller]
pub fn repeat_shapes<T>(shape: &[usize], counts: &[i128]) -> [Vec<usize>; 3] {
    assert!(
        counts.len() >= shape.len() && counts.iter().all(|&count| count >= 0),
        "repeat: shape {shape:?} needs a count of 0 or more for each axis, not {counts:?}"
    );
    let sizes = [&vec![1; counts.len() - shape.len()], shape].concat();
    let copies = Vec::from_iter(counts.iter().zip(&sizes).flat_map(|(&c, &n)| [c, n.int()]));
    let copies = resolve_shape::<T>("repeat", &copies).to_vec();
    let merged = copies.chunks(2).map(|pair| pair[0] * pair[1]).collect();
    [sizes.iter().flat_map(|&size| [1, size]).collect(), copies, merged]
}

/// Where the diagonal ends in a flattened matrix, and its step: one row down, one column right.
#[track_caller]
pub fn diagonal_steps(shape: &[usize]) -> (usize, usize) {
    let &[.., rows, columns] = shape else {
        panic!("diagonal: shape {shape:?} needs at least two axes")
    };
    (rows.min(columns) * (columns + 1), columns + 1)
}

#[track_caller]
pub fn check_outer(a: &[usize], b: &[usize]) {
    assert!(a.len() == 1 && b.len() == 1, "outer: shapes {a:?} and {b:?} must both be vectors");
}
