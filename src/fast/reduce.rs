//! Reductions, on every core and in the widest registers.

use super::on;
use crate::array::{Array, Dims, Reduction, around};
use crate::kernel::{self, Buffer};
use crate::number::Element;

pub fn reduce<T: Element>(
    x: &Array<T>,
    axes: &Reduction,
    combine: impl Fn(T, T) -> T + Sync + Copy,
) -> Option<Array<T>> {
    on().filter(|()| !x.is_empty())?;
    Some(by_groups(x, axes, &|values, sizes| kernel::fold(values, sizes, combine)))
}

/// Folds the middle axis of values that are seen as `[outer, len, inner]`.
type Fold<'a, T> = dyn Fn(&[T], [usize; 3]) -> Buffer<T> + 'a;

/// In a dense array, neighbouring axes act as one.
fn by_groups<T: Element>(x: &Array<T>, axes: &Reduction, fold: &Fold<T>) -> Array<T> {
    // A broadcast axis repeats the same values, so they are read only once.
    let (mut distinct, mut repeats) = (x.clone(), 1);
    for axis in (0..x.ndim()).filter(|&axis| x.strides()[axis] == 0) {
        distinct.layout.shape[axis] = 1;
        repeats *= if axes.axes.contains(&axis) { x.shape()[axis] } else { 1 };
    }
    let mut result = distinct.contiguous();
    for group in axes.axes.chunk_by(|a, b| a + 1 == *b).rev() {
        let (mut shape, middle) = (Dims::from(result.shape()), group[0]..group[0] + group.len());
        let folded = fold(result.values(), around(&shape, middle.clone()));
        shape[middle].fill(1);
        result = Array::from_buffer(folded, &shape);
    }
    let mut shape = Dims::from(x.shape());
    axes.axes.iter().for_each(|&axis| shape[axis] = 1);
    let result = repeated(&result, repeats, fold).expand_to(&shape).contiguous();
    result.reshape_to(&axes.out_shape(x.shape()))
}

/// Folds `count` copies of the dense `x`, by doubling.
fn repeated<T: Element>(x: &Array<T>, count: usize, fold: &Fold<T>) -> Array<T> {
    if count == 1 {
        return x.clone();
    }
    let half = repeated(x, count / 2, fold);
    let parts = &[half.values(), half.values(), x.values()][..2 + count % 2];
    Array::from_buffer(fold(&parts.concat(), [1, parts.len(), x.len()]), x.shape())
}
