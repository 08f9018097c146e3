//! Watching the engine, with no lasting effect.

use std::sync::mpsc::channel;

use crate::autograd::extras::notify_reached;
use crate::autograd::{Event, Tensor, observe, walk_back};
use crate::{Array, Float};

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
    // A backward function may run tensor ops of its own, which are no part of this pass.
    let note = |event: &Event<T>| (!matches!(event, Event::Forward { .. })).then(|| event.clone());
    record(note, || walk_back(end, end_grad, &mut notify_reached)).1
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
