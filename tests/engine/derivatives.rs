//! Every differentiable op against finite differences: backward, forward, and to second order.

use ndgrad::forward_mode::{hessian, hvp, jacobian, jvp};
use ndgrad::inspect::gradcheck;
use ndgrad::nn::{avg_pool2d, batch_norm, conv2d, layer_norm, linear, max_pool2d};

use super::*;
use crate::common::{assert_close, difference};

struct Op<T> {
    code: &'static str,
    shapes: &'static [&'static [usize]],
    apply: fn(&[Tensor<T>]) -> Tensor<T>,
}

/// Each line gives the shape of each argument, and an expression of them.
macro_rules! ops {
    ($($($arg:ident $shape:tt)* => $body:expr;)*) => {
        vec![$(Op {
            code: stringify!($($arg $shape)* => $body),
            shapes: &[$(&$shape),*],
            apply: |args| {
                let [$($arg),*] = args else { unreachable!() };
                $body
            },
        }),*]
    };
}

fn every_op<T: Float>() -> Vec<Op<T>> {
    fn mask() -> Array<bool> {
        Array::from([[true, false, true], [false, false, true]])
    }
    ops! {
        x[2, 3] => -x;
        x[2, 1] y[3] => x + y;
        x[2, 1] y[3] => x - y;
        x[2, 1] y[3] => x * y;
        x[2, 1] y[3] => x / y;
        x[] y[] => x * y / (x - y);
        x[2, 3] => x.exp();
        x[2, 3] => x.abs().log();
        x[2, 3] => x.abs().sqrt();
        x[2, 3] => x.sin();
        x[2, 3] => x.cos();
        x[2, 3] => x.powf(0.0) + x.powf(1.0) + x.powf(2.0) + x.powf(3.0);
        x[2, 3] => x.abs().powf(-0.5);
        x[2, 1] y[3] => x.abs().pow(y);
        x[2, 3] => x.relu();
        x[2, 3] => x.leaky_relu(0.1);
        x[2, 3] => x.tanh();
        x[2, 3] => x.sigmoid();
        x[2, 3] => x.gelu();
        x[2, 3] => (x * 2.0).erf() + x.gelu_exact() + x.silu() + x.softplus() + x.abs().log1p();
        x[2, 3] => x * (x.floor() + x.round() + x.sign());
        x[2, 3] => x.norm_over(0) + x.sort(1, true).0 + x.topk(1, 0).0;
        x[2, 3] y[2, 2] => x.scatter_add(1, &Array::from([[1, 1], [0, 2]]), y);
        x[5, 1] y[6] => x.maximum(y);
        x[5, 1] y[6] => x.minimum(y);
        x[3, 4] => x.clamp(-0.8, 1.1);
        x[2, 1] y[3] => x.where_(&mask(), y);
        x[3] => x.masked_fill(&mask(), 0.5);
        x[2, 3, 4] => x.tril(1);
        x[2, 3, 4] => x.triu(-1);

        x[2, 3] => x.reshape([3, -1]);
        x[2, 3, 2] => x.flatten(1, 2);
        x[2, 1] => x.squeeze(1).unsqueeze(0);
        x[2, 3, 4] => x.permute([2, 0, 1]);
        x[2, 3, 4] => x.transpose(0, 2).contiguous();
        x[2, 3, 4] => x.t();
        x[2, 1] => x.expand([2, 2, 3]);
        x[2, 3] => x.flip(1);
        x[2, 3] => x.select(1, -2);
        x[2, 3] => x.slice(1, 1..);
        x[6, 2] => x.slice_step(0, 1.., 2);
        x[2, 3] => &x.split(1, 2)[0] * &x.split(1, 2)[1];
        x[2, 1] y[2, 3] => Tensor::concat([x, y, x], 1);
        x[2, 3] y[2, 3] => Tensor::stack([x, y, x], 1);
        x[3, 2] => x.getitem(Array::from([2, 0, 2]));
        x[3, 2, 2] => x.getitem((Array::from([2, 0, 2]), 1));
        x[2, 3] => x.take(1, Array::from([[1, 1], [0, 2]]));
        x[2, 3] => x.gather(1, &Array::from([[1, 1], [0, 2]]));

        x[2, 3] => x.sum() + x.mean() + x.max() + x.min() + x.prod();
        x[2, 3] => x.var(1) + x.std(0) + x.logsumexp();
        x[2, 3, 2] => x.sum_over([0, 2]);
        x[2, 3, 2] => x.mean_over(keepdim(1));
        x[2, 3, 2] => x.max_over([0, 2]);
        x[2, 3, 2] => x.min_over(1);
        x[2, 3, 2] => x.prod_over(0);
        x[2, 3, 2] => x.prod_over([0, 2]);
        x[2, 3, 2] => x.var_over(1, 0);
        x[2, 3, 2] => x.std_over([0, 2], 1);
        x[2, 3, 2] => x.cumsum(1);
        x[2, 3, 2] => x.logsumexp_over([0, 2]);
        x[2, 3, 2] => x.softmax(1);
        x[2, 3, 2] => x.log_softmax(0);

        x[2, 3] y[3, 4] => x.matmul(y);
        x[3] y[3] => x.matmul(y);
        x[3] y[3, 2] => x.matmul(y);
        x[3] y[2, 3, 2] => x.matmul(y);
        x[2, 2, 3] y[3] => x.matmul(y);
        x[2, 2, 3] y[3, 2] => x.matmul(y);
        x[2, 3] y[2, 3, 2] => x.matmul(y);
        x[2, 1, 2, 3] y[3, 3, 2] => x.matmul(y);
        x[3] w[2, 3] b[2] => linear(x, w, Some(b));
        x[2, 2, 3] w[4, 3] b[4] => linear(x, w, Some(b));
        x[2, 2, 3] y[2, 3] z[2] => Tensor::einsum("iij,kj,k->ki", [x, y, z]);

        x[2, 2, 3] => cross_entropy(x, &Array::from([[0, 2], [1, 2]]));
        x[2, 3] y[2, 3] => mse_loss(x, y);
        x[2, 3] y[2, 3] => bce_with_logits(x, y);
        x[2, 2, 3, 4] w[3, 2, 2, 3] b[3] => conv2d(x, w, Some(b), [2, 1], [1, 0]);
        x[2, 2, 4, 4] => max_pool2d(x, 2, 2, 0);
        x[1, 2, 4, 5] => max_pool2d(x, 3, [1, 2], 1);
        x[1, 2, 4, 5] => avg_pool2d(x, 3, [1, 2], 1);
        x[2, 2, 3] w[3] b[3] => layer_norm(x, w, b, 0.1);
        x[2, 2, 3] w[2, 3] b[2, 3] => layer_norm(x, w, b, 0.1);
        x[3, 2] w[2] b[2] => batch_norm(x, w, b, 0.1);
        x[2, 3, 2, 2] w[3] b[3] => batch_norm(x, w, b, 0.1);
        q[2, 2, 3] k[4, 3] v[2, 4, 2] => attention(q, k, v, false);
        q[2, 3, 2] k[2, 3, 2] v[2, 3, 4] => attention(q, k, v, true);
    }
}

