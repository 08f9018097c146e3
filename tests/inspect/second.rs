//! The tools on the graph of a gradient, and `gradgradcheck`.

use ndgrad::autograd::{BackFuncs, wrap_forward_fn};
use ndgrad::grad;
use ndgrad::inspect::{Graph, check_finite, gradgradcheck};
use ndgrad::prelude::*;

use super::assert_says;

#[test]
fn a_gradient_is_traced_and_drawn_like_any_tensor() {
    // The slope of sin x is 1·cos x. Its own slope at 0.5 is −sin 0.5 = −0.479.
    let x = Tensor::new(0.5).requires_grad();
    let y = x.sin();
    let (slope, line) = located!(grad(&y, &x));
    let graph = Graph::new(&slope).name("x", &x).values().grads();
    assert_says(graph.trace(), &[&format!("cos(x) at {line}"), "to x (argument 0): -0.479"]);
    for picture in [graph.to_dot(), graph.to_svg(), graph.to_html()] {
        assert_says(picture, &["multiply", "cos", "-0.479"]);
    }
    assert!(x.grad().is_none());
}

#[test]
fn an_op_that_only_gradients_have_is_traced_and_drawn() {
    let x = Tensor::new([1.0, 2.0]).requires_grad();
    let y = x.select(0, 1).exp();
    let (slope, line) = located!(grad(&y, &x));
    let graph = Graph::new(&slope);
    assert_says(graph.trace(), &[&format!("put(#2) at {line}")]);
    for picture in [graph.to_dot(), graph.to_svg(), graph.to_html()] {
        assert_says(picture, &["put"]);
    }
}

#[test]
fn check_finite_looks_inside_grad_and_behind_it() {
    // At 0, the slope of √x is infinite. That of x^1.5 is 0, and only the second derivative is.
    let x = Tensor::new([4.0, 0.0]).requires_grad();
    let (f, line) = located!(|| grad(&x.sqrt().sum(), &x));
    let error = check_finite(f).unwrap_err();
    assert_says(error, &[&format!("forward: divide at {line}"), "made inf at [1]"]);
    let (f, line) = located!(|| grad(&x.powf(1.5).sum(), &x));
    let error = check_finite(f).unwrap_err();
    assert_says(error, &["backward: powf(", &line, "made inf at [1]"]);

    // The −∞ of a causal mask is no mistake here either.
    let x = Tensor::randn([3, 3], &mut Rng::new(0)).requires_grad();
    check_finite(|| grad(&attention(&x, &x, &x, true).sin().sum(), &x)).unwrap();
}

/// From `grad_out` and the other factor, the gradient of a factor.
type Rule = fn(&Tensor<f64>, &Tensor<f64>) -> Tensor<f64>;

/// A product whose backward functions are right, and so is its rule for argument 0.
#[track_caller]
fn times(x: &Tensor<f64>, y: &Tensor<f64>, rule: Rule) -> Tensor<f64> {
    let back = BackFuncs::binary(|g, _, _, y| g * y, |g, _, x, _| g * x).with_rule(
        move |g, _, args, position| if position == 0 { g * &args[1] } else { rule(g, &args[0]) },
    );
    wrap_forward_fn("times", [x, y], &[], x.array() * y.array(), back)
}

#[test]
fn gradgradcheck_names_the_wrong_rule_among_right_ones() {
    let right: Rule = |g, x| g * x;
    let (suspect, line) = located!(|x: &Tensor<f64>, y: &Tensor<f64>, rule| times(x, y, rule));
    let check = |rule: Rule| {
        let f = |x: &[Tensor<f64>]| {
            let inner = times(&x[0].sin(), &x[1], right);
            times(&suspect(&inner, &x[0].exp(), rule).tanh(), &x[1], right)
        };
        gradgradcheck(f, &[Array::from([0.3, -0.7]), Array::from([0.9, 0.4])])
    };
    check(right).unwrap();
    no_grad(|| check(right)).unwrap();

    let op = format!("the rule of times at {line}");
    let error = check(|g, x| -g * x).unwrap_err();
    assert_says(error, &[&op, "for argument 1, differs from its backward function"]);
    let cut_off: [Rule; 2] = [|g, x| g * x.array(), |g, x| g.detach() * x];
    for rule in cut_off {
        let says = [&op, "for argument 1, has the right values but not the right derivative"];
        assert_says(check(rule).unwrap_err(), &says);
    }
}
