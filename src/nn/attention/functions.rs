//! Attention and its masks. The op itself is in `op.rs`.

use super::op::{Visible, attend};
use crate::array::{broadcasts_to, common_shape};
use crate::nn::common::*;

/// softmax(query · keyᵀ / √width) · value: each query takes a mean of the values, weighted by how
/// well it matches their keys.
///
/// The shapes are `[…, queries, width]`, `[…, keys, width]` and `[…, keys, out]`, and the result's
/// is `[…, queries, out]`. If `causal`, query `i` sees only keys 0 to `i`. For padding or a KV
/// cache, see [`attention_with`].
///
/// The `queries × keys` weights are not kept, but computed again going backward, a block of queries
/// at a time. In f32 the memory then grows only in proportion to the length.
///
/// The lesson is "Attention", in the repository's `examples/course/PART2.md`.
#[doc(alias = "scaled_dot_product_attention")]
#[track_caller]
pub fn attention<T: Float>(
    query: &Tensor<T>,
    key: &Tensor<T>,
    value: &Tensor<T>,
    causal: bool,
) -> Tensor<T> {
    let batch = checked_batch([query.shape(), key.shape(), value.shape()]);
    attend([query, key, value], &batch, Visible { allowed: None, ahead: causal.then_some(0) })
}

/// Which keys each query may attend to, for [`attention_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AttentionMask {
    allowed: Option<Array<bool>>,
    /// Kept apart, because its axes can be placed only when those of the scores are known.
    pub(super) padding: Vec<Array<bool>>,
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

    /// Hides each key where `is_padding` is **true**, from every head and every query, besides
    /// those hidden so far. Its shape is `[batch, keys]`, as for PyTorch's `key_padding_mask`: the
    /// axes before the last are the *first* axes of the scores, and there may be several or none.
    ///
    /// ```
    /// # use ndgrad::{nn::{AttentionMask, attention_with}, prelude::*};
    /// // Token 0 is the padding. The scores are equal, so a query takes the mean of what it sees.
    /// let tokens: Array<usize> = Array::from([[2, 4], [6, 0]]);
    /// let (x, value) = (Tensor::zeros([2, 2, 8]), Tensor::from(tokens.cast()).unsqueeze(2));
    /// let mask = AttentionMask::new().padding(&tokens.eq(0)).causal();
    /// assert_eq!(attention_with(&x, &x, &value, &mask).to_vec(), [2.0, 3.0, 6.0, 6.0]);
    /// ```
    #[doc(alias = "key_padding_mask")]
    pub fn padding(mut self, is_padding: &Array<bool>) -> Self {
        self.padding.push(is_padding.clone());
        self
    }

    /// Hides each key where `allowed` is false, besides those hidden so far. It must broadcast to
    /// `[…, queries, keys]`, so its axes line up with the *last* ones of the scores.
    ///
    /// That makes a matrix `[queries, keys]`: for `[batch, keys]`, use [`padding`](Self::padding).
    /// With several heads, three axes are `[heads, queries, keys]`: to give each example its own
    /// mask, `unsqueeze(1)` it to `[batch, 1, queries, keys]`.
    #[track_caller]
    #[inline]
    pub fn only(self, allowed: &Array<bool>) -> Self {
        let allowed = match self.allowed {
            Some(earlier) => earlier & allowed,
            None => allowed.clone(),
        };
        Self { allowed: Some(allowed), ..self }
    }

    /// What may be seen among scores of this shape.
    #[track_caller]
    fn for_scores(&self, batch: &[usize], queries: usize, keys: usize) -> Visible {
        let (shape, mut mask) = ([batch, &[queries, keys]].concat(), self.clone());
        if let Some(got) = self.allowed.as_ref().map(Array::shape) {
            assert!(
                broadcasts_to(got, &shape),
                "attention: a mask of shape {got:?} must broadcast to […, queries, keys], here {shape:?}"
            );
        }
        for is_padding in &self.padding {
            let got = is_padding.shape();
            assert!(
                matches!(got, [first @ .., last] if batch.starts_with(first) && *last == keys),
                "attention: padding of shape {got:?} must be [batch, keys], the first and last of {shape:?}"
            );
            let spread = [&got[..got.len() - 1], &vec![1; shape.len() - got.len()], &[keys]];
            mask = mask.only(&!is_padding.reshape(spread.concat()));
        }
        let ahead = self.causal.then(|| keys as isize - queries as isize);
        Visible { allowed: mask.allowed, ahead }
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
    let batch = checked_batch([query.shape(), key.shape(), value.shape()]);
    attend([query, key, value], &batch, mask.for_scores(&batch, query.size(-2), key.size(-2)))
}

/// What the axes before the last two broadcast to.
#[track_caller]
fn checked_batch(shapes: [&[usize]; 3]) -> Vec<usize> {
    let batch = match shapes {
        [[q @ .., _, a], [k @ .., keys, b], [v @ .., values, _]] if a == b && keys == values => {
            common_shape(q, k).and_then(|batch| common_shape(&batch, v))
        }
        _ => None,
    };
    let form = "[…, queries, width], […, keys, width] and […, keys, out], where the … broadcast";
    let Some(batch) = batch else { panic!("attention: shapes {shapes:?} must be {form}") };
    batch.to_vec()
}