/// Numbers of either sign that keep away from 0, where so many ops have a kink or a pole.
fn point(shape: &[usize], rng: &mut Rng) -> Array<f64> {
    Array::from_fn(shape, |_| (0.5 + rng.uniform()) * [-1.0, 1.0][rng.below(2)])
}

#[test]
fn every_op_passes_gradcheck() {
    let mut rng = Rng::new(0);
    for op in every_op() {
        let inputs = Vec::from_iter(op.shapes.iter().map(|shape| point(shape, &mut rng)));
        gradcheck(op.apply, &inputs).unwrap_or_else(|error| panic!("{}: {error}", op.code));
    }
}

impl<T: Float> Op<T> {
    /// The op as a function of one vector that holds all its arguments, so that mixed derivatives
    /// are checked too.
    fn of_packed(&self, packed: &Tensor<T>) -> Tensor<T> {
        let mut end = 0;
        (self.apply)(&Vec::from_iter(self.shapes.iter().map(|&shape| {
            let start = end;
            end += shape.iter().product::<usize>();
            packed.slice(0, start..end).reshape(shape)
        })))
    }

    /// A scalar that is not linear in the op's result, so that `grad_out` has a tangent as well.
    fn loss(&self, packed: &Tensor<T>) -> Tensor<T> {
        let out = self.of_packed(packed);
        (&out * point(out.shape(), &mut Rng::new(1)).cast::<T>()).sin().sum()
    }
}

#[test]
fn every_op_has_the_jvp_and_hvp_that_finite_differences_give() {
    const STEP: f64 = 1e-6;
    let mut rng = Rng::new(2);
    for (plain, dual) in every_op::<f64>().iter().zip(every_op::<Dual<f64>>()) {
        let len = plain.shapes.iter().map(|shape| shape.iter().product::<usize>()).sum();
        let (x, direction) = (point(&[len], &mut rng), point(&[len], &mut rng));
        let check = |what, (at_x, slope), f: &dyn Fn(Array<f64>) -> Array<f64>| {
            let change = f(&x + &direction * STEP) - f(&x - &direction * STEP);
            let wrong = difference(&at_x, &f(x.clone()), 1e-12);
            let wrong = wrong.or(difference(&slope, &(change / (2.0 * STEP)), 1e-6));
            assert_eq!(wrong, None, "{what} of {}", plain.code);
        };
        check("jvp", jvp(|x| dual.of_packed(x), &x, &direction), &|x| {
            plain.of_packed(&x.into()).array().clone()
        });
        check("hvp", hvp(|x| dual.loss(x), &x, &direction), &|x| {
            let x = Tensor::from(x).requires_grad();
            plain.loss(&x).backward();
            x.grad().unwrap()
        });
    }
}

