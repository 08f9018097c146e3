//! `gradcheck`, on right ops and on deliberately wrong ones.

use ndgrad::autograd::{BackFuncs, wrap_forward_fn};
use ndgrad::inspect::gradcheck;
use ndgrad::ops::unbroadcast;
use ndgrad::prelude::*;

use super::{assert_says, deep, on_a_small_stack};

type A = Array<f64>;
type T = Tensor<f64>;
type Back = fn(&A, &A, &A, &A) -> A;

fn random(shapes: &[&[usize]], seed: u64) -> Vec<A> {
    let mut rng = Rng::new(seed);
    shapes.iter().map(|&shape| Array::normal(shape, 0.0, 1.0, &mut rng)).collect()
}

/// The error must say all of `parts`, at each of several random points.
#[track_caller]
fn assert_finds(f: impl Fn(&[T]) -> T, shapes: &[&[usize]], parts: &[&str]) {
    for seed in 0..8 {
        assert_says(gradcheck(&f, &random(shapes, seed)).unwrap_err(), parts);
    }
}

#[track_caller]
fn my_sin(x: &T, back: fn(&A, &A, &A) -> A) -> T {
    Tensor::unary("my_sin", x, x.array().sin(), back)
}

#[track_caller]
fn my_mul(x: &T, y: &T, back0: Back, back1: Back) -> T {
    Tensor::binary("my_mul", x, y, x.array() * y.array(), back0, back1)
}
const MUL0: Back = |g, _, x, y| unbroadcast(&(g * y), x.shape());
const MUL1: Back = |g, _, x, y| unbroadcast(&(g * x), y.shape());

#[track_caller]
fn my_matmul(x: &T, y: &T, back0: Back, back1: Back) -> T {
    Tensor::binary("my_matmul", x, y, x.array().matmul(y.array()), back0, back1)
}
const MATMUL0: Back = |g, _, _, y| g.matmul(&y.t());
const MATMUL1: Back = |g, _, x, _| x.t().matmul(g);

/// Picks elements 2, 0, 2 and 2, and keeps only the last gradient of element 2.
#[track_caller]
fn overwriting_pick(x: &T) -> T {
    const PICKS: [usize; 4] = [2, 0, 2, 2];
    Tensor::unary("my_pick", x, x.array().take(0, Array::from(PICKS)), |g, _, x| {
        let mut grad = x.zeros_like();
        PICKS.iter().zip(g.iter()).for_each(|(&i, g)| grad.set(i, g));
        grad
    })
}

#[test]
fn right_ops_pass_with_any_shape_of_output() {
    let x = random(&[&[3, 3], &[3], &[], &[0, 3]], 0);
    gradcheck(|x| my_matmul(&x[0], &my_mul(&x[0], &x[1], MUL0, MUL1), MATMUL0, MATMUL1), &x)
        .unwrap();
    gradcheck(|x| (&x[0] * &x[2]).sum(), &x).unwrap();
    gradcheck(|x| &x[3] + &x[1], &x).unwrap();
    gradcheck(|x| x[1].clone(), &x).unwrap();
    gradcheck(|_| Tensor::from(Array::scalar(1.0)), &x).unwrap();
    gradcheck(|x| x[0].exp() + 1e9, &x).unwrap();
    gradcheck(|x| attention(&x[0], &x[0].sin(), &x[0].cos(), true), &x).unwrap();
    gradcheck(|x| x[0].masked_fill(&Array::from([true, false, false]), f64::NEG_INFINITY), &x)
        .unwrap();
    gradcheck(|x| x[0].exp(), &[x[0].t(), x[1].expand([2, 3])]).unwrap();
}

#[test]
fn the_whole_message_is_also_the_debug_form() {
    // d/dx sin x at 0 is 1.
    let (f, line) = located!(|x: &[T]| my_sin(&x[0], |g, _, x| -g * x.cos()));
    let error = gradcheck(f, &[Array::from([0.0, 1.0])]).unwrap_err();
    let text = error.to_string();
    let lines = Vec::from_iter(text.lines());
    assert!(lines[0].starts_with(&format!("gradcheck failed: my_sin at {line}")), "{text}");
    assert!(lines[0].ends_with(" has a wrong backward function for argument 0"), "{text}");
    assert_eq!(
        lines[1..],
        [
            "  likely mistake: the sign is wrong",
            "  d output[0] / d inputs[0][0] is -1 by backprop, but 1 by finite differences"
        ]
    );
    assert_eq!(format!("{error:?}"), text);
}

