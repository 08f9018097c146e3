//! Costs that must grow only as the work does, counted in bytes or in the elements of new arrays.

use crate::autograd::{BackFuncs, Recipe};
use crate::grads;
use crate::kernel::costs::bytes_of;
use crate::kernel::{ASKED_FOR, enabled};
use crate::nn::{ConvOptions, Gru, Lstm, conv2d_with, linear};
use crate::prelude::*;

#[track_caller]
fn assert_makes_at_most<R>(most: usize, work: impl FnOnce() -> R) {
    if enabled() {
        let before = ASKED_FOR.get();
        work();
        let made = ASKED_FOR.get() - before;
        assert!((1..=most).contains(&made), "{made} elements were made, and {most} allowed");
    }
}

fn leaf(shape: &[usize]) -> Tensor {
    Tensor::ones(shape).requires_grad()
}

#[test]
fn backward_through_every_row_makes_one_gradient() {
    let ways: [fn(&Tensor) -> Vec<Tensor>; 4] = [
        |x| x.split(0, 1),
        |x| (0..200).map(|i| x.select(0, i)).collect(),
        |x| (0..200).map(|i| x.slice(0, i..i + 1)).collect(),
        |x| (0..200).map(|i| x.getitem(i)).collect(),
    ];
    for rows in ways {
        let x = leaf(&[200, 16]);
        let loss = Tensor::stack(rows(&x), 0).sum();
        // A whole gradient for each row would be 200 times the size of x.
        assert_makes_at_most(4 * 200 * 16, || loss.backward());
        assert_eq!(x.grad().unwrap(), Array::ones([200, 16]));
    }
}

#[test]
fn the_parts_of_a_join_are_not_listed_for_each_part() {
    let parts = [(); 3].map(|()| leaf(&[2]));
    for joined in [Tensor::stack(&parts, 0), Tensor::concat(&parts, 0)] {
        // The join's own table, but with a function that reports how many arguments it is given.
        let mut back = BackFuncs::<f32>::new();
        back.extras.reads_args = joined.recipe().unwrap().back_funcs.extras.reads_args;
        back.add(0, |_, _, args| Array::full(2, args.len() as f32));
        let recipe = Recipe::new("count", &parts.each_ref(), &[], back);
        assert_eq!(recipe.grad_of(0, joined.array(), joined.array()).to_vec(), [0.0, 0.0]);
    }
}

#[test]
fn a_weight_used_at_every_step_has_one_gradient() {
    let (x, weight) = (Tensor::ones([2, 64]), leaf(&[64, 64]));
    let loss = Tensor::stack((0..50).map(|_| linear(&x, &weight, None)), 0).sum();
    assert_makes_at_most(64 * 64 + 2 * 50 * 2 * 64, || loss.backward());
    assert_eq!(weight.grad().unwrap(), Array::full([64, 64], 100.0));
}

#[test]
fn a_matrix_shared_by_a_batch_has_one_gradient() {
    let cases: [[&[usize]; 2]; 2] = [[&[64, 64], &[100, 64, 2]], [&[100, 1, 64], &[1, 64, 64]]];
    for [x, y] in cases.map(|shapes| shapes.map(leaf)) {
        let loss = x.matmul(&y).sum();
        // A gradient for each item would be 409,600 elements.
        assert_makes_at_most(4 * (x.array().len() + y.array().len()), || loss.backward());
    }
}

#[test]
fn a_view_is_not_copied_to_pick_from_it_or_to_sum_it() {
    let (strided, rows) = (Array::ones([1000, 64]).slice_step(1, .., 2), Array::from(0..64));
    assert_makes_at_most(2 * 64 * 32, || strided.getitem(&rows));
    let expanded = Array::ones(100).expand([10_000, 100]);
    assert_makes_at_most(100, || assert_eq!(expanded.sum().item(), 1e6));
    assert_makes_at_most(2000, || expanded.sum_over(0));
    assert_makes_at_most(11_000, || expanded.sum_over(1));
}

