//! Forward mode: `jvp`, `jacobian`, `hvp` and `hessian`.

use ndgrad::forward_mode::{hessian, hvp, jacobian, jvp};
use ndgrad::prelude::*;

use crate::common::assert_close;

type Duals = Tensor<Dual<f64>>;

/// f(x, y) = (x²y, x/y, 5y), whose Jacobian is [[2xy, x²], [1/y, −x/y²], [0, 5]].
fn three_of_two(p: &Duals) -> Duals {
    let (x, y) = (p.getitem(0), p.getitem(1));
    Tensor::stack([&x * &x * &y, &x / &y, 5.0 * &y], 0)
}

/// (1 − x)² + 100(y − x²)². Its gradient is [−2(1 − x) − 400x(y − x²), 200(y − x²)], and its
/// Hessian is [[2 − 400y + 1200x², −400x], [−400x, 200]].
fn rosenbrock(p: &Duals) -> Duals {
    let (x, y) = (p.getitem(0), p.getitem(1));
    (1.0 - &x).powf(2.0) + 100.0 * (y - &x * &x).powf(2.0)
}

#[test]
fn jvp_and_jacobian_by_hand() {
    let at = Array::from([3.0, 2.0]);
    assert_close(&jacobian(three_of_two, &at), [[12.0, 9.0], [0.5, -0.75], [0.0, 5.0]], 1e-15);
    let (value, slope) = jvp(three_of_two, &at, &Array::from([1.0, 10.0]));
    assert_close(&value, [18.0, 1.5, 10.0], 1e-15);
    assert_close(&slope, [102.0, -7.0, 50.0], 1e-15);
}

#[test]
fn hvp_and_hessian_by_hand() {
    let at = Array::from([2.0, 3.0]);
    assert_close(&hessian(rosenbrock, &at), [[3602.0, -800.0], [-800.0, 200.0]], 1e-15);
    let (gradient, product) = hvp(rosenbrock, &at, &Array::from([1.0, 10.0]));
    assert_close(&gradient, [802.0, -200.0], 1e-15);
    assert_close(&product, [-4398.0, 1200.0], 1e-15);
}

#[test]
fn jacobians_and_hessians_keep_the_axes_of_their_point() {
    let cubes = |x: &Duals| x.powf(3.0).sum();
    assert_close(&hessian(cubes, &Array::from(2.0)), 12.0, 1e-15);
    assert_close(
        &hessian(cubes, &Array::from([[1.0, 2.0]])),
        [[[[6.0, 0.0]], [[0.0, 12.0]]]],
        1e-15,
    );
    assert_close(&jacobian(cubes, &Array::from([[1.0], [2.0]])), [[3.0], [12.0]], 1e-15);
    let empty = Array::from_elem([2, 0], 0.0);
    assert_eq!(jacobian(|x: &Duals| x.sum_over(1), &empty).shape(), [2, 2, 0]);
    assert_eq!(hessian(cubes, &empty).shape(), [2, 0, 2, 0]);
}

#[test]
fn second_derivatives_at_zero() {
    // Each of these has a slope of 0, or a formula with 0·∞ in it, exactly here.
    let zero = Array::from([0.0]);
    assert_close(&hessian(|x: &Duals| x.powf(2.0), &zero), [[2.0]], 1e-15);
    assert_close(&hessian(|x: &Duals| x.pow(2.0), &zero), [[2.0]], 1e-15);
    assert_close(&hessian(|x: &Duals| x.powf(1.0) + x.pow(1.0) + x.pow(0.0), &zero), [[0.0]], 0.0);
    assert_close(&hessian(|x: &Duals| x.gelu(), &zero), [[0.7978845608]], 1e-10); // √(2/π)
    assert_close(
        &hessian(|x: &Duals| bce_with_logits(x, x.array().ones_like()), &zero),
        [[0.25]],
        1e-15,
    );
    // The product xyz has ∂²/∂x∂y = z.
    let want = [[0.0, 5.0, 0.0], [5.0, 0.0, 0.0], [0.0; 3]];
    assert_close(&hessian(Duals::prod, &Array::from([0.0, 0.0, 5.0])), want, 0.0);
}

#[test]
fn detach_stops_tangents_as_it_stops_gradients() {
    // With the detached x taken as the constant 3, this is 3x.
    let (f, at) = (|x: &Duals| x.detach() * x, Array::from(3.0));
    assert_close(&jacobian(f, &at), 3.0, 0.0);
    assert_close(&hessian(f, &at), 0.0, 0.0);
}

#[test]
fn hvp_works_under_no_grad_and_on_a_constant_function() {
    let at = Array::from([2.0, 3.0]);
    no_grad(|| {
        assert_close(&no_grad(|| hvp(rosenbrock, &at, &at)).0, [802.0, -200.0], 1e-15);
        assert!(!ndgrad::autograd::is_grad_enabled());
    });
    let constant = |_: &Duals| Array::scalar(Dual::constant(1.0)).into();
    assert_close(&hessian(constant, &at), [[0.0; 2]; 2], 0.0);
}

#[test]
#[should_panic = "the result depends on x, but no gradient reaches it"]
fn a_hessian_through_a_parameter_is_refused_and_not_zero() {
    let w = Parameter::new(Array::new(0.0).cast());
    let through_set = |x: &Tensor<Dual>| {
        w.set(x.array().clone());
        &w * &w
    };
    ndgrad::forward_mode::hessian(through_set, &Array::new(3.0));
}

#[test]
fn a_guard_may_end_inside_a_tool_that_turns_recording_on() {
    let guard = NoGrad::new();
    let ends_guard = |x: &Tensor<Dual>| {
        drop(guard);
        x * x
    };
    let (grad, _) = hvp(ends_guard, &Array::new(3.0), &Array::new(1.0));
    assert_eq!(grad.item(), 6.0);
    assert!(ndgrad::autograd::is_grad_enabled());
    assert!(!no_grad(ndgrad::autograd::is_grad_enabled));
}

#[test]
fn softplus_curves_at_zero() {
    let (x, direction) = (Array::new([0.0]), Array::new([1.0]));
    let (slope, curve) = ndgrad::forward_mode::hvp(|x| x.softplus().sum(), &x, &direction);
    assert_eq!((slope.item(), curve.item()), (0.5, 0.25)); // σ, and σ(1 − σ)
}
