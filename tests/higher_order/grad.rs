//! `grad`: gradients with a graph of their own.

use std::thread;

use ndgrad::autograd::{BackFuncs, topological_sort, wrap_forward_fn};
use ndgrad::forward_mode::hvp;
use ndgrad::inspect::gradgradcheck;
use ndgrad::nn::{self, ConvOptions};
use ndgrad::prelude::*;
use ndgrad::{grad, grads, grads_with};

use crate::common::{assert_close, catch, difference, leaf};

/// A scalar from `x`, `[3, 3]`, by twelve ops that the seed picks. Each may use any earlier result.
fn random_graph<T: Float>(x: &Tensor<T>, seed: u64) -> Tensor<T> {
    let rng = &mut Rng::new(seed);
    let mut nodes = vec![x.clone(), x.sin(), Array::randn([3, 3], rng).cast::<T>().into()];
    for _ in 0..12 {
        let [a, b] = [(); 2].map(|()| &nodes[rng.below(nodes.len())]);
        let axis = rng.below(2);
        nodes.push(match rng.below(12) {
            0 => a - b.t(),
            1 => (a * b).tanh(),
            2 => a / (b * b + 1.0),
            3 => a.matmul(b).sin(),
            4 => a * b.select(axis, 1).sigmoid(),
            5 => a + b.mean_over(keepdim(axis)),
            6 => a.slice(axis, 2..).expand([3, 3]) * b.cos(),
            7 => a.flatten(0, 1).flip(0).reshape([3, 3]),
            8 => a.softmax(axis) * b,
            9 => Tensor::concat([a, b], axis).slice_step(axis, .., 2),
            10 => a.take(axis, Array::from([2, 0, 2])),
            _ => a.cumsum(axis).gelu() - b.logsumexp(),
        });
    }
    Tensor::stack(&nodes, 0).sin().sum()
}

#[test]
fn on_random_graphs_grad_is_backward_and_grad_of_grad_is_hvp() {
    for seed in 0..100 {
        let rng = &mut Rng::new(1000 + seed);
        let [point, direction] = [(); 2].map(|()| Array::randn([3, 3], rng).cast::<f64>());
        let x = Tensor::from(&point).requires_grad();
        let y = random_graph(&x, seed);
        let slope = grad(&y, &x);
        y.backward();
        assert_eq!(difference(slope.array(), &x.grad().unwrap(), 1e-10), None, "seed {seed}");

        let (_, want) = hvp(|x| random_graph(x, seed), &point, &direction);
        let got = grad(&(slope * &direction).sum(), &x);
        assert_eq!(difference(got.array(), &want, 1e-10), None, "seed {seed}");
    }
}

type Op = fn(&Tensor<f64>) -> Tensor<f64>;

/// Functions of an image, `[2, 2, 4, 4]`. Where an op has weights, they are cut from the image.
const OPS: [(&str, Op); 16] = [
    ("conv2d", |x| nn::conv2d(x, &filters(x), Some(&channels(x, 0)), 2, 1)),
    ("conv_transpose2d", |x| {
        nn::conv_transpose2d(x, &filters(x), None, ConvOptions::new().stride(2).padding(1))
    }),
    ("max_pool2d", |x| nn::max_pool2d(x, 3, 2, 1)),
    ("avg_pool2d", |x| nn::avg_pool2d(x, 3, 2, 1)),
    ("getitem", |x| x.getitem([&Array::from([1, 0, 1]), &Array::from([0, 0, 0])])),
    ("softmax", |x| x.softmax(2) + x.log_softmax(1)),
    ("prod", |x| x.prod_over(-1)),
    ("layer_norm", |x| nn::layer_norm(x, &x.getitem([1, 0, 0]), &x.getitem([1, 1, 0]), 0.1)),
    ("batch_norm", |x| nn::batch_norm(x, &channels(x, 0), &channels(x, 1), 0.1)),
    ("group_norm", |x| nn::group_norm(x, 1, &channels(x, 0), &channels(x, 1), 0.1)),
    ("rms_norm", |x| nn::rms_norm(x, &x.getitem([1, 0, 0]), 0.1)),
    ("norm", |x| x.norm_over(-2)),
    ("attention", |x| attention(x, &x.cos(), x, true)),
    ("linear", |x| nn::linear(x, &x.getitem([1, 1]), Some(&x.getitem([1, 0, 0])))),
    ("cross_entropy", |x| cross_entropy(&x.getitem([1, 1]), &Array::from([3, 0, 1, 1]))),
    ("max", |x| x.max_over(0).gelu() + x.cumsum(2).tril(0).var(1)),
];