#[test]
fn empty_axes_pass_through_forward_and_backward() {
    let ops: Vec<Op<f64>> = ops! {
        x[0, 1] y[3] => (x * y).gelu().pow(y).maximum(x) / y;
        x[2, 0] y[0, 3] => x.matmul(y);
        x[2, 0] => x.sort(1, true).0 + x.topk(1, 0).0 + x.roll(1, 1) + x.repeat([1, 2]) + x.diagonal();
        x[2, 0] => x.norm_over(1) + x.masked_select(&x.gt(0.0)).sum() + x.chunk(2, 1)[0].sum();
        x[0, 2, 3] y[1, 3, 2] => x.matmul(y);
        x[0] y[0] => x.matmul(y);
        x[0, 3] w[2, 3] b[2] => linear(x, w, Some(b));
        x[2, 0] w[3, 0] b[3] => linear(x, w, Some(b));
        x[2, 0] => x.softmax(1) + x.log_softmax(0) + x.cumsum(1) + x.flip(1) + x.tril(0);
        x[2, 0] => x.sum_over(1) + x.prod_over(1) + x.mean_over(0).sum();
        x[0, 2] => x.max_over(1) + x.prod_over(1) + x.std_over(1, 0) + x.logsumexp_over(1);
        x[2, 3] => x.slice(1, 3..).t().expand([2, 0, 2]).flatten(0, 1);
        x[2, 3] => x.getitem(Array::from(0..0));
        x[2, 0] y[2, 3] => Tensor::concat([x, y, x], 1);
        x[0, 3] => cross_entropy(x, &Array::from(0..0));
        x[0, 3] w[3] b[3] => layer_norm(x, w, b, 0.1);
        x[2, 0] w[0] b[0] => layer_norm(x, w, b, 0.1) + batch_norm(x, w, b, 0.1);
        x[0, 2, 4, 4] w[3, 2, 2, 2] => max_pool2d(&conv2d(x, w, None, 1, 0), 2, 1, 0);
        x[1, 1, 0, 2] w[1, 1, 2, 2] => conv2d(x, w, None, 1, 1);
        x[2, 0, 4, 4] => max_pool2d(x, 2, 2, 0) + avg_pool2d(x, 2, 2, 0);
        q[2, 3] k[0, 3] v[0, 2] => attention(q, k, v, true);
    };
    for op in ops {
        let inputs = Vec::from_iter(op.shapes.iter().map(|shape| point(shape, &mut Rng::new(3))));
        let leaves = Vec::from_iter(inputs.iter().map(|x| Tensor::from(x.clone()).requires_grad()));
        (op.apply)(&leaves).sum().backward();
        for leaf in leaves {
            assert_eq!(leaf.grad().unwrap().shape(), leaf.shape(), "{}", op.code);
        }
        gradcheck(op.apply, &inputs).unwrap_or_else(|error| panic!("{}: {error}", op.code));
    }
}

/// Long rows and large arrays take other paths through the fused ops than gradcheck's small ones.
#[test]
fn fused_ops_agree_with_their_formulas_on_large_arrays() {
    type Formula = fn(&Tensor<f64>) -> Tensor<f64>;
    fn standardize(x: &Tensor<f64>, axis: i32) -> Tensor<f64> {
        (x - x.mean_over(keepdim(axis))) / (x.var_over(keepdim(axis), 0) + 0.1).sqrt()
    }
    fn row(x: &Tensor<f64>) -> Tensor<f64> {
        x.select(0, 0)
    }
    fn labels(x: &Tensor<f64>) -> Array<usize> {
        Array::randint(x.size(1), x.size(0), &mut Rng::new(4))
    }
    let pairs: [(&str, Formula, Formula); 6] = [
        ("softmax", |x| x.softmax(1), |x| x.exp() / x.exp().sum_over(keepdim(1))),
        ("softmax down", |x| x.softmax(0), |x| x.exp() / x.exp().sum_over(0)),
        ("log_softmax", |x| x.log_softmax(1), |x| x - x.exp().sum_over(keepdim(1)).log()),
        (
            "layer_norm",
            |x| layer_norm(x, &row(x), &row(x), 0.1),
            |x| (standardize(x, 1) + 1.0) * row(x),
        ),
        (
            "batch_norm",
            |x| batch_norm(x, &row(x), &row(x), 0.1),
            |x| (standardize(x, 0) + 1.0) * row(x),
        ),
        (
            "cross_entropy",
            |x| cross_entropy(x, &labels(x)),
            |x| x.exp().sum_over(1).log() - x.getitem([Array::from(0..x.size(0)), labels(x)]),
        ),
    ];
    for shape in [[31, 33], [64, 65], [3, 2049], [2049, 3], [301, 129]] {
        let values = point(&shape, &mut Rng::new(5));
        for (name, fused, formula) in pairs {
            let [got, want] = [fused, formula].map(|f| {
                let x = Tensor::from(values.clone()).requires_grad();
                let out = f(&x);
                out.backward_with(&point(out.shape(), &mut Rng::new(6)));
                [out.array().clone(), x.grad().unwrap()]
            });
            assert_eq!(difference(&got[0], &want[0], 1e-11), None, "{name} of {shape:?}");
            assert_eq!(difference(&got[1], &want[1], 1e-11), None, "gradient, {name} of {shape:?}");
        }
    }
}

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
