//! The part of a graph through which a gradient must go.

use crate::autograd::IdSet;
use crate::{Float, Tensor};

/// Step 8's order, of only those tensors that are among `xs` or were computed from one, and their ids.
///
/// A tensor that is older than all of `xs` cannot have been, so the search stops there. Otherwise
/// a loop that takes a gradient at every turn would sort its whole past each time.
pub fn between<'a, T: Float>(xs: &[Tensor<T>], y: &'a Tensor<T>) -> (Vec<&'a Tensor<T>>, IdSet) {
    let oldest = xs.iter().map(Tensor::birth).min().unwrap_or(u64::MAX);
    let (mut order, mut entered) = (Vec::new(), IdSet::default());
    let mut wanted = IdSet::from_iter(xs.iter().map(Tensor::id));
    let mut stack = vec![(y, false)];
    while let Some((tensor, is_leaving)) = stack.pop() {
        if !is_leaving && tensor.birth() >= oldest && entered.insert(tensor.id()) {
            stack.push((tensor, true));
            stack.extend(tensor.parents().map(|(_, parent)| (parent, false)));
        } else if is_leaving {
            let is_wanted = |tensor: &Tensor<T>| wanted.contains(&tensor.id());
            if is_wanted(tensor) || tensor.parents().any(|(_, parent)| is_wanted(parent)) {
                wanted.insert(tensor.id());
                order.push(tensor);
            }
        }
    }
    (order, wanted)
}