#[test]
fn a_wrong_sign_in_either_argument() {
    let shapes: &[&[usize]] = &[&[2, 3], &[3]];
    let f = |x: &[T]| my_mul(&x[0], &x[1], |g, o, x, y| -MUL0(g, o, x, y), MUL1);
    assert_finds(f, shapes, &["for argument 0\n", "sign"]);
    let f = |x: &[T]| my_mul(&x[0], &x[1], MUL0, |g, o, x, y| -MUL1(g, o, x, y));
    assert_finds(f, shapes, &["for argument 1\n", "sign"]);
    let f = |x: &[T]| {
        my_mul(&x[0], &x[1], |g, o, x, y| -MUL0(g, o, x, y), |g, o, x, y| -MUL1(g, o, x, y))
    };
    assert_finds(f, shapes, &["for argument 0\n", "sign"]);
}

#[test]
fn a_constant_factor() {
    assert_finds(
        |x| my_sin(&x[0], |g, _, x| g * x.cos() / 2.0),
        &[&[]],
        &["multiply the gradient by 2\n"],
    );
    assert_finds(|x| my_sin(&x[0], |g, _, x| g * x.cos() * 0.8), &[&[4]], &["by 1.25\n"]);
    assert_finds(|x| my_sin(&x[0], |g, _, x| g * x.cos() * 1.001), &[&[4]], &["by 0.999\n"]);
    let mean = |x: &[T]| {
        Tensor::unary("my_mean", &x[0], x[0].array().mean(), |g, _, x| g.expand(x.shape()))
    };
    assert_finds(mean, &[&[2, 4]], &["my_mean at ", "by 0.125\n"]);
}

#[test]
fn a_wrong_transpose() {
    let square: &[&[usize]] = &[&[3, 3], &[3, 3]];
    let f = |x: &[T]| my_matmul(&x[0], &x[1], MATMUL0, |g, _, x, _| g.t().matmul(x));
    assert_finds(f, square, &["for argument 1\n", "the gradient is transposed"]);
    assert_finds(f, &[&[2, 3], &[3, 4]], &["for argument 1\n", "transposed", "[4, 3]", "[3, 4]"]);
    let f = |x: &[T]| my_matmul(&x[0], &x[1], |g, _, _, y| g.matmul(y), MATMUL1);
    assert_finds(f, square, &["for argument 0\n", "argument 1 is transposed"]);
    let f = |x: &[T]| my_matmul(&x[0], &x[1], |g, _, _, y| g.t().matmul(&y.t()), MATMUL1);
    assert_finds(f, square, &["for argument 0\n", "grad_out is transposed"]);
}

#[test]
fn a_missing_unbroadcast() {
    let backs: [Back; 3] =
        [|g, _, x, _| g * x, |g, _, x, _| (g * x).select(0, 0), |g, _, x, _| (g * x).mean_over(0)];
    for back in backs {
        let f = |x: &[T]| my_mul(&x[0], &x[1], MUL0, back).tanh();
        assert_finds(
            f,
            &[&[4, 3], &[3]],
            &["my_mul at ", "for argument 1\n", "missing unbroadcast"],
        );
    }
}

#[test]
fn overwriting_where_gradients_should_add() {
    let says = ["for argument 0\n", "overwritten where it should accumulate"];
    assert_finds(|x| overwriting_pick(&x[0]), &[&[3]], &says);
    // Two inputs cannot move three elements independently.
    let mix = Array::from([[1.0, 2.0], [-1.0, 0.5], [0.3, 0.7]]);
    assert_finds(|x| overwriting_pick(&Tensor::from(mix.clone()).matmul(&x[0])), &[&[2]], &says);

    // out[i] = x[i] + 2·x[i + 1], so neighbouring windows overlap.
    let windows = |x: &[T]| {
        let out = x[0].array().slice(0, ..4) + x[0].array().slice(0, 1..) * 2.0;
        Tensor::unary("my_conv", &x[0], out, |g, _, x| {
            let mut grad = x.zeros_like();
            for i in 0..4 {
                grad.set(i, g.get(i));
                grad.set(i + 1, 2.0 * g.get(i));
            }
            grad
        })
    };
    assert_finds(windows, &[&[5]], &says);
}

