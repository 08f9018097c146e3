//! The conveniences of a [`Parameter`]: setting, freezing, casting, operators and printing.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Div, Mul, Sub};
use std::sync::{Arc, PoisonError, RwLockReadGuard, RwLockWriteGuard};

use crate::array::{Operand, Sealed};
use crate::nn::common::*;

impl<T: Float> Parameter<T> {
    /// A parameter that starts out [frozen](Self::freeze): a fixed weight, or a
    /// [buffer](Parameters::buffer) such as a running mean.
    pub fn frozen(value: Array<T>) -> Self {
        let parameter = Self::new(value);
        parameter.freeze();
        parameter
    }

    /// The size of each axis, which never changes.
    pub fn shape(&self) -> Vec<usize> {
        self.tensor().shape().to_vec()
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
        self.update(|old| *old = value);
    }

    /// `self += alpha * change`, in place unless a graph still holds the old value.
    #[track_caller]
    pub fn add_(&self, change: &Array<T>, alpha: f64) {
        self.write().array_mut().add_(change, alpha);
    }

    /// Makes this a constant, which gets no gradient and shows none, so that optimizers skip it.
    pub fn freeze(&self) {
        self.write().set_keeps_grad(false);
    }

    /// Undoes [`freeze`](Self::freeze). The gradient from before is back, unless it was zeroed
    /// meanwhile, and graphs from before add to it again.
    pub fn unfreeze(&self) {
        self.write().set_keeps_grad(true);
    }

    /// Whether this is frozen.
    pub fn is_frozen(&self) -> bool {
        !self.tensor().needs_grad()
    }

    /// A separate parameter with the same value in another float type.
    pub fn cast<U: Float>(&self) -> Parameter<U> {
        let own = self.array();
        let value = if own.is_undrawn() { Array::undrawn(own.shape()) } else { own.cast() };
        if self.is_frozen() { Parameter::frozen(value) } else { Parameter::new(value) }
    }

    /// [`update`](Self::update) for several parameters, which must be different ones.
    pub(crate) fn update_together<const N: usize>(
        all: [&Self; N],
        change: impl FnOnce([&mut Array<T>; N]),
    ) {
        change(all.map(Self::write).each_mut().map(|leaf| leaf.array_mut()));
    }

    /// The same for all clones of one parameter.
    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.leaf).addr()
    }

    pub(in crate::nn) fn read(&self) -> RwLockReadGuard<'_, Tensor<T>> {
        self.leaf.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(in crate::nn) fn write(&self) -> RwLockWriteGuard<'_, Tensor<T>> {
        self.leaf.write().unwrap_or_else(PoisonError::into_inner)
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
