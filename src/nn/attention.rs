//! Attention, composed of matmul and softmax.

use super::common::*;

/// softmax(query · keyᵀ / √width) · value: each query takes a mean of the values, weighted by how
/// well it matches their keys.
///
/// The shapes are `[…, queries, width]`, `[…, keys, width]` and `[…, keys, out]`, and the result's
/// is `[…, queries, out]`. If `causal`, query `i` sees only keys 0 to `i`.
#[doc(alias = "scaled_dot_product_attention")]
#[track_caller]
pub fn attention<T: Float>(
    query: &Tensor<T>,
    key: &Tensor<T>,
    value: &Tensor<T>,
    causal: bool,
) -> Tensor<T> {
    let shapes = [query.shape(), key.shape(), value.shape()];
    assert!(
        matches!(shapes, [[.., _, a], [.., keys, b], [.., values, _]] if a == b && keys == values),
        "attention: shapes {shapes:?} must be […, queries, width], […, keys, width] and […, keys, out]"
    );
    let mut scores = (query * (query.size(-1) as f64).powf(-0.5)).matmul(key.t());
    if causal {
        let is_later = Array::from(0..key.size(-2)).gt(Array::from(0..query.size(-2)).unsqueeze(1));
        scores = scores.masked_fill(&is_later, f64::NEG_INFINITY);
    }
    scores.softmax(-1).matmul(value)
}