#[test]
fn other_mistakes() {
    assert_finds(|x| my_sin(&x[0], |_, _, x| x.cos()), &[&[]], &["ignores grad_out"]);
    assert_finds(|x| my_sin(&x[0], |_, _, x| x.zeros_like()), &[&[3]], &["only zeros"]);
    assert_finds(
        |x| my_sin(&x[0], |g, _, _| g * f64::NAN).exp(),
        &[&[3]],
        &["my_sin at ", "NaN or infinite"],
    );
    let missing =
        |x: &[T]| wrap_forward_fn("copy", [&x[0]], &[], x[0].array().clone(), BackFuncs::new());
    assert_finds(missing, &[&[3]], &["copy at ", "no backward function for argument 0"]);
    let unlisted =
        |x: &[T]| Tensor::unary("shift", &x[0], x[0].array() + x[1].array(), |g, _, _| g.clone());
    assert_finds(unlisted, &[&[3], &[3]], &["shift at ", "does not list as an argument"]);
    let unexpanded =
        |x: &[T]| Tensor::unary("my_sum", &x[0], x[0].array().sum(), |g, _, _| g.clone());
    assert_finds(unexpanded, &[&[3]], &["missing reshape or expand"]);
}

#[test]
fn a_wrong_formula_is_not_given_a_false_name() {
    let says = ["my_sin at ", "none of the usual ones"];
    for shape in [&[][..], &[4], &[3, 3]] {
        assert_finds(|x| my_sin(&x[0], |g, _, x| g * x.exp()), &[shape], &says);
    }
    assert_finds(|x| my_sin(&x[0].expand([2, 3]), |g, _, x| g * x.exp()), &[&[3]], &says);
    // Some gradients are lost here too, but none is overwritten.
    let keep_first_two = |g: &A, _: &A, x: &A| g * x.cos() * Array::from([1.0, 1.0, 0.0, 0.0]);
    assert_finds(|x| my_sin(&x[0], keep_first_two), &[&[4]], &says);
}

/// Puts `op` in the middle of a network with attention, a residual path and a loss.
fn buried(x: &[T], op: impl Fn(&T, &T) -> T) -> T {
    let hidden = attention(&x[0], &x[0].sin(), &x[0].matmul(&x[1]), true).tanh();
    let mixed = op(&hidden, &(&x[1] + &x[2]).sigmoid()) + &hidden;
    cross_entropy(&my_sin(&mixed, |g, _, x| g * x.cos()), &Array::from([0, 2, 1])).mean()
}

#[test]
fn one_wrong_op_among_many_right_ones() {
    let shapes: &[&[usize]] = &[&[3, 3], &[3, 3], &[3]];
    gradcheck(|x| buried(x, |a, b| my_matmul(a, b, MATMUL0, MATMUL1)), &random(shapes, 0)).unwrap();

    let (op, line) = located!(|a: &T, _: &T| my_sin(a, |g, _, x| -g * x.cos()));
    assert_finds(|x| buried(x, op), shapes, &[&format!("my_sin at {line}"), "sign"]);
    let (op, line) = located!(|a: &T, b: &T| my_mul(a, b, MUL0, |g, _, x, _| g * x * 4.0));
    assert_finds(|x| buried(x, op), shapes, &[&line, "for argument 1\n", "by 0.25\n"]);
    let (op, line) = located!(|a: &T, b: &T| my_matmul(a, b, |g, _, _, y| g.matmul(y), MATMUL1));
    assert_finds(|x| buried(x, op), shapes, &[&line, "for argument 0\n", "transposed"]);
    let (op, line) = located!(|a: &T, _: &T| overwriting_pick(&a.sum_over(0)).slice(0, ..3));
    assert_finds(|x| buried(x, op), shapes, &[&line, "overwritten"]);
}

