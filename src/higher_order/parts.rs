//! The gradients of ops that take a part of their argument, such as a row.
//!
//! Each alone would be a whole array, nearly all zeros, and the new graph would keep n of those for
//! n rows. So they wait until all have come, and one op puts them all into one array. Its own rule
//! takes those parts out again, so the cost is linear at every order.

use super::lookup::op_of;
use crate::autograd::{BackFuncs, IdMap, is_observed};
use crate::ops::more::Op;
use crate::ops::wrap;
use crate::{Float, Tensor};

/// A tensor that is a part of another, and its gradient.
type Part<'a, T> = (&'a Tensor<T>, Tensor<T>);

/// The parts whose gradients have come, by the id of the tensor that they were taken from.
#[derive(Default)]
pub struct Parts<'a, T>(IdMap<Vec<Part<'a, T>>>);

impl<'a, T: Float> Parts<'a, T> {
    /// Keeps the gradient of `tensor` for later, if that is a part of its `parent`.
    pub fn set_aside(
        &mut self,
        tensor: &'a Tensor<T>,
        parent: &Tensor<T>,
        grad: &Tensor<T>,
    ) -> bool {
        // An observer wants to see each gradient whole.
        let is_part = !is_observed()
            && matches!(
                op_of(tensor),
                Some(Op::Slice { .. } | Op::Select { .. } | Op::Getitem(_) | Op::PickAlong(..))
            );
        if is_part {
            self.0.entry(parent.id()).or_default().push((tensor, grad.clone()));
        }
        is_part
    }

    /// Adds the gradients of the parts of `tensor` to what is `pending` for it.
    #[track_caller]
    pub fn add_to(&mut self, pending: &mut IdMap<Tensor<T>>, tensor: &Tensor<T>) {
        if let Some(parts) = self.0.remove(&tensor.id()) {
            super::add_share(pending, 0, tensor, put(&parts));
        }
    }
}

/// The transpose of taking parts of one tensor: zeros, with each gradient added where its part was.
#[track_caller]
pub fn put<T: Float>(parts: &[Part<T>]) -> Tensor<T> {
    let (mut total, mut back, mut ops) = (None, BackFuncs::from_grad_out_alone(), Vec::new());
    for (position, (part, grad)) in parts.iter().enumerate() {
        let (recipe, op) = part.recipe().zip(op_of(part).cloned()).expect("one of our ops took it");
        total = recipe.add_into(total, grad.array());
        ops.push(op.clone());
        back.add(position, move |grad_out, _, _| take(&op, &grad_out.into()).array().clone());
    }
    let grads = Vec::from_iter(parts.iter().map(|(_, grad)| grad));
    wrap(Op::Put(ops.into()), grads, total.expect("there is a part"), back)
}

/// The same part of `x` as `op` took of its own argument.
#[track_caller]
pub fn take<T: Float>(op: &Op, x: &Tensor<T>) -> Tensor<T> {
    match op {
        Op::Slice { axis, range, step } => x.slice_step(*axis, range.clone(), *step),
        Op::Select { axis, index } => x.select(*axis, *index),
        Op::Getitem(picks) | Op::PickAlong(_, _, picks) => x.pick(op.clone(), picks.clone()),
        _ => unreachable!("only those are put"),
    }
}
