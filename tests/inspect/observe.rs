//! The hook that the tools are built on.

use std::sync::mpsc::{Receiver, channel};

use ndgrad::autograd::{Event, Observer, observe};
use ndgrad::inspect::Graph;
use ndgrad::prelude::*;

/// Hears one word for each f32 event.
fn listen() -> (Observer, Receiver<&'static str>) {
    let (sender, heard) = channel();
    let observer = observe(move |event: &Event| {
        let word = match event {
            Event::Forward { func, out, .. } => {
                // The hook must not hear of its own op.
                out.exp();
                func
            }
            Event::Backward { .. } => "backward",
            Event::Unbroadcast { .. } => "unbroadcast",
            Event::ToParent { .. } => "to parent",
            Event::PathsMeet { .. } => "paths meet",
            _ => "unknown",
        };
        sender.send(word).unwrap();
    });
    (observer, heard)
}

#[test]
fn a_hook_hears_both_passes_in_order() {
    let x = Tensor::new(1.0).requires_grad();
    let (observer, heard) = listen();
    (&x + &x).expand([1]).backward();
    drop(observer);
    x.log();
    assert_eq!(
        Vec::from_iter(heard),
        [
            "add",
            "expand",
            "backward",
            "unbroadcast",
            "to parent",
            "backward",
            "to parent",
            "to parent",
            "paths meet",
            "backward"
        ]
    );
}

#[test]
fn a_hook_hears_only_its_own_type_and_thread_and_outlasts_other_hooks() {
    let (_observer, heard) = listen();
    Graph::new(&Tensor::from(Array::scalar(1f64)).requires_grad().exp()).trace();
    std::thread::spawn(|| Tensor::new(1.0).cos()).join().unwrap();
    Tensor::new(1.0).sin();
    assert_eq!(Vec::from_iter(heard.try_iter()), ["sin"]);
}