fn filters(x: &Tensor<f64>) -> Tensor<f64> {
    0.3 * x.slice(2, 1..).slice(3, ..2)
}

fn channels(x: &Tensor<f64>, row: usize) -> Tensor<f64> {
    x.getitem([1, 0, row]).slice(0, ..2)
}

/// Its first rows hold one, two and three zeros, at which `prod` cannot divide.
fn image(rng: &mut Rng) -> Array<f64> {
    let mut values = Array::<f64>::uniform(64, 0.2, 1.5, rng).to_vec();
    for i in [1, 4, 7, 8, 9, 11] {
        values[i] = 0.0;
    }
    Array::from_vec(values, [2, 2, 4, 4])
}

/// The gradient of Σ sin(op(x)), differentiated again along each of `directions`.
fn derivative(op: Op, point: &Array<f64>, directions: &[Array<f64>]) -> Tensor<f64> {
    let x = Tensor::from(point).requires_grad();
    let slope = grad(&op(&x).sin().sum(), &x);
    directions.iter().fold(slope, |slope, direction| grad(&(slope * direction).sum(), &x))
}

#[test]
fn third_derivatives_match_finite_differences() {
    let (rng, h) = (&mut Rng::new(0), 1e-6);
    for (name, op) in OPS {
        let point = image(rng);
        let directions = [(); 2].map(|()| Array::randn(point.shape(), rng).cast::<f64>());
        let second =
            |step: f64| derivative(op, &(&point + step * &directions[1]), &directions[..1]);
        let want = (second(h) - second(-h)) / (2.0 * h);
        assert!(want.abs().max().item() > 0.01, "{name} has a third derivative to test");
        let got = derivative(op, &point, &directions);
        assert_eq!(difference(got.array(), want.array(), 1e-6), None, "{name}");
    }
}

#[test]
fn the_ops_of_a_gradient_name_the_users_line() {
    let rng = &mut Rng::new(0);
    for (name, op) in OPS {
        let point = image(rng);
        let third = derivative(op, &point, &[point.clone(), point.clone()]);
        for recipe in topological_sort(&third).iter().filter_map(|tensor| tensor.recipe()) {
            assert_eq!(recipe.location().file(), file!(), "{name}: {recipe}");
        }
    }
}

#[test]
fn no_gradient_is_stored_or_changed() {
    let (x, w) = (leaf(2.0), Parameter::new(Array::new(3.0)));
    let h = &w * &x;
    h.retain_grad();
    x.set_grad(Array::new(7.0));
    // y = w²x², so ∂y/∂w = 2wx², whose slope by x is 4wx.
    assert_eq!(grad(&grad(&(&h * &h), &w), &x).item(), 24.0);
    assert!(h.grad().is_none() && w.grad().is_none());
    assert_eq!(x.grad().unwrap().item(), 7.0);
}

#[test]
fn x_may_be_any_tensor_of_the_graph_and_come_twice() {
    // y = h² + x with h = 3x = 6, so ∂y/∂h = 12 and dy/dx = 12·3 + 1.
    let x = leaf(2.0);
    let h = 3.0 * &x;
    let y = &h * &h + &x;
    let slopes = grads(&y, [&h, &x, &y, &x]);
    assert_eq!(Vec::from_iter(slopes.iter().map(Tensor::item)), [12.0, 37.0, 1.0, 37.0]);
    assert_eq!(grad(&slopes[0], &h).item(), 2.0);
    assert_eq!(grad(&slopes[0], &x).item(), 6.0);
    assert_eq!(grad(&x, &x).item(), 1.0);
}

