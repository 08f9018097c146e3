//! Every differentiable op against finite differences: backward, forward, and to second order.

use ndgrad::forward_mode::{hvp, jvp};
use ndgrad::inspect::gradcheck;
use ndgrad::nn::{avg_pool2d, batch_norm, conv2d, layer_norm, linear, max_pool2d};
use ndgrad::prelude::*;

use super::point;
use crate::common::difference;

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
