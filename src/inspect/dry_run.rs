//! The real backward pass, watched, and with no lasting effect.

use crate::array::Array;
use crate::autograd::{Tensor, topological_sort};
use crate::float::Float;

/// The stored gradients of a graph, taken out of it until this is dropped, as it also is by a panic.
pub struct SetAside<'a, T: Float>(Vec<(&'a Tensor<T>, Option<Array<T>>)>);

impl<'a, T: Float> SetAside<'a, T> {
    pub fn new(end: &'a Tensor<T>) -> Self {
        let keepers = topological_sort(end).into_iter().filter(|tensor| tensor.keeps_grad());
        let saved = Vec::from_iter(keepers.map(|tensor| (tensor, tensor.grad())));
        saved.iter().for_each(|(tensor, _)| tensor.zero_grad());
        Self(saved)
    }
}

impl<T: Float> Drop for SetAside<'_, T> {
    fn drop(&mut self) {
        for (tensor, grad) in self.0.drain(..) {
            match grad {
                Some(grad) => tensor.set_grad(grad),
                None => tensor.zero_grad(),
            }
        }
    }
}