#[test]
fn where_y_does_not_depend_on_x_the_gradient_is_zeros() {
    let (x, other) = (leaf([[1.0, 2.0]]), leaf(3.0));
    for y in [other.exp(), Tensor::new(1.0), x.detach().sum()] {
        assert_eq!(grad(&y, &x).array(), &Array::zeros([1, 2]));
    }
    assert_eq!(grad(&other, other.exp()).item(), 0.0);
}

#[test]
fn a_factor_from_no_grad_is_a_constant_to_every_order() {
    let x = leaf(2.0);
    let target = no_grad(|| &x * 3.0);
    let slope = grad(&(&x * target), &x);
    assert_eq!((slope.item(), grad(&slope, &x).item()), (6.0, 0.0));
}

/// Checks that `work` panics on the line of this call, with each of `parts` in its message.
#[track_caller]
fn assert_refused<R>(work: impl FnOnce() -> R, parts: &[&str]) {
    let Err(panic) = catch(work) else { panic!("there was no panic") };
    assert!(parts.iter().all(|part| panic.message.contains(part)), "{panic:?}");
    assert_eq!((&*panic.file, panic.line), (file!(), std::panic::Location::caller().line()));
}

#[test]
fn each_mistake_panics_at_the_callers_line() {
    let (x, constant) = (leaf([1.0, 2.0]), Tensor::new(1.0));
    let (y, frozen) = (x.sum(), Parameter::frozen(Array::new(1.0)));
    assert_refused(|| grad(&y, &constant), &["grad: x is a constant", "requires_grad()"]);
    assert_refused(|| grad(&y, &frozen), &["a frozen parameter"]);
    assert_refused(|| grads(&y, [&x, &constant]), &["x number 1 is a constant"]);
    assert_refused(|| no_grad(|| grad(&y, &x)), &["call it outside `no_grad`"]);
    assert_refused(|| grad(&x, &x), &["shape [2] is not a scalar", "grads_with"]);
    assert_refused(|| grads_with(&x, [&x], &y), &["shape [] does not fit", "shape [2]"]);

    let unrecorded = no_grad(|| x.exp());
    assert_refused(|| grad(&no_grad(|| x.sum()), &x), &["y was computed under `no_grad`"]);
    assert_refused(|| grad(&unrecorded.sin().sum(), &x), &["y was computed under `no_grad`"]);
}

#[test]
fn dropout_keeps_its_mask_and_batch_norm_counts_the_batch_once() {
    let rng = &mut Rng::new(0);
    let norm = BatchNorm::new(1);
    let model = Sequential::new(norm.clone()).then(Dropout::new(0.5, rng)).then(Tanh);
    let x = Tensor::arange(0.0, 21.0, 1.0).unsqueeze(1).requires_grad();
    let out = model.forward(&x);
    let y = out.sum();

    // With u = tanh(2(… + bias)) where it is kept, u′ = 2(1 − u²) and u″ = −8u(1 − u²) by the bias.
    // Where it is dropped, u and u″ are 0. So the output alone tells what u″ must be.
    let dropped = out.eq(0.0).count_nonzero();
    assert!((5..17).contains(&dropped), "{dropped}");
    let want = (-8.0 * &out * (1.0 - &out * &out)).sum();
    let got = grad(&grad(&y, &norm.bias).sum(), &norm.bias).sum();
    assert_close(got.array(), want.array().cast::<f64>(), 1e-5);

    let tensors = [model.parameters().tensors(), vec![x]].concat();
    let slopes = grads(&y, &tensors);
    y.backward();
    assert_eq!(slopes.len(), 3);
    for (slope, tensor) in slopes.iter().zip(&tensors) {
        assert_close(slope.array(), tensor.grad().unwrap().cast::<f64>(), 1e-5);
    }
    // The batch's mean is 10, and the running mean went a tenth of the way there. Twice gives 1.9.
    assert_close(&norm.running_mean.array(), [1.0], 1e-6);
}

#[test]
fn a_custom_op_with_no_rule_is_refused_whatever_its_name() {
    let x = leaf(2.0);
    for name in ["double", "exp"] {
        let (y, line) = (Tensor::unary(name, &x, x.array() * 2.0, |g, _, _| g * 2.0), line!());
        let op = format!("the custom op {name} at {}:{line}:", file!());
        assert_refused(|| grad(&y.sin(), &x), &[&op, ".with_rule(", "wrap_forward_fn"]);
    }
}

