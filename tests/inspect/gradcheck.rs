use ndgrad::inspect::gradcheck;
use ndgrad::prelude::*;

#[test]
fn right_ops_pass_and_a_wrong_one_fails() {
    let x = [Array::from([[1.0, 2.0], [3.0, -4.0]])];
    gradcheck(|x| x[0].matmul(&x[0]).sin(), &x).unwrap();
    let wrong = |x: &Tensor<f64>| Tensor::unary("sin", x, x.array().sin(), |g, _, x| -g * x.cos());
    assert!(gradcheck(|x| wrong(&x[0]), &x).is_err());
}
