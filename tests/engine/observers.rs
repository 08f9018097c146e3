//! What `observe` reports.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, channel};

use ndgrad::autograd::{Event, Observer, observe};
use ndgrad::inspect::Graph;
use ndgrad::prelude::*;

use crate::common::leaf;

fn listen() -> (Observer, Rc<RefCell<Vec<String>>>) {
    let lines = Rc::<RefCell<Vec<String>>>::default();
    let log = Rc::clone(&lines);
    let observer = observe(move |event: &Event| {
        log.borrow_mut().push(match event {
            Event::Forward { func, args, out, .. } => format!("{func} of {} = {out}", args.len()),
            Event::Backward { tensor, grad_out, .. } => format!("at {tensor} with {grad_out}"),
            Event::Unbroadcast { before, after, .. } => format!("sum {before} to {after}"),
            Event::ToParent { position, parent, grad, .. } => {
                format!("{grad} to {position}: {parent}")
            }
            Event::PathsMeet { parent, total, .. } => format!("{parent} now has {total}"),
            _ => format!("{event:?}"),
        })
    });
    (observer, lines)
}

#[test]
fn every_step_is_reported_in_order() {
    let (x, (_observer, lines)) = (leaf(3.0), listen());
    (&x * (&x + Array::new([1.0, 2.0]))).backward_with(&Array::new([1.0, 10.0]));
    let want = [
        "add of 2 = [4. 5.]",
        "multiply of 2 = [12. 15.]",
        "at [12. 15.] with [ 1. 10.]",
        "sum [ 4. 50.] to 54.0",
        "54.0 to 0: 3.0",
        "[ 3. 30.] to 1: [4. 5.]",
        "at [4. 5.] with [ 3. 30.]",
        "sum [ 3. 30.] to 33.0",
        "33.0 to 0: 3.0",
        "3.0 now has 87.0",
        "at 3.0 with 87.0",
    ];
    assert_eq!(*lines.borrow(), want);
}

#[test]
fn each_hook_listens_until_it_is_dropped_and_to_its_own_type() {
    let ((first, early), (second, late)) = (listen(), listen());
    _ = -Tensor::new(1.0);
    _ = -Tensor::from(Array::from(2.0f64));
    drop(first);
    _ = -Tensor::new(3.0);
    drop(second);
    _ = -Tensor::new(4.0);
    assert_eq!(*early.borrow(), ["negative of 1 = -1.0"]);
    assert_eq!(*late.borrow(), ["negative of 1 = -1.0", "negative of 1 = -3.0"]);
}

#[test]
fn an_op_that_records_no_recipe_still_reports_its_line() {
    let (sender, lines) = channel();
    let _observer = observe(move |event: &Event| {
        let Event::Forward { location, .. } = event else { return };
        sender.send((location.file(), location.line())).unwrap();
    });
    let (_, line) = (Tensor::new(1.0).exp(), line!());
    assert_eq!(lines.try_recv(), Ok((file!(), line)));
}

#[test]
fn a_hook_may_run_ops_without_hearing_of_them() {
    let (sender, heard) = channel();
    let observer = observe(move |_: &Event| sender.send(Tensor::new(0.0).exp().item()).unwrap());
    _ = -Tensor::new(1.0);
    drop(observer);
    assert_eq!(Vec::from_iter(heard.try_iter()), [1.0]);
}

/// Hears one word for each f32 event.
fn listen_for_words() -> (Observer, Receiver<&'static str>) {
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
    let (observer, heard) = listen_for_words();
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
    let (_observer, heard) = listen_for_words();
    Graph::new(&Tensor::from(Array::scalar(1f64)).requires_grad().exp()).trace();
    std::thread::spawn(|| Tensor::new(1.0).cos()).join().unwrap();
    Tensor::new(1.0).sin();
    assert_eq!(Vec::from_iter(heard.try_iter()), ["sin"]);
}
