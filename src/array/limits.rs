//! Results that would not fit: in their element type, or in memory. Each is a panic at the caller's
//! line, where Rust would wrap round or end the process without naming one.

use super::{Array, Reduction, checked_len};
use crate::number::{Element, Widening};

/// Below this many bytes we do not ask first. If so little is refused, no shape is to blame.
const LARGE: usize = 1 << 30;

/// The number of elements in `shape`, that of a new array which `op` makes from these `operands`.
#[inline]
#[track_caller]
pub fn room_for<T>(op: &str, shape: &[usize], operands: &[&[usize]]) -> usize {
    let len = checked_len::<T>(op, shape);
    if len * size_of::<T>() >= LARGE {
        ask_for(len * size_of::<T>(), op, shape, operands);
    }
    len
}

#[track_caller]
fn ask_for(bytes: usize, op: &str, shape: &[usize], operands: &[&[usize]]) {
    // Memory that is never written to costs nothing. The compiler must not see that it is unused.
    let mut trial = Vec::<u8>::new();
    if trial.try_reserve_exact(bytes).is_ok() {
        return drop(std::hint::black_box(trial));
    }
    let operands = Vec::from_iter(operands.iter().map(|shape| format!("{shape:?}"))).join(" and ");
    let from = if operands.is_empty() { operands } else { format!(", from shapes {operands}") };
    let gigabytes = bytes as f64 / 1e9;
    panic!("{op}: there is no memory for a result of shape {shape:?} ({gigabytes:.1} GB){from}");
}

impl<T: Element> Array<T> {
    #[track_caller]
    pub(super) fn sum_of_integers(&self, axes: &Reduction, (widen, narrow): Widening<T>) -> Self {
        let (shape, mut totals) = (axes.out_shape(self.shape()), Vec::new());
        let rows = self.permute_to(&axes.reduced_last(self.ndim()));
        let (mut values, count) = (rows.iter(), axes.count(self.shape()));
        for _ in 0..shape.iter().product() {
            let total = values.by_ref().take(count).map(widen).sum();
            let Some(total) = narrow(total) else {
                panic!(
                    "sum: the total {total} does not fit in {}; cast first, as in `.cast::<i64>().sum()`",
                    std::any::type_name::<T>()
                )
            };
            totals.push(total);
        }
        Self::from_vec(totals, &shape[..])
    }
}
