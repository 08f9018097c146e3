//! Attention, composed of matmul and softmax.

use std::ops::Range;

use super::common::*;
use crate::array::{broadcasts_to, keepdim};

/// softmax(query · keyᵀ / √width) · value: each query takes a mean of the values, weighted by how
/// well it matches their keys.
///
/// The shapes are `[…, queries, width]`, `[…, keys, width]` and `[…, keys, out]`, and the result's
/// is `[…, queries, out]`. If `causal`, query `i` sees only keys 0 to `i`. For padding or a KV
/// cache, see [`attention_with`].
///
/// # The idea
/// A dictionary gives the value of the one key that equals the query, and that has no useful
/// gradient. Attention is a soft look-up: it *scores* every key by its dot product with the query,
/// turns the scores into weights that add up to 1, and mixes all the values by those weights.
///
/// # The derivation
/// If the elements of a query and a key are independent, with mean 0 and variance 1, their dot
/// product has variance `width`. Scores so far apart would give one key all the weight, and there
/// the softmax is flat. Dividing by √width brings the variance back to 1.
///
/// The gradients need no new rule. With scores S, weights P = softmax(S) and out = P · V:
///
/// ```text
/// grad_V = Pᵀ · grad_out              grad_P = grad_out · Vᵀ
/// grad_S = P × (grad_P − Σ grad_P × P)     elementwise, with the sum along each row
/// grad_Q = grad_S · K / √width        grad_K = grad_Sᵀ · Q / √width
/// ```
///
/// # The usual mistake
/// is to hide a key by setting its score to 0, which still gives it the weight e⁰; or by zeroing
/// its weight after the softmax, when it has already taken its share from the others. Set its
/// score to −∞, before the softmax.
#[doc(alias = "scaled_dot_product_attention")]
#[track_caller]
pub fn attention<T: Float>(
    query: &Tensor<T>,
    key: &Tensor<T>,
    value: &Tensor<T>,
    causal: bool,
) -> Tensor<T> {
    let [queries, keys] = checked_lengths([query.shape(), key.shape(), value.shape()]);
    let allowed = causal.then(|| not_later(0..queries, 0..keys));
    attention_with(query, key, value, &AttentionMask { allowed, causal: false })
}

/// Which keys each query may attend to, for [`attention_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AttentionMask {
    allowed: Option<Array<bool>>,
    causal: bool,
}

impl AttentionMask {
    /// Every query sees every key.
    pub fn new() -> Self {
        Self::default()
    }

    /// Hides the future. The queries are taken to be the *last* tokens, so the last query sees
    /// every key, the one before it all but one, and so on.
    ///
    /// That is what a KV cache needs, which keeps the keys and values of earlier tokens and has
    /// queries only for the new ones. [`attention`] lines up the *first* query with the first key,
    /// as PyTorch's `is_causal` does. With as many queries as keys, the two agree.
    pub fn causal(self) -> Self {
        Self { causal: true, ..self }
    }

    /// Hides each key where `allowed` is false, besides those hidden so far. It must broadcast to
    /// `[…, queries, keys]`: for a padded batch with several heads, it is `[batch, 1, 1, keys]`.
    #[track_caller]
    pub fn only(self, allowed: &Array<bool>) -> Self {
        let allowed = match self.allowed {
            Some(earlier) => earlier & allowed,
            None => allowed.clone(),
        };
        Self { allowed: Some(allowed), ..self }
    }

    /// What may be seen among scores of this shape, or `None` for everything.
    #[track_caller]
    fn for_scores(&self, shape: &[usize]) -> Option<Array<bool>> {
        let (queries, keys) = (shape[shape.len() - 2], shape[shape.len() - 1]);
        // Both ranges end at the same place.
        let causal = self.causal.then(|| not_later(keys..keys + queries, queries..queries + keys));
        let Some(allowed) = &self.allowed else { return causal };
        assert!(
            broadcasts_to(allowed.shape(), shape),
            "attention: a mask of shape {:?} must broadcast to […, queries, keys], here {shape:?}",
            allowed.shape()
        );
        Some(allowed & causal.unwrap_or_else(|| Array::from_elem(keys, true)))
    }
}

/// [`attention`] under a mask. A query that may see no key gives 0, and passes back no gradient.
///
/// ```
/// # use ndgrad::{nn::{AttentionMask, attention_with}, prelude::*};
/// // One new query and three keys. The scores are equal, so it takes the mean of what it sees.
/// let (query, key) = (Tensor::zeros([1, 4]), Tensor::zeros([3, 4]));
/// let value = Tensor::new([[100.0], [2.0], [4.0]]);
/// let mask = AttentionMask::new().causal().only(&Array::from([false, true, true]));
/// assert_eq!(attention_with(&query, &key, &value, &mask).to_vec(), [3.0]);
/// ```
#[track_caller]
pub fn attention_with<T: Float>(
    query: &Tensor<T>,
    key: &Tensor<T>,
    value: &Tensor<T>,
    mask: &AttentionMask,
) -> Tensor<T> {
    checked_lengths([query.shape(), key.shape(), value.shape()]);
    let scores = (query * (query.size(-1) as f64).powf(-0.5)).matmul(key.t());
    match mask.for_scores(scores.shape()) {
        Some(allowed) => masked_softmax(&scores, &allowed).matmul(value),
        None => scores.softmax(-1).matmul(value),
    }
}

#[track_caller]
fn masked_softmax<T: Float>(scores: &Tensor<T>, allowed: &Array<bool>) -> Tensor<T> {
    let scores = scores.masked_fill(&!allowed, f64::NEG_INFINITY);
    let sees_nothing = !allowed.any_over(keepdim(-1));
    if !sees_nothing.any() {
        return scores.softmax(-1);
    }
    // The softmax of a row of −∞ is 0/0. Give such a row harmless scores, and then no weight.
    scores.masked_fill(&sees_nothing, 0.0).softmax(-1).masked_fill(&sees_nothing, 0.0)
}

/// For queries and keys at these places in the text, whether each key is no later than each query.
fn not_later(queries: Range<usize>, keys: Range<usize>) -> Array<bool> {
    Array::from(keys).le(Array::from(queries).unsqueeze(1))
}

/// How many queries and keys there are.
#[track_caller]
fn checked_lengths(shapes: [&[usize]; 3]) -> [usize; 2] {
    match shapes {
        [&[.., queries, a], &[.., keys, b], &[.., values, _]] if a == b && keys == values => {
            [queries, keys]
        }
        _ => panic!(
            "attention: shapes {shapes:?} must be […, queries, width], […, keys, width] and […, keys, out]"
        ),
    }
}
