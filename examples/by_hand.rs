//! Steps 2 and 6 in longhand, then the same graph through `Tensor`: `cargo run --example by_hand`.
//!
//! ```text
//! a ──┐
//!     × ── d ──┐
//! b ──┘        × ── f ── log ── g
//! c ─ log ─ e ─┘
//! ```

use std::io::{self, Write};

use ndgrad::autograd::{BackFuncs, Recipe, is_grad_enabled};
use ndgrad::ops::{log_back, multiply_back0, multiply_back1};
use ndgrad::prelude::*;

/// Step 2: the gradients of the sum of g = log(a·b·log c) with respect to `a`, `b` and `c`.
/// There is no engine here: we keep every value, and choose the order, ourselves.
pub fn forward_and_back(a: &Array, b: &Array, c: &Array) -> [Array; 3] {
    let d = a * b;
    let e = c.log();
    let f = &d * &e;
    let g = f.log();

    // The same lines from the bottom up. Each element of g counts once in the sum.
    let grad_g = g.ones_like();
    let grad_f = log_back(&grad_g, &g, &f);
    let grad_d = multiply_back0(&grad_f, &f, &d, &e);
    let grad_e = multiply_back1(&grad_f, &f, &d, &e);
    let grad_c = log_back(&grad_e, &e, c);
    let grad_a = multiply_back0(&grad_d, &d, a, b);
    let grad_b = multiply_back1(&grad_d, &d, a, b);
    [grad_a, grad_b, grad_c]
}

/// Step 6: `x.log()`, with the tensor's four parts filled in by hand.
#[track_caller]
pub fn log_forward(x: &Tensor) -> Tensor {
    let array = x.array().log();
    let requires_grad = is_grad_enabled() && x.needs_grad();
    if !requires_grad {
        return Tensor::from(array);
    }
    let recipe = Recipe::new("log", &[x], &[], BackFuncs::unary(log_back));
    // The fourth part, the gradient, starts out as `None`.
    Tensor::from_recipe(array, recipe)
}

/// Step 6: `x * y`, where either side may be a number.
#[track_caller]
pub fn multiply_forward(x: impl ToTensor, y: impl ToTensor) -> Tensor {
    let (x, y) = (x.to_tensor(), y.to_tensor());
    let array = x.array() * y.array();
    let requires_grad = is_grad_enabled() && (x.needs_grad() || y.needs_grad());
    if !requires_grad {
        return Tensor::from(array);
    }
    let back_funcs = BackFuncs::binary(multiply_back0, multiply_back1);
    Tensor::from_recipe(array, Recipe::new("multiply", &[&x, &y], &[], back_funcs))
}

/// A tensor or a number.
pub trait ToTensor {
    /// The same tensor, or the number as a 0-d constant, which broadcasts against any shape.
    fn to_tensor(self) -> Tensor;
}

impl ToTensor for &Tensor {
    fn to_tensor(self) -> Tensor {
        self.clone()
    }
}

impl ToTensor for f32 {
    fn to_tensor(self) -> Tensor {
        Tensor::new(self)
    }
}

/// The engine's gradients of the sum of `graph(a, b, c)`.
fn gradients(inputs: &[Array; 3], graph: fn(&Tensor, &Tensor, &Tensor) -> Tensor) -> [Array; 3] {
    let [a, b, c] = inputs.clone().map(|array| Tensor::new(array).requires_grad());
    let g = graph(&a, &b, &c);
    g.backward_with(&g.array().ones_like());
    [a, b, c].map(|leaf| leaf.grad().expect("the graph uses every input"))
}

fn show(title: &str, grads: [Array; 3]) -> io::Result<()> {
    let [a, b, c] = grads;
    writeln!(io::stdout(), "\n{title}\n  a: {a:.4}\n  b: {b:.4}\n  c: {c:.4}")
}

fn three_ways() -> io::Result<()> {
    let inputs = [Array::new([1.0, 2.0, 3.0]), Array::new([2.0, 3.0, 1.0]), Array::new([10.0])];
    let [a, b, c] = &inputs;
    writeln!(io::stdout(), "The gradients of Σ log(a·b·log c) at a = {a}, b = {b}, c = {c}")?;

    show("Step 2: arrays and backward functions, all by hand", forward_and_back(a, b, c))?;

    let longhand = gradients(&inputs, |a, b, c| {
        log_forward(&multiply_forward(&multiply_forward(a, b), &log_forward(c)))
    });
    show("Step 6: recipes by hand, and the engine's backward pass", longhand)?;

    show("The engine alone: (a * b * c.log()).log()", {
        gradients(&inputs, |a, b, c| (a * b * c.log()).log())
    })
}

fn main() -> io::Result<()> {
    match three_ways() {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
