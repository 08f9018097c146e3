//! Ops that choose, element by element. The gradient goes to whichever side was chosen.

use super::common::*;
use crate::autograd::Role;

impl<T: Float> Tensor<T> {
    /// The larger of each pair, with broadcasting. A tie splits the gradient evenly.
    #[track_caller]
    pub fn maximum(&self, other: impl Operand<Self>) -> Self {
        let other = other.operand();
        let out = self.array().maximum(other.array());
        Self::binary("maximum", self, &other, out, maximum_back0, maximum_back1)
    }

    /// The smaller of each pair, with broadcasting. A tie splits the gradient evenly.
    #[track_caller]
    pub fn minimum(&self, other: impl Operand<Self>) -> Self {
        let other = other.operand();
        let out = self.array().minimum(other.array());
        // x is the minimum of x and y exactly where −x is the maximum of −x and −y.
        let back = BackFuncs::binary(
            |grad_out, out, x, y| maximum_back0(grad_out, out, &-x, &-y),
            |grad_out, out, x, y| maximum_back1(grad_out, out, &-x, &-y),
        );
        wrap_forward_fn("minimum", [self, &other], &[], out, back)
    }
}

/// x gets all of the gradient where it won, half where it tied, and none where it lost.
fn maximum_back0<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    let shared = (grad_out / 2.0).where_(&x.eq(y), grad_out);
    unbroadcast(&shared.masked_fill(&x.lt(y), T::ZERO), x.shape())
}

/// The maximum is symmetric in x and y.
fn maximum_back1<T: Float>(
    grad_out: &Array<T>,
    out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    maximum_back0(grad_out, out, y, x)
}

impl<T: Float> Tensor<T> {
    /// Moves each element into the range from `min` to `max`.
    ///
    /// # Panics
    /// If `min` is above `max`, or either is NaN.
    #[doc(alias = "clip")]
    #[track_caller]
    pub fn clamp(&self, min: f64, max: f64) -> Self {
        let out = self.array().clamp(min, max);
        wrap_forward_fn(
            "clamp",
            [self],
            &[("min", &min), ("max", &max)],
            out,
            BackFuncs::unary(clamp_back),
        )
    }
}

/// The gradient passes where the element was not moved.
fn clamp_back<T: Float>(grad_out: &Array<T>, out: &Array<T>, x: &Array<T>) -> Array<T> {
    grad_out.masked_fill(&x.ne(out), T::ZERO)
}

impl<T: Float> Tensor<T> {
    /// This tensor where `mask` is true, and `other` elsewhere. All three broadcast.
    /// `where` is a keyword in Rust, hence the underscore.
    #[doc(alias = "where")]
    #[track_caller]
    pub fn where_(&self, mask: &Array<bool>, other: impl Operand<Self>) -> Self {
        let other = other.operand();
        let out = self.array().where_(mask, other.array());
        let (not_x, not_y) = (!mask, mask.clone());
        let back = BackFuncs::binary(
            move |grad_out, _, x, _| masked_fill_back(grad_out, x, &not_x),
            move |grad_out, _, _, y| masked_fill_back(grad_out, y, &not_y),
        );
        wrap_forward_fn("where", [self, &other], &[], out, back)
    }

    /// This tensor with `value` wherever `mask` is true. The two broadcast.
    #[track_caller]
    pub fn masked_fill(&self, mask: &Array<bool>, value: f64) -> Self {
        let (out, mask) = (self.array().masked_fill(mask, T::from_f64(value)), mask.clone());
        let back = BackFuncs::unary(move |grad_out, _, x| masked_fill_back(grad_out, x, &mask));
        wrap_forward_fn(
            "masked_fill",
            [self],
            &[("value", &value)],
            out,
            back.with_role(Role::Mask),
        )
    }

    /// The lower triangle of each matrix; see [`Array::tril`].
    #[track_caller]
    pub fn tril(&self, diagonal: isize) -> Self {
        let back = BackFuncs::unary(move |grad_out, _, _| grad_out.tril(diagonal));
        wrap_forward_fn(
            "tril",
            [self],
            &[("diagonal", &diagonal)],
            self.array().tril(diagonal),
            back,
        )
    }

    /// The upper triangle of each matrix; see [`Array::triu`].
    #[track_caller]
    pub fn triu(&self, diagonal: isize) -> Self {
        let back = BackFuncs::unary(move |grad_out, _, _| grad_out.triu(diagonal));
        wrap_forward_fn(
            "triu",
            [self],
            &[("diagonal", &diagonal)],
            self.array().triu(diagonal),
            back,
        )
    }
}

/// An element that was replaced had no effect on the result.
fn masked_fill_back<T: Float>(
    grad_out: &Array<T>,
    x: &Array<T>,
    replaced: &Array<bool>,
) -> Array<T> {
    unbroadcast(&grad_out.masked_fill(replaced, T::ZERO), x.shape())
}

macro_rules! comparison {
    ($($name:ident $sign:tt)*) => {$(
        #[doc = concat!("The mask of `self ", stringify!($sign), " other`, with broadcasting.")]
        #[track_caller]
        pub fn $name(&self, other: impl Operand<Self>) -> Array<bool> {
            self.array().$name(other.operand().array())
        }
    )*};
}

impl<T: Float> Tensor<T> {
    comparison!(eq == ne != lt < le <= gt > ge >=);

    /// Whether all values are close; see [`Array::allclose`].
    #[track_caller]
    pub fn allclose(&self, other: impl Operand<Self>, rtol: f64, atol: f64) -> bool {
        self.array().allclose(other.operand().array(), rtol, atol)
    }
}
