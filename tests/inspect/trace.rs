//! The traced backward pass.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ndgrad::inspect::Graph;
use ndgrad::prelude::*;

use super::{DEPTH, assert_says, deep, on_a_small_stack};

fn without_locations(trace: &str) -> String {
    trace
        .lines()
        .map(|line| line.split(concat!(" at ", file!())).next().unwrap().to_string() + "\n")
        .collect()
}

#[test]
fn a_diamond() {
    // y = h·h + h at h = 6: h gets 1 from the sum and 6 from each factor, and x gets 2·13.
    let x = Tensor::new(3.0).requires_grad();
    let (h, line) = located!(2.0 * &x);
    let y = &h * &h + &h;
    let trace = Graph::new(&y).name("x", &x).name("h", &h).name("y", &y).trace();
    assert_says(&trace, &[&format!("h = multiply(2, x) at {line}")]);
    assert_eq!(
        without_locations(&trace),
        "\
step 1: y = add(#2, h)
  gradient in: 1
  to #2 (argument 0): 1
  to h (argument 1): 1
step 2: #2 = multiply(h, h)
  gradient in: 1
  to h (argument 0): 6
    paths meet at h: 1 + 6 = 7
  to h (argument 1): 6
    paths meet at h: 7 + 6 = 13
step 3: h = multiply(2, x)
  gradient in: 13
  to x (argument 1): 26
step 4: x is a leaf
  gradient in: 26
"
    );
}

#[test]
fn the_sum_that_undoes_a_broadcast() {
    // b is used by both rows, so its gradient is the sum of the rows: [1 + 3, 2 + 4].
    let (a, b) = (Tensor::zeros([2, 2]), Tensor::new([5.0, 6.0]).requires_grad());
    let graph = Graph::new(&(&a + &b)).name("a", &a).name("b", &b);
    let trace = graph.end_grad(&Array::new([[1.0, 2.0], [3.0, 4.0]])).trace();
    assert_eq!(
        without_locations(&trace),
        "\
step 1: #1 = add(a, b)
  gradient in: [[1, 2], [3, 4]]
  to b (argument 1): [4, 6]
    unbroadcast [2, 2] to [2]: the sum of [[1, 2], [3, 4]]
step 2: b is a leaf
  gradient in: [4, 6]
"
    );
}

#[test]
fn large_arrays_appear_as_shape_and_norm() {
    // A hundred ones have norm 10.
    let x = Tensor::zeros([4, 25]).requires_grad();
    assert_says(
        Graph::new(&(&x + &x).sum_over(0)).trace(),
        &[
            "sum(#2, axes=[0]",
            "gradient in: shape [25], norm 5\n",
            "(shape [4, 25], norm 10) + (shape [4, 25], norm 10) = (shape [4, 25], norm 20)\n",
        ],
    );
}

#[test]
fn numbers_have_four_digits() {
    let x = Tensor::zeros([7]).requires_grad();
    let grad = Array::new([1.0 / 3.0, -0.0, 123456.0, 1.5e-7, -2e20, f32::NAN, f32::INFINITY]);
    assert_says(
        Graph::new(&x).end_grad(&grad).trace(),
        &["[0.3333, 0, 123500, 1.5e-7, -2e20, NaN, inf]"],
    );
}

#[test]
fn only_a_rounded_number_is_marked() {
    let x = Tensor::new(0.0).requires_grad();
    let cases = [
        (12345.0, "12345"),
        (12345.75, "≈12346"),
        (123456.0, "≈123500"),
        (1234567.0, "≈1.235e6"),
        (0.1, "0.1"),
        (0.12341, "≈0.1234"),
        (f32::NAN, "NaN"),
    ];
    for (grad, text) in cases {
        let graph = Graph::new(&x).end_grad(&Array::from(grad)).grads();
        assert_says(graph.to_svg(), &[&format!(">grad {text}<")]);
        assert_says(graph.to_html(), &[&format!("<dd>{text}<")]);
    }
    // Thirteen ones have norm √13.
    assert_says(Graph::new(&Tensor::zeros([13]).requires_grad()).to_html(), &["norm ≈3.606"]);
}

#[test]
fn each_sum_is_told_with_the_argument_that_it_is_for() {
    // Attention finds its three gradients at once. Only k and v are shared by the batch.
    let leaf = |shape: &[usize]| Tensor::<f32>::randn(shape, &mut Rng::new(1)).requires_grad();
    let (q, k, v) = (leaf(&[2, 1, 2]), leaf(&[3, 2]), leaf(&[3, 1]));
    let trace = Graph::new(&ndgrad::nn::attention(&q, &k, &v, false)).trace();
    let shares = Vec::from_iter(trace.split("\n  to ").skip(1));
    assert!(!shares[0].contains("unbroadcast"), "{trace}");
    assert_says(shares[1], &["unbroadcast [2, 3, 2] to [3, 2]"]);
    assert_says(shares[2], &["unbroadcast [2, 3, 1] to [3, 1]"]);
}

#[test]
fn constants_and_empty_arrays() {
    assert_says(Graph::new(&Tensor::new(1.0).exp()).trace(), &["is a constant"]);
    let empty = Tensor::zeros([0, 3]).requires_grad();
    assert_says(Graph::new(&empty.sum()).trace(), &["shape [0, 3], norm 0"]);
}

#[test]
#[should_panic(expected = "end_grad: a gradient of shape [3] does not fit a tensor of shape [2]")]
fn an_end_grad_of_another_shape_is_refused() {
    _ = Graph::new(&Tensor::zeros([2])).end_grad(&Array::zeros([3]));
}

#[test]
fn stored_gradients_stay_even_after_a_panic() {
    let (x, fresh) = (Tensor::new(1.0).requires_grad(), Tensor::new(2.0).requires_grad());
    let h = 3.0 * &x;
    h.retain_grad();
    h.backward();
    let stored = || [&x, &h, &fresh].map(|tensor| tensor.grad().map(|grad| grad.item()));

    let graph = Graph::new(&(&h * &fresh)).grads();
    _ = (graph.trace(), graph.to_dot(), graph.to_mermaid());
    assert_eq!(stored(), [Some(3.0), Some(1.0), None]);

    let broken = Tensor::unary("broken", &h, h.array().clone(), |_, _, _| panic!("on purpose"));
    assert!(catch_unwind(AssertUnwindSafe(|| Graph::new(&(&fresh * broken)).trace())).is_err());
    assert_eq!(stored(), [Some(3.0), Some(1.0), None]);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let x = Tensor::new(1.0).requires_grad();
    let trace = Graph::new(&x).name("x̂\n\x1b[2J\u{202e}", &x).trace();
    assert_eq!(trace, "step 1: x̂\\n\\u{1b}[2J\\u{202e} is a leaf\n  gradient in: 1\n");
}

#[test]
fn a_deep_graph() {
    on_a_small_stack(|| {
        let x = Tensor::new(1.0).requires_grad();
        let trace = Graph::new(&deep(&x)).name("x", &x).trace();
        assert!(trace.ends_with(&format!("step {}: x is a leaf\n  gradient in: 1\n", DEPTH + 1)));
    });
}
