//! Step 10: the one kind of value that changes.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Div, Mul, Sub};
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};

use super::common::*;
use crate::array::{Operand, Sealed};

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
pub struct Parameter<T = f32>(Arc<RwLock<Tensor<T>>>);

impl<T: Float> Parameter<T> {
    /// A parameter that needs a gradient.
    pub fn new(value: Array<T>) -> Self {
        Self(Arc::new(RwLock::new(Tensor::from(value).requires_grad())))
    }

    /// A parameter that starts out [frozen](Self::freeze): a fixed weight, or a
    /// [buffer](Parameters::buffer) such as a running mean.
    pub fn frozen(value: Array<T>) -> Self {
        let parameter = Self::new(value);
        parameter.freeze();
        parameter
    }

    /// The current value, as a tensor whose gradients come back to this parameter.
    pub fn tensor(&self) -> Tensor<T> {
        let leaf = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if leaf.keeps_grad() { leaf.clone() } else { leaf.array().into() }
    }

    /// The current value. A write to it changes only a copy: hand that back with [`set`](Self::set).
    pub fn array(&self) -> Array<T> {
        self.tensor().array().clone()
    }

    /// The size of each axis, which never changes.
    pub fn shape(&self) -> Vec<usize> {
        self.tensor().shape().to_vec()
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
        self.lock().zero_grad();
    }

    /// Replaces the value, and keeps the gradient.
    ///
    /// # Panics
    /// If `value` has another shape.
    #[track_caller]
    pub fn set(&self, value: Array<T>) {
        let (got, want) = (value.shape(), self.shape());
        assert!(
            got == want,
            "set: a value of shape {got:?} does not fit a parameter of shape {want:?}"
        );
        *self.lock().array_mut() = value;
    }

    /// `self += alpha * change`, in place unless a graph still holds the old value.
    #[track_caller]
    pub fn add_(&self, change: &Array<T>, alpha: f64) {
        self.lock().array_mut().add_(change, alpha);
    }

    /// Makes this a constant, which gets no gradient and shows none, so that optimizers skip it.
    pub fn freeze(&self) {
        self.lock().set_keeps_grad(false);
    }

    /// Undoes [`freeze`](Self::freeze). The gradient from before is back, unless it was zeroed
    /// meanwhile, and graphs from before add to it again.
    pub fn unfreeze(&self) {
        self.lock().set_keeps_grad(true);
    }

    /// Whether this is frozen.
    pub fn is_frozen(&self) -> bool {
        !self.tensor().needs_grad()
    }

    /// A separate parameter with the same value in another float type.
    pub fn cast<U: Float>(&self) -> Parameter<U> {
        let value = self.array().cast();
        if self.is_frozen() { Parameter::frozen(value) } else { Parameter::new(value) }
    }

    /// The same for all clones of one parameter.
    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(crate) fn lock(&self) -> RwLockWriteGuard<'_, Tensor<T>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Sealed for Parameter<T> {}

impl<T: Float> Operand<Tensor<T>> for Parameter<T> {
    fn operand(&self) -> Cow<'_, Tensor<T>> {
        Cow::Owned(self.tensor())
    }
}

macro_rules! operator {
    ($($Op:ident $op:ident),*) => {$(
        impl<T: Float, R: Operand<Tensor<T>>> $Op<R> for &Parameter<T> {
            type Output = Tensor<T>;
            #[track_caller]
            fn $op(self, other: R) -> Tensor<T> {
                self.tensor().$op(other)
            }
        }

        impl<T: Float> $Op<&Parameter<T>> for f64 {
            type Output = Tensor<T>;
            #[track_caller]
            fn $op(self, parameter: &Parameter<T>) -> Tensor<T> {
                self.$op(parameter.tensor())
            }
        }
    )*};
}
operator!(Add add, Sub sub, Mul mul, Div div);

impl<T: Float> fmt::Debug for Parameter<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.array().write_labelled(f, "Parameter", if self.is_frozen() { ", frozen" } else { "" })
    }
}
