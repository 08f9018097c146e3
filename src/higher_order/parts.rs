//! The gradient of an op that takes a part of its argument.

use std::sync::Arc;

use crate::array::{Array, Picks};
use crate::autograd::{BackFuncs, Tensor};
use crate::number::Float;
use crate::ops::more::Op;
use crate::ops::{getitem_back, wrap};

/// The transpose of picking: zeros of `shape`, with each of `values` added where it was picked from.
#[track_caller]
pub fn put<T: Float>(values: &Tensor<T>, picks: Arc<Picks>, shape: &[usize]) -> Tensor<T> {
    let (mut out, saved) = (Array::from_elem(shape, T::ZERO), picks.clone());
    getitem_back(&mut out, values.array(), &picks);
    let back = BackFuncs::unary(move |grad_out, _, _| grad_out.pick(&saved));
    wrap(Op::Put(picks), [values], out, back)
}
