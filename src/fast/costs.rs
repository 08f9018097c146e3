//! Costs that must grow only as the work does, counted in the elements of the arrays that are made.

use crate::autograd::{BackFuncs, Recipe};
use crate::kernel::{ASKED_FOR, enabled};
use crate::nn::linear;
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
