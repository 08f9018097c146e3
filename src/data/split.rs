//! Holding rows back from training, to measure a model on examples that it has not seen.

use crate::{Array, Rng};

/// Deals the row numbers `0..rows` at random into training rows and validation rows.
///
/// Validation gets the given `fraction` of them, to the nearest row. Index inputs and targets with
/// the same numbers, and they stay paired.
///
/// ```
/// # use ndgrad::prelude::*;
/// let inputs = Array::<f32>::zeros([10, 3]);
/// let (train, validation) = ndgrad::data::split_rows(10, 0.2, &mut Rng::new(0));
/// assert_eq!(inputs.getitem(&train).shape(), [8, 3]);
/// assert_eq!(inputs.getitem(&validation).shape(), [2, 3]);
/// ```
///
/// # Panics
/// If `fraction` is not between 0 and 1.
#[track_caller]
pub fn split_rows(rows: usize, fraction: f64, rng: &mut Rng) -> (Array<usize>, Array<usize>) {
    assert!((0.0..=1.0).contains(&fraction), "split_rows: {fraction} is not between 0 and 1");
    let mut order: Vec<usize> = (0..rows).collect();
    rng.shuffle(&mut order);
    let (validation, train) = order.split_at((rows as f64 * fraction).round() as usize);
    (Array::from(train), Array::from(validation))
}
