//! Shapes: the rule by which two of them broadcast, and what a reduction makes of one.

use super::Dims;

/// Whether `shape` can be stretched to `target`: lined up from the right, each of its sizes is
/// the same or is 1.
pub fn broadcasts_to(shape: &[usize], target: &[usize]) -> bool {
    let mut pairs = shape.iter().rev().zip(target.iter().rev());
    shape.len() <= target.len() && pairs.all(|(&from, &to)| from == to || from == 1)
}

/// The smallest shape that both `a` and `b` can be stretched to, if there is one.
pub fn common_shape(a: &[usize], b: &[usize]) -> Option<Dims> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Dims::from(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        }
    }
    broadcasts_to(short, &shape).then_some(shape)
}

/// [`common_shape`], or a panic that names the `op`.
#[inline]
#[track_caller]
pub fn broadcast_shapes(op: &str, a: &[usize], b: &[usize]) -> Dims {
    if a == b {
        return a.into();
    }
    let Some(shape) = common_shape(a, b) else {
        panic!(
            "{op}: cannot broadcast shapes {a:?} and {b:?}: lined up from the right, sizes must be equal or 1"
        )
    };
    shape
}

/// Three sizes that describe a dense array of `shape` just as well: `[outer, len, inner]`, for all
/// the axes before `axes`, for `axes` together, and for all the axes after them.
pub fn around(shape: &[usize], axes: std::ops::Range<usize>) -> [usize; 3] {
    let parts = [&shape[..axes.start], &shape[axes.clone()], &shape[axes.end..]];
    parts.map(|sizes| sizes.iter().product())
}

/// The axes to reduce, in rising order, and whether the result keeps them with size 1.
#[derive(Clone)]
pub struct Reduction {
    pub axes: Dims,
    pub keepdim: bool,
}

impl Reduction {
    /// `shape` with size 1 on each reduced axis.
    pub fn kept_shape(&self, shape: &[usize]) -> Dims {
        let size = |axis| if self.axes.contains(&axis) { 1 } else { shape[axis] };
        (0..shape.len()).map(size).collect()
    }

    /// The shape of the result.
    pub fn out_shape(&self, shape: &[usize]) -> Dims {
        let sizes_left = self.other_axes(shape.len()).map(|axis| shape[axis]);
        if self.keepdim { self.kept_shape(shape) } else { sizes_left.collect() }
    }

    /// How many elements go into each element of the result.
    pub fn count(&self, shape: &[usize]) -> usize {
        self.axes.iter().map(|&axis| shape[axis]).product()
    }

    /// An order of the axes that puts the reduced ones last.
    pub fn reduced_last(&self, ndim: usize) -> Dims {
        self.other_axes(ndim).chain(self.axes.iter().copied()).collect()
    }

    fn other_axes(&self, ndim: usize) -> impl Iterator<Item = usize> {
        (0..ndim).filter(|axis| !self.axes.contains(axis))
    }
}
