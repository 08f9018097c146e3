//! Watching the engine, with no lasting effect.

use std::fmt;
use std::panic::Location;
use std::sync::mpsc::channel;

use crate::autograd::extras::OfGuard;
use crate::autograd::{Event, Role, Tensor, observe};
use crate::number::Float;

type Note<T, N> = fn(&Event<T>) -> Option<N>;

/// Runs `work`, and keeps what `note` makes of each event.
pub fn record<T: Float, N: 'static, R>(note: Note<T, N>, work: impl FnOnce() -> R) -> (R, Vec<N>) {
    let (sender, notes) = channel();
    let _observer = observe(move |event| _ = note(event).map(|note| sender.send(note)));
    (work(), notes.try_iter().collect())
}

/// One op of a forward pass. Unlike a recipe, there is one even if the result is a constant.
pub struct Call<T> {
    func: &'static str,
    pub args: Vec<Tensor<T>>,
    pub out: Tensor<T>,
    location: &'static Location<'static>,
    pub role: Role,
    /// The line of the `NoGrad` that was in force.
    pub guard: Option<&'static Location<'static>>,
}

impl<T> fmt::Display for Call<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.func, self.location)
    }
}

/// Runs `work`, and lists its ops.
pub fn record_calls<T: Float, R>(work: impl FnOnce() -> R) -> (R, Vec<Call<T>>) {
    let note = |event: &Event<T>| {
        let Event::Forward { func, args, out, location, role } = event.clone() else { return None };
        Some(Call { func, args, out, location, role, guard: OfGuard::outermost() })
    };
    record(note, work)
}

/// Tells living tensors apart. A constant has no node, so it is known by its array.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Node(usize),
    Constant(Vec<usize>),
}

impl Key {
    pub fn of<T>(tensor: &Tensor<T>) -> Self {
        if tensor.needs_grad() {
            Self::Node(tensor.id())
        } else {
            Self::Constant(tensor.array().id())
        }
    }
}