/// At four times the size, a cost that grows with its square would be sixteen times as high.
#[track_caller]
fn assert_linear(name: &str, size: usize, bytes: impl Fn(usize) -> usize) {
    bytes(size); // The first run also pays for threads and scratch space.
    let (small, large) = (bytes(size), bytes(4 * size));
    assert!(large <= 6 * small, "{name}: {small} bytes, and {large} at four times the size");
}

/// The bytes of the gradients of `f` by `x`, from the first to the third.
fn three_orders(x: &Tensor, f: impl Fn(&Tensor) -> Tensor) -> usize {
    let y = f(x);
    bytes_of(|| (0..3).fold(y, |y, _| crate::grad(&y.sin().sum(), x)))
}

#[test]
fn grad_through_every_row_is_linear_at_every_order() {
    type Rows = fn(&Tensor) -> Vec<Tensor>;
    let ways: [(&str, Rows); 5] = [
        ("unbind", |x| x.unbind(0)),
        ("split", |x| x.split(0, 1)),
        ("columns", |x| x.t().unbind(1)),
        ("getitem", |x| (0..x.size(0)).map(|i| x.getitem(i)).collect()),
        ("take", |x| (0..x.size(0)).map(|i| x.take(0, i)).collect()),
    ];
    for (name, rows) in ways {
        let f = |x: &Tensor| Tensor::stack(rows(x).iter().map(Tensor::sin), 0);
        assert_linear(name, 100, |n| three_orders(&leaf(&[n, 64]), f));
    }
}

#[test]
fn grad_through_a_recurrent_layer_is_linear_in_the_steps() {
    let rng = &mut Rng::new(0);
    let (gru, lstm) = (Gru::new(8, 16, 1, rng), Lstm::new(8, 16, 1, rng));
    assert_linear("gru", 30, |n| three_orders(&leaf(&[16, n, 8]), |x| gru.forward(x)));
    assert_linear("lstm", 30, |n| three_orders(&leaf(&[16, n, 8]), |x| lstm.forward(x)));
}

#[test]
fn grad_through_a_depthwise_convolution_is_linear_in_the_channels() {
    assert_linear("depthwise", 32, |n| {
        let (weight, options) = (leaf(&[n, 1, 3, 3]), ConvOptions::new().padding(1).groups(n));
        three_orders(&leaf(&[4, n, 16, 16]), |x| conv2d_with(x, &weight, None, options))
    });
}

#[test]
fn grad_does_not_search_behind_x() {
    assert_linear("a gradient in each round", 200, |rounds| {
        let (mut p, mut q) = (leaf(&[2]), leaf(&[2]));
        bytes_of(|| {
            for _ in 0..rounds {
                p = &p - crate::grad(&q.cos().sum(), &q) * 0.01;
                q = &q + &p * 0.01;
            }
        })
    });
    let lstm = Lstm::new(2, 2, 1, &mut Rng::new(0));
    assert_linear("an LSTM, a step at a time", 100, |steps| {
        let x = Tensor::ones([1, 1, 2]);
        let first = lstm.run(&x, None).1;
        let (h, _) = (1..steps).fold(first, |(h, c), _| lstm.run(&x, Some((&h, &c))).1);
        bytes_of(|| grads(&h.sum(), lstm.parameters().tensors()))
    });
}

#[test]
fn a_row_is_written_from_another_without_a_copy_of_all() {
    assert_linear("set_slice", 200, |rows| {
        let mut m = Array::from_fn([rows, 64], |at| (at[0] + at[1]) as f32);
        let bytes =
            bytes_of(|| (1..rows).for_each(|i| m.set_slice(0, i..i + 1, m.slice(0, i - 1..i))));
        assert_eq!(m, Array::arange(0.0, 64.0, 1.0).expand([rows, 64]));
        bytes
    });
}

#[test]
fn adams_state_is_linear_in_the_parameters() {
    assert_linear("Adam::state", 500, |count| {
        let parameters = Vec::from_iter((0..count).map(|_| Parameter::new(Array::new(0.0))));
        let adam = Adam::new(&parameters, 0.1);
        bytes_of(|| adam.state())
    });
}
