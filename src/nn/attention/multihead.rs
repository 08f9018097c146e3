//! Multi-head attention: several narrow attentions side by side, between linear layers.

use crate::nn::common::*;
use crate::nn::{AttentionMask, Linear, attention_with, linear};

/// Projects each token to a query, a key and a value, cuts those into *heads* that each do their
/// own [`attention`](crate::nn::attention()), and mixes the heads' results with a linear layer. One
/// softmax can look in only about one place; several heads can look in several.
///
/// Shapes are `[…, tokens, width]`, with any batch axes first, as with PyTorch's `batch_first=True`.
/// `forward` is self-attention with no mask; [`attend`](Self::attend) does the rest.
///
/// ```
/// # use ndgrad::{nn::{AttentionMask, MultiheadAttention}, prelude::*};
/// let layer = MultiheadAttention::new(8, 2, &mut Rng::new(0));
/// let (x, memory) = (Tensor::ones([2, 5, 8]), Tensor::ones([2, 3, 8]));
/// let x = layer.attend(&x, &x, &x, &AttentionMask::new().causal());
///
/// // Cross-attention to another sequence, of which the second example has only two tokens.
/// let is_padding = Array::from([[false, false, false], [false, false, true]]);
/// let mask = AttentionMask::new().padding(&is_padding);
/// assert_eq!(layer.attend(&x, &memory, &memory, &mask).shape(), [2, 5, 8]);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct MultiheadAttention<T: Float = f32> {
    /// Of shape `[3 × width, width]`: the weights for queries, keys and values, one below the other.
    pub in_proj_weight: Parameter<T>,
    /// Of shape `[3 × width]`.
    pub in_proj_bias: Parameter<T>,
    /// Mixes the heads.
    pub out_proj: Linear<T>,
    heads: usize,
}

impl MultiheadAttention {
    /// A layer whose `heads` share `width` equally. `in_proj_weight` starts as
    /// [`xavier_uniform`](init::xavier_uniform), and both biases as 0.
    #[track_caller]
    #[inline]
    pub fn new(width: usize, heads: usize, rng: &mut Rng) -> Self {
        assert!(
            width > 0 && width.is_multiple_of(heads),
            "MultiheadAttention: width {width} does not make {heads} equal heads"
        );
        let mut out_proj = Linear::new(width, width, rng);
        out_proj.bias = Some(Parameter::new(Array::zeros(width)));
        let in_proj_weight = Parameter::new(Array::zeros([3 * width, width]));
        init::xavier_uniform(&in_proj_weight, rng);
        let in_proj_bias = Parameter::new(Array::zeros(3 * width));
        Self { in_proj_weight, in_proj_bias, out_proj, heads }
    }
}

impl<T: Float> MultiheadAttention<T> {
    /// Lets the tokens of `query` attend to those of `key` and `value`. The result has the shape of
    /// `query`.
    ///
    /// PyTorch's `key_padding_mask` is [`AttentionMask::padding`]. Its `attn_mask` is the opposite of
    /// [`AttentionMask::only`], where true means *may* be seen, and which broadcasts to
    /// `[…, heads, queries, keys]`.
    #[track_caller]
    pub fn attend(
        &self,
        query: &Tensor<T>,
        key: &Tensor<T>,
        value: &Tensor<T>,
        mask: &AttentionMask,
    ) -> Tensor<T> {
        let (shapes, width) = ([query.shape(), key.shape(), value.shape()], self.width());
        assert!(
            matches!(shapes, [[a @ .., _, q], [b @ .., _, k], _] if a == b && [*q, *k] == [width; 2])
                && key.shape() == value.shape(),
            "MultiheadAttention: shapes {shapes:?} must be […, queries, {width}] and twice […, keys, {width}]"
        );
        // With one axis too many, padding would line up with the heads.
        let mut paddings = mask.padding.iter().map(Array::shape);
        if let Some(got) = paddings.find(|got| got.len() >= key.ndim()) {
            panic!("MultiheadAttention: padding {got:?} must be […, keys], for shapes {shapes:?}");
        }
        let (q, k, v) = (self.project(query, 0), self.project(key, 1), self.project(value, 2));
        let side_by_side = attention_with(&q, &k, &v, mask).transpose(-3, -2).flatten(-2, -1);
        self.out_proj.forward(&side_by_side)
    }

    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> MultiheadAttention<U> {
        MultiheadAttention {
            in_proj_weight: self.in_proj_weight.cast(),
            in_proj_bias: self.in_proj_bias.cast(),
            out_proj: self.out_proj.cast(),
            heads: self.heads,
        }
    }

    /// Applies one third of the projection, and gives `[…, heads, tokens, width / heads]`.
    #[track_caller]
    fn project(&self, x: &Tensor<T>, third: usize) -> Tensor<T> {
        let width = self.width();
        let rows = third * width..(third + 1) * width;
        let weight = self.in_proj_weight.tensor().slice(0, rows.clone());
        let bias = self.in_proj_bias.tensor().slice(0, rows);
        // Cut each token into heads, and only then move the axis. Reshaping straight to the final
        // shape would run, but would deal out whole tokens to the heads.
        let cut = [&x.shape()[..x.ndim() - 1], &[self.heads, width / self.heads]].concat();
        linear(x, &weight, Some(&bias)).reshape(cut).transpose(-3, -2)
    }

    fn width(&self) -> usize {
        self.in_proj_weight.array().size(-1)
    }
}

impl<T: Float> Module<T> for MultiheadAttention<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        self.attend(x, x, x, &AttentionMask::new())
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new()
            .parameter("in_proj_weight", &self.in_proj_weight)
            .parameter("in_proj_bias", &self.in_proj_bias)
            .child("out_proj", &self.out_proj)
    }

    fn describe(&self) -> String {
        format!("MultiheadAttention({} in {} heads)", self.width(), self.heads)
    }
}
