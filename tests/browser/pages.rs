//! Writes the pages that `steps.test.mjs` opens, into the folder that it is given.

use ndgrad::inspect::Graph;
use ndgrad::prelude::*;

fn leaf(value: f32) -> Tensor {
    Tensor::new(value).requires_grad()
}

/// Paths that meet, and sums that undo a broadcast. No gradient equals another number on the page.
fn division() -> Graph {
    let (x, b) = (Tensor::new([2.0, 6.0]), leaf(2.0));
    let y = &x / &b - &b;
    Graph::new(&y).name("x", &x).name("b", &b).name("y", &y).end_grad(&Array::from([710.0, 930.0]))
}

/// A mass on a spring, with five ops in each round.
fn spring() -> Graph {
    let [p0, v0, k] = [1.0, 0.0, 2.0].map(leaf);
    let (mut p, mut v) = (p0.clone(), v0.clone());
    for _ in 0..400 {
        v = &v - &k * &p * 0.01;
        p = &p + &v * 0.01;
    }
    Graph::new(&p).name("p", &p0).name("v", &v0).name("k", &k)
}

fn mlp() -> Graph {
    let rng = &mut Rng::new(0);
    let (model, x) = (Mlp::new([784, 128, 10], rng), Tensor::randn([32, 784], rng));
    let labels = Array::from_iter((0..32).map(|i| i % 10));
    let loss = cross_entropy(&model.forward(&x), &labels).mean();
    Graph::new(&loss).parameters(&model.parameters()).name("x", &x).shapes()
}

fn main() -> std::io::Result<()> {
    let folder = std::env::args().nth(1).expect("a folder");
    let graphs = [
        ("division", division()),
        ("spring", spring()),
        ("whole-spring", spring().max_tensors(5000)),
        ("nothing-drawn", spring().max_tensors(0)),
        ("mlp", mlp()),
        ("constant", Graph::new(&Tensor::new(1.0))),
        ("leaf", Graph::new(&leaf(1.0))),
    ];
    for (name, graph) in graphs {
        std::fs::write(format!("{folder}/{name}.html"), graph.to_html())?;
    }
    Ok(())
}
