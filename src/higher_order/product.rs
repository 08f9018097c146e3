//! The slopes of a product, in tensor ops.

use super::rules::unpermute;
use crate::array::Reduction;
use crate::{Float, Tensor};

/// For each element, the product of the others in its reduction: with no division, which would
/// fail at a zero.
#[track_caller]
pub fn product_of_others<T: Float>(x: &Tensor<T>, axes: &Reduction) -> Tensor<T> {
    let (order, count) = (axes.reduced_last(x.ndim()), axes.count(x.shape()));
    let moved = x.permute(&order[..]);
    let rows = moved.reshape([x.array().len() / count.max(1), count]);
    let others = product_of_earlier(&rows) * product_of_earlier(&rows.flip(1)).flip(1);
    unpermute(&others.reshape(moved.shape()), &order)
}

/// Each pass doubles how far back along the row each product reaches.
#[track_caller]
fn product_of_earlier<T: Float>(rows: &Tensor<T>) -> Tensor<T> {
    let (mut products, mut reach) = (shifted(rows, 1), 1);
    while reach < rows.size(1) {
        products = &products * shifted(&products, reach);
        reach *= 2;
    }
    products
}

/// Each row moved to the right, with ones coming in.
#[track_caller]
fn shifted<T: Float>(rows: &Tensor<T>, by: usize) -> Tensor<T> {
    Tensor::concat([&rows.ones_like().slice(1, ..by), rows], 1).slice(1, ..rows.size(1))
}
