//! The gradients that are on their way: for each tensor, the sum of what has arrived so far.

use super::observe::is_observed;
use super::{Event, Tensor, notify};
use crate::array::Array;
use crate::fast::AddressMap; // A `HashMap` from ids.
use crate::number::Float;

/// The gradient so far of each tensor that a backward pass has reached but not yet passed.
/// It tells observers of all that it is given, so any loop that is built on it can be traced.
pub struct Pending<G>(AddressMap<Option<G>>);

impl<G> Pending<G> {
    pub fn new<T>(end_node: &Tensor<T>, end_grad: G) -> Self {
        Self(AddressMap::from_iter([(end_node.id(), Some(end_grad))]))
    }

    /// Takes out the gradient of `tensor`, to which nothing more may then be added.
    #[inline]
    pub fn take<T: Float>(&mut self, tensor: &Tensor<T>) -> G
    where
        G: Gradient<T>,
    {
        let grad = self.0.remove(&tensor.id()).flatten();
        let grad = grad.expect("backward: a user of this tensor must come first");
        grad.tell(|grad_out| Event::Backward { tensor: tensor.clone(), grad_out });
        grad
    }

    /// Adds what `parent` gets as the argument at `position` of the tensor that was last taken.
    #[inline]
    #[track_caller]
    pub fn add<T: Float>(&mut self, position: usize, parent: &Tensor<T>, share: Share<G>)
    where
        G: Gradient<T>,
    {
        let total = self.0.entry(parent.id()).or_default();
        let mut grad = match share {
            Share::Whole(grad) => grad,
            Share::InPlace(add_into) => return add_into(total),
        };
        grad.tell(|grad| Event::ToParent { position, parent: parent.clone(), grad });
        // A tensor that was used twice affects the end by two paths, and the effects add.
        if let Some(earlier) = total.take() {
            grad = earlier + grad;
            grad.tell(|total| Event::PathsMeet { parent: parent.clone(), total });
        }
        *total = Some(grad);
    }
}

/// What one use of a tensor adds to its gradient.
pub enum Share<'a, G> {
    /// A gradient of the tensor's whole shape.
    Whole(G),
    /// A function that adds it to the total so far, if there is one. A loop over n rows would
    /// otherwise make n whole arrays, nearly all zeros. This saves work and changes nothing but
    /// the rounding, so a port can always use `Whole`.
    InPlace(AddShare<'a, G>),
}

type AddShare<'a, G> = Box<dyn FnOnce(&mut Option<G>) + 'a>;

/// What a backward pass asks of a gradient: an array or, for [`grad`](crate::grad), a tensor.
pub trait Gradient<T: Float>: std::ops::Add<Output = Self> + Sized {
    /// One link of the chain rule: from this, the gradient of `tensor`, the share of the argument
    /// at `position` in its recipe.
    fn back_through<'a>(&'a self, tensor: &'a Tensor<T>, position: usize) -> Share<'a, Self>;
    /// Tells observers of an event that has this gradient in it.
    fn tell(&self, event: impl FnOnce(Array<T>) -> Event<T>);
}

impl<T: Float> Gradient<T> for Array<T> {
    #[track_caller]
    fn back_through<'a>(&'a self, tensor: &'a Tensor<T>, position: usize) -> Share<'a, Self> {
        let recipe = tensor.recipe().expect("a tensor with a parent has a recipe");
        match &recipe.back_funcs().add_into {
            // An observer wants to see each gradient whole.
            Some((at, add_into)) if *at == position && !is_observed() => {
                Share::InPlace(Box::new(|total| add_into(total, self, recipe.args())))
            }
            _ => Share::Whole(recipe.grad_of(position, self, tensor.array())),
        }
    }

    fn tell(&self, event: impl FnOnce(Array<T>) -> Event<T>) {
        notify(|| event(self.clone()));
    }
}
