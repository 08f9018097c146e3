//! Watching the engine, with no lasting effect.

use std::sync::mpsc::channel;

use crate::array::Array;
use crate::autograd::{Event, Tensor, backprop, observe, topological_sort};
use crate::float::Float;

/// Runs `work`, and keeps what `note` makes of each event.
pub fn record<T: Float, Note: 'static, R>(
    note: fn(&Event<T>) -> Option<Note>,
    work: impl FnOnce() -> R,
) -> (R, Vec<Note>) {
    let (sender, notes) = channel();
    let _observer = observe(move |event| {
        if let Some(note) = note(event) {
            _ = sender.send(note);
        }
    });
    (work(), notes.try_iter().collect())
}

/// The events of a real backward pass that leaves no gradient behind. A constant has none.
pub fn dry_run<T: Float>(end: &Tensor<T>, end_grad: Array<T>) -> Vec<Event<T>> {
    if !end.needs_grad() {
        return Vec::new();
    }
    let _stored = SetAside::new(end);
    // A backward function may run tensor ops of its own, which are no part of this pass.
    let note = |event: &Event<T>| (!matches!(event, Event::Forward { .. })).then(|| event.clone());
    record(note, || backprop(end, end_grad)).1
}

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
