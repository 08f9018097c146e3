//! Whether a result would fit in memory. If not, that is a panic at the caller's line, where Rust
//! would wrap round or end the process without naming one.

/// Below this many bytes we do not ask first. If so little is refused, no shape is to blame.
const LARGE: usize = 1 << 30;

/// The number of elements in `shape`. Refuses a shape whose sizes, strides or bytes overflow.
#[track_caller]
pub fn checked_len<T>(op: &str, shape: &[usize]) -> usize {
    let bytes =
        shape.iter().try_fold(size_of::<T>(), |bytes, &size| bytes.checked_mul(size.max(1)));
    let fits = bytes.is_some_and(|bytes| isize::try_from(bytes).is_ok());
    assert!(fits, "{op}: shape {shape:?} is too large: its size overflows");
    shape.iter().product()
}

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
