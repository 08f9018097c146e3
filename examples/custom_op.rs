//! An op of your own, checked against finite differences; and what `gradcheck` says of a wrong one.
//!
//! Run it with `cargo run --example custom_op`.

use ndgrad::inspect::{GradcheckError, gradcheck};
use ndgrad::prelude::*;

/// softplus(x) = ln(1 + eˣ), a smooth ReLU. Its slope is eˣ / (1 + eˣ) = sigmoid(x).
///
/// `#[track_caller]` makes traces and errors name the line that uses the op.
#[track_caller]
fn softplus<T: Float>(x: &Tensor<T>) -> Tensor<T> {
    // This is the same function, but its exponential cannot overflow.
    let out = x.array().relu() + x.array().map(|x| (-x.abs()).exp().ln_1p());
    Tensor::unary("softplus", x, out, |grad_out, _out, x| grad_out * x.sigmoid())
}

/// x², with a slope of x where it should be 2x.
#[track_caller]
fn wrong_square<T: Float>(x: &Tensor<T>) -> Tensor<T> {
    Tensor::unary("wrong_square", x, x.array() * x.array(), |grad_out, _out, x| grad_out * x)
}

fn main() -> Result<(), GradcheckError> {
    let x = Tensor::new([-1.0, 0.0, 2.0]).requires_grad();
    let y = softplus(&x);
    y.sum().backward();
    println!("x           = {x:.4}");
    println!("softplus(x) = {y:.4}");
    println!("gradient    = {:.4}", x.grad().expect("backward reached x"));

    // Finite differences need the digits of f64, which is why the ops take any `Float`.
    let mut rng = Rng::new(0);
    let inputs = [[2, 3], [3, 2]].map(|shape| Array::normal(shape, 0.0, 1.0, &mut rng));
    gradcheck(|x| softplus(&x[0]), &inputs[..1])?;
    println!("\nsoftplus passes gradcheck.\n");

    // Among five ops, it finds the wrong one.
    let network = |x: &[Tensor<f64>]| {
        let hidden = softplus(&x[0].matmul(&x[1]));
        wrong_square(&hidden).tanh().mean()
    };
    println!("{}", gradcheck(network, &inputs).expect_err("wrong_square is wrong"));
    Ok(())
}
