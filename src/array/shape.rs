//! Shapes, and the rule by which two of them broadcast.

/// A shape, strides, or a list of axes. Read it as a `Vec<usize>`.
pub type Dims = crate::fast::SmallVec<usize>;

/// The number of elements in `shape`. Refuses a shape whose sizes, strides or bytes overflow.
#[track_caller]
pub fn checked_len<T>(op: &str, shape: &[usize]) -> usize {
    let bytes =
        shape.iter().try_fold(size_of::<T>(), |bytes, &size| bytes.checked_mul(size.max(1)));
    let fits = bytes.is_some_and(|bytes| isize::try_from(bytes).is_ok());
    assert!(fits, "{op}: shape {shape:?} is too large: its size overflows");
    shape.iter().product()
}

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