#[test]
fn arguments_that_move_together_are_owned_up_to() {
    let f = |x: &[T]| my_mul(&x[0], &x[0], MUL0, |g, _, x, _| -g * x);
    assert_finds(f, &[&[3]], &["for argument 1\n", "sign", "move together"]);
    let f = |x: &[T]| my_mul(&x[0], &x[0], MUL0, |g, _, x, _| g * x.exp());
    assert_finds(f, &[&[3]], &["for argument 0 or 1\n", "move together"]);
}

#[test]
fn a_cut_in_the_graph_is_not_blamed_on_an_op() {
    let (f, line) = located!(|x: &[T]| &x[0] * x[0].sin().detach().exp());
    assert_finds(f, &[&[3]], &[&format!("cut off by detach at {line}")]);
    let (f, line) = located!(|x: &[T]| no_grad(|| x[0].sin()));
    assert_finds(f, &[&[3]], &[&format!("cut off by the NoGrad at {line}")]);
    assert_finds(
        |x| &x[0] * x[0].array().sin(),
        &[&[3]],
        &["argument 1 of multiply", "is a constant"],
    );
    assert_finds(|x| x[0].array().sin().into(), &[&[3]], &["the output depends", "is a constant"]);
    // Softmax does not depend on this shift, so the detach is harmless, and the op is not.
    let f = |x: &[T]| my_sin(&(&x[0] - x[0].max().detach()).softmax(0), |g, _, x| -g * x.cos());
    assert_finds(f, &[&[3]], &["my_sin at ", "sign"]);
}

#[test]
fn a_bad_point_is_not_blamed_on_a_backward_function() {
    let at_zero = [Array::from([1.0, 0.0])];
    let error = |f: &dyn Fn(&[T]) -> T| gradcheck(f, &at_zero).unwrap_err();
    assert_says(error(&|x| x[0].relu().exp()), &["relu at ", "kink"]);
    assert_says(error(&|x| (&x[0] - 2.0).log()), &["no slope can be measured"]);
    assert_says(
        error(&|x| if x[0].array().get(1) > 0.0 { x[0].exp() } else { -&x[0] }),
        &["another branch"],
    );
    assert_says(error(&|x| x[0].slice(0, ..x[0].gt(0.0).count_nonzero())), &["changes shape"]);
    let rng = std::cell::RefCell::new(Rng::new(0));
    assert_says(error(&|x| &x[0] * rng.borrow_mut().uniform()), &["another result each time"]);
}

#[test]
fn captured_parameters_keep_their_gradients() {
    let (used, fresh) = (Parameter::new(Array::scalar(2.0)), Parameter::new(Array::scalar(3.0)));
    (used.tensor() * 5.0).backward();
    let x = random(&[&[3]], 0);
    no_grad(|| gradcheck(|x| &x[0] * &used * &fresh, &x)).unwrap();
    no_grad(|| gradcheck(|x| my_sin(&x[0], |g, _, _| -g) * &used * &fresh, &x)).unwrap_err();
    assert_eq!((used.grad(), fresh.grad()), (Some(Array::scalar(5.0)), None));
}

#[test]
fn an_ops_name_cannot_steer_the_terminal() {
    let f = |x: &[T]| Tensor::unary("a\x1b[2J\nb", &x[0], -x[0].array(), |g, _, _| g.clone());
    assert_finds(f, &[&[2]], &[r"a\u{1b}[2J\nb at "]);
}

#[test]
fn a_wrong_op_at_the_bottom_of_a_deep_graph() {
    on_a_small_stack(|| {
        let f = |x: &[T]| deep(&my_sin(&x[0], |g, _, x| -g * x.cos()));
        assert_says(gradcheck(f, &[Array::scalar(1.0)]).unwrap_err(), &["my_sin at ", "sign"]);
    });
}

#[test]
fn an_input_that_acts_only_through_a_parameter_is_named() {
    let w = Parameter::new(Array::from(0.0f64));
    let through_set = |x: &[Tensor<f64>]| {
        w.set(x[0].array().clone());
        &w * &w
    };
    let report = gradcheck(through_set, &[Array::from(3.0)]).unwrap_err();
    assert_says(report, &["input 0 affects the output, but only outside the graph"]);
}
