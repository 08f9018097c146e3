//! Step 10: the one kind of value that changes.

use std::sync::{Arc, RwLock};

use crate::array::Array;
use crate::autograd::Tensor;
use crate::number::Float;

/// A shared handle to a leaf tensor that training changes. A layer and its optimizer hold clones
/// of the same handle; so do two layers that share a weight.
///
/// A forward pass takes a snapshot with [`tensor`](Self::tensor), so an update never changes
/// what an older graph saved. Beside an operator, or given to `matmul`, `&parameter` is enough.
///
/// ```
/// # use ndgrad::prelude::*;
/// let w = Parameter::new(Array::new(3.0));
/// let y = &w * &w;
/// w.set(Array::new(100.0));
/// y.backward();
/// assert_eq!(w.grad().unwrap().item(), 6.0);
/// ```
#[derive(Clone)]
pub struct Parameter<T = f32> {
    /// In C++, a `Tensor*`. Rust asks for a lock on what is both shared and changed, and
    /// `self.read()` and `self.write()` do no more than take it.
    pub(super) leaf: Arc<RwLock<Tensor<T>>>,
}

impl<T: Float> Parameter<T> {
    /// A parameter that needs a gradient.
    pub fn new(value: Array<T>) -> Self {
        Self { leaf: Arc::new(RwLock::new(Tensor::from(value).requires_grad())) }
    }

    /// The current value, as a tensor whose gradients come back to this parameter.
    pub fn tensor(&self) -> Tensor<T> {
        let leaf = self.read();
        // A port returns `leaf.clone()`. Ours can also be *frozen*, and then acts as a constant.
        if leaf.keeps_grad() { leaf.clone() } else { leaf.array().into() }
    }

    /// The current value. A write to it changes only a copy: hand that back with [`set`](Self::set).
    pub fn array(&self) -> Array<T> {
        self.read().array().clone()
    }

    /// The gradient that backward passes have added up since [`zero_grad`](Self::zero_grad).
    ///
    /// This is a copy, so `w.grad().unwrap().map_(…)` changes nothing. Use [`Tensor::set_grad`]:
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let w = Parameter::new(Array::new(3.0));
    /// (&w * &w).backward();
    /// w.tensor().set_grad(w.grad().unwrap().clamp(-1.0, 1.0));
    /// assert_eq!(w.grad().unwrap().item(), 1.0);
    /// ```
    pub fn grad(&self) -> Option<Array<T>> {
        self.tensor().grad()
    }

    /// Forgets the gradient.
    pub fn zero_grad(&self) {
        self.write().zero_grad();
    }

    /// Lets `change` write to the array, and keeps the node. A graph that holds the old array
    /// keeps it, because writing to one array never changes another.
    pub(crate) fn update(&self, change: impl FnOnce(&mut Array<T>)) {
        change(self.write().array_mut());
    }
}
