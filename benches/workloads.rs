//! The workloads of `pytorch/pytorch_times.py` and `pytorch_models.py`, under the same names.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use ndgrad::prelude::*;

mod models;
mod training;
use training::{Gpt, lenet, scalar_chain, step};

fn training_steps(c: &mut Criterion) {
    let rng = &mut Rng::new(0);

    let model = Mlp::new([784, 64, 64, 10], rng);
    let mut sgd = Sgd::new(model.parameters(), 0.01);
    let (x, y) = (Tensor::randn([128, 784], rng), Array::randint(10, 128, rng));
    c.bench_function("mlp_small", |b| b.iter(|| step(&model, &mut sgd, &x, &y)));

    let model = Mlp::new([784, 1024, 1024, 10], rng);
    let mut adam = Adam::new(model.parameters(), 1e-4);
    let (x, y) = (Tensor::randn([256, 784], rng), Array::randint(10, 256, rng));
    c.bench_function("mlp_wide", |b| b.iter(|| step(&model, &mut adam, &x, &y)));

    let model = lenet(rng);
    let mut adam = Adam::new(model.parameters(), 1e-4);
    let (x, y) = (Tensor::randn([128, 1, 28, 28], rng), Array::randint(10, 128, rng));
    c.bench_function("lenet", |b| b.iter(|| step(&model, &mut adam, &x, &y)));

    let model = Gpt::new(64, rng);
    let mut adam = Adam::new(model.parameters(), 1e-4);
    let (x, y) = (Array::randint(65, [12, 64], rng), Array::randint(65, [12, 64], rng));
    c.bench_function("gpt", |b| b.iter(|| step(&model, &mut adam, &x, &y)));

    let (x, half) = (Tensor::new(0.5).requires_grad(), Tensor::new(0.5));
    c.bench_function("scalar_chain", |b| b.iter(|| scalar_chain(&x, &half, 1000)));
}

fn next_models(c: &mut Criterion) {
    for (name, make) in models::WORKLOADS {
        let mut work = None;
        c.bench_function(name, |b| b.iter(work.get_or_insert_with(|| make(&mut Rng::new(0)))));
    }
}

fn array_ops(c: &mut Criterion) {
    let rng = &mut Rng::new(0);
    let mut on_random = |name: &str, size: usize, op: fn(&Array, &Array, &Array) -> Array| {
        let [a, b] = [(); 2].map(|()| Array::randn([size, size], rng));
        let vector = Array::randn(size, rng);
        c.bench_function(name, |bencher| bencher.iter(|| op(black_box(&a), &b, &vector)));
    };
    on_random("matmul_64", 64, |a, b, _| a.matmul(b));
    on_random("matmul_256", 256, |a, b, _| a.matmul(b));
    on_random("matmul_1024", 1024, |a, b, _| a.matmul(b));
    on_random("matmul_1024_at", 1024, |a, b, _| a.t().matmul(b));
    on_random("matmul_1024_bt", 1024, |a, b, _| a.matmul(&b.t()));
    on_random("matvec_1024", 1024, |a, _, vector| a.matmul(vector));
    on_random("add_row", 1024, |a, _, vector| a + vector);
    on_random("exp", 1024, |a, _, _| a.exp());
    on_random("tanh", 1024, |a, _, _| a.tanh());
    on_random("sum_axis0", 1024, |a, _, _| a.sum_over(0));
    on_random("sum_axis1", 1024, |a, _, _| a.sum_over(1));
    on_random("softmax", 1024, |a, _, _| a.softmax(1));
    on_random("transpose_copy", 1024, |a, _, _| a.t().contiguous());
}

criterion_group!(benches, training_steps, next_models, array_ops);
criterion_main!(benches);
