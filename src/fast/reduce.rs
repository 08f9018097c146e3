//! Reductions, on every core and in the widest registers.

use super::on;
use crate::array::{Array, Dims, Reduction, around};
use crate::element::Element;
use crate::kernel::{self, Buffer};

/// `x` is not empty.
pub fn reduce<T: Element>(
    x: &Array<T>,
    axes: &Reduction,
    combine: impl Fn(T, T) -> T + Sync + Copy,
) -> Option<Array<T>> {
    on()?;
    Some(by_groups(x, axes, &|values, sizes| kernel::fold(values, sizes, combine)))
}

/// Folds the middle axis of values that are seen as `[outer, len, inner]`.
type Fold<'a, T> = dyn Fn(&[T], [usize; 3]) -> Buffer<T> + 'a;

/// In a dense array, neighbouring axes act as one.
fn by_groups<T: Element>(x: &Array<T>, axes: &Reduction, fold: &Fold<T>) -> Array<T> {
    let mut result = x.contiguous();
    for group in axes.axes.chunk_by(|a, b| a + 1 == *b).rev() {
        let (mut shape, middle) = (Dims::from(result.shape()), group[0]..group[0] + group.len());
        let folded = fold(result.values(), around(&shape, middle.clone()));
        shape[middle].fill(1);
        result = Array::from_buffer(folded, &shape);
    }
    result.reshape_to(&axes.out_shape(x.shape()))
}