#[test]
fn a_custom_op_off_the_way_to_x_needs_no_rule() {
    // y = h·x² with h = 2w = 6.
    let (x, w) = (leaf(2.0), leaf(3.0));
    let h = Tensor::unary("double", &w, w.array() * 2.0, |g, _, _| g * 2.0);
    let y = &h * &x * &x;
    assert_eq!(grad(&y, &h).item(), 4.0);
    // `backward` needs none either: ∂y/∂x = 4wx.
    grad(&y, &x).backward();
    assert_eq!(w.grad().unwrap().item(), 8.0);
}

/// e²ˣ, under a built-in op's name. Its rule calls the op itself.
fn steep(x: &Tensor<f64>) -> Tensor<f64> {
    let back = BackFuncs::unary(|g, out, _| g * out * 2.0)
        .with_rule(|g, _, args, _| g * steep(&args[0]) * 2.0);
    wrap_forward_fn("exp", [x], &[], (x.array() * 2.0).exp(), back)
}

#[test]
fn a_custom_op_with_a_rule_works_to_any_order() {
    let x = Tensor::from(Array::scalar(0.0)).requires_grad();
    let mut y = steep(&x);
    for want in [2.0, 4.0, 8.0, 16.0, 32.0] {
        y = grad(&y, &x);
        assert_eq!(y.item(), want);
    }
    gradgradcheck(|x| steep(&x[0]).sin(), &[Array::from([0.1, -0.4])]).unwrap();
}

#[test]
fn a_rule_that_gives_the_wrong_shape_is_named() {
    let x = leaf([1.0, 2.0]);
    let back = BackFuncs::unary(|g, _, x| g * x.ones_like()).with_rule(|g, _, _, _| g.clone());
    let y = wrap_forward_fn("total", [&x], &[], x.array().sum(), back);
    assert_refused(|| grad(&y, &x), &["the rule of total at ", "shape [], not [2]"]);
}

#[test]
fn a_deep_chain_needs_no_stack() {
    let work = || {
        // An even number of minus signs, so y = x².
        let x = leaf(3.0);
        let y = (0..20_000).fold(x.clone(), |y, _| -y) * &x;
        let slope = grad(&y, &x);
        assert_eq!((slope.item(), grad(&slope, &x).item()), (6.0, 2.0));
    };
    thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn attention_of_no_width_has_second_derivatives() {
    // Every score is 0, so the result is the mean m = 2 of the values, and y = m² has slope m for
    // each. The sum of the slopes' squares is 2m², whose slope is 2m = 4 for each value.
    let [q, k] = [1, 2].map(|rows| Tensor::zeros([rows, 0]).requires_grad());
    let v = leaf([[1.0], [3.0]]);
    let first = grads(&attention(&q, &k, &v, false).powf(2.0).sum(), [&q, &k, &v]);
    assert_eq!(first[2].to_vec(), [2.0, 2.0]);
    let penalty: Tensor = first.iter().map(|slope| (slope * slope).sum()).sum();
    assert_eq!(grad(&penalty, &v).to_vec(), [4.0, 4.0]);
}

#[test]
fn parts_that_overlap_add_up_at_every_order() {
    // y = Σx + x₀² + x₁² + x₁³ + 2x₂², at x = [1, 2, 3].
    let x = leaf([1.0, 2.0, 3.0]);
    let twice = x.getitem(Array::from([2, 2])).powf(2.0).sum();
    let y = x.sum() + x.slice(0, ..2).powf(2.0).sum() + x.select(0, 1).powf(3.0) + twice;
    let slope = grad(&y, &x);
    assert_eq!(slope.to_vec(), [3.0, 17.0, 13.0]);
    // The second derivatives are 2, 2 + 6x₁ and 4, here weighted by 1, 10 and 100.
    let weighted = (slope * Array::new([1.0, 10.0, 100.0])).sum();
    assert_eq!(grad(&weighted, &x).to_vec(), [2.0, 140.0, 400.0]);
    weighted.backward();
    assert_eq!(x.grad().unwrap().to_vec(), [2.0, 140.0, 400.0]);
}
