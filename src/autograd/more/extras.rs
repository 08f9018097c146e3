//! Each core type has one field, `extras`, for whatever is not the lesson. Its type is here.
//! An engine that left all of this out would find the same gradients.

use std::any::Any;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub use super::guards::OfGuard;
use super::in_place::AddInto;
pub use super::in_place::add_in_place;
use super::observe::{Event, Role, notify};
pub use super::observe::{notify_reached, notify_share, notify_unbroadcast};
use crate::autograd::{BackFuncs, Kwargs, Recipe, Tensor};
use crate::{Array, Float};

#[derive(Clone, Default)]
pub struct OfTensor {
    /// Whether this is a constant only because recording was off. It serves one error message.
    pub went_unrecorded: bool,
}

pub struct OfNode {
    /// Whether this is a frozen leaf, which keeps no gradient, or a result that retains its own.
    pub is_exception: AtomicBool,
    /// Counts the nodes as they are made, so a result's is above those of all its arguments.
    pub birth: u64,
}

impl OfNode {
    pub fn new() -> Self {
        static BIRTHS: AtomicU64 = AtomicU64::new(1);
        Self { is_exception: false.into(), birth: BIRTHS.fetch_add(1, Relaxed) }
    }
}

pub fn is_exception<T>(tensor: &Tensor<T>) -> bool {
    tensor.node.as_ref().is_some_and(|node| node.extras.is_exception.load(Relaxed))
}

/// The call that a recipe records, to show to people.
pub struct OfRecipe {
    pub func: &'static str,
    pub kwargs: Vec<(&'static str, String)>,
    pub location: &'static Location<'static>,
}

impl OfRecipe {
    #[track_caller]
    pub fn new(func: &'static str, kwargs: Kwargs) -> Self {
        let kwargs = kwargs.iter().map(|&(name, value)| (name, format!("{value:?}"))).collect();
        Self { func, kwargs, location: Location::caller() }
    }
}

/// What an op tells beside its backward functions.
pub struct OfOp<T, Args> {
    /// An argument's position, and how to add its gradient in place.
    pub(super) add_into: Option<(usize, Box<AddInto<T>>)>,
    /// If not, the backward functions are given an empty list of arguments.
    pub reads_args: bool,
    /// What observers are told that the op is for.
    pub role: Role,
    /// How [`grad`](crate::grad) finds the op's rule. The engine carries it without knowing it.
    pub mark: Option<Box<dyn Any + Send + Sync>>,
    covers: PhantomData<Args>,
}

impl<T, Args> OfOp<T, Args> {
    pub fn new() -> Self {
        let (role, covers) = (Role::Ordinary, PhantomData);
        Self { add_into: None, reads_args: true, role, mark: None, covers }
    }
}

impl<T, Args> BackFuncs<T, Args> {
    /// A table whose functions are not given the arguments. To list all n of them for each of the n
    /// functions would take n² steps.
    pub(crate) fn from_grad_out_alone() -> Self {
        Self { extras: OfOp { reads_args: false, ..OfOp::new() }, ..Self::new() }
    }

    /// The same table, with its `Args` forgotten.
    pub(in crate::autograd) fn for_any_args(self) -> BackFuncs<T> {
        let OfOp { add_into, reads_args, role, mark, .. } = self.extras;
        let extras = OfOp { add_into, reads_args, role, mark, covers: PhantomData };
        BackFuncs { by_position: self.by_position, differentiable: self.differentiable, extras }
    }
}

impl<T: Float> Recipe<T> {
    /// Calls `f` with the array of each argument.
    pub(in crate::autograd) fn with_arrays_of_args<R>(
        &self,
        f: impl FnOnce(&[&Array<T>]) -> R,
    ) -> R {
        // The last case would do for all. The others spare it the making of a list.
        match self.args() {
            _ if !self.back_funcs.extras.reads_args => f(&[]),
            [x] => f(&[x.array()]),
            [x, y] => f(&[x.array(), y.array()]),
            args => f(&Vec::from_iter(args.iter().map(Tensor::array))),
        }
    }
}

/// What must be known of an op once it has run, and its backward functions have been given away.
pub struct OfCall {
    func: &'static str,
    role: Role,
    differentiable: bool,
}

impl OfCall {
    pub fn new<T, Args>(func: &'static str, back_funcs: &BackFuncs<T, Args>) -> Self {
        Self { func, role: back_funcs.extras.role, differentiable: back_funcs.differentiable }
    }

    /// Tells observers that the op ran at the caller's line, and `out` whether it went unrecorded.
    #[track_caller]
    pub fn notify<T: Float>(self, args: &[&Tensor<T>], out: &mut Tensor<T>) {
        let Self { func, role, differentiable } = self;
        let has_a_past = |arg: &&Tensor<T>| arg.needs_grad() || arg.extras.went_unrecorded;
        out.extras.went_unrecorded =
            differentiable && !out.needs_grad() && args.iter().any(has_a_past);
        let (location, args) = (Location::caller(), args.iter().map(|&arg| arg.clone()));
        notify(|| Event::Forward { func, args: args.collect(), out: out.clone(), location, role });
    }
}
