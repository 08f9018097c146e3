//! Checks that speed does not hang on a lucky size: within a group, the rates should be close.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ndgrad::prelude::*;

mod training;
use training::{Gpt, lenet, scalar_chain, step};

/// Times `prepare(size)` for each size, as a rate of `work(size)` elements.
fn sweep<F: FnMut()>(
    c: &mut Criterion,
    name: &str,
    sizes: &[usize],
    work: fn(usize) -> usize,
    prepare: impl Fn(usize, &mut Rng) -> F,
) {
    let mut group = c.benchmark_group(name);
    for &size in sizes {
        let mut run = prepare(size, &mut Rng::new(0));
        group.sample_size(10).throughput(Throughput::Elements(work(size) as u64));
        group.bench_function(size.to_string(), |b| b.iter(&mut run));
    }
}

fn train<X>(model: impl Module<f32, X>, x: X, labels: Array<usize>) -> impl FnMut() {
    let mut adam = Adam::new(model.parameters(), 1e-4);
    move || step(&model, &mut adam, &x, &labels)
}

fn scaling(c: &mut Criterion) {
    sweep(
        c,
        "matmul",
        &[63, 64, 65, 255, 256, 257, 1000, 1024],
        |n| 2 * n * n * n,
        |n, rng| {
            let (a, b) = (Array::randn([n, n], rng), Array::randn([n, n], rng));
            move || drop(a.matmul(&b))
        },
    );
    sweep(
        c,
        "mlp_batch",
        &[128, 1280],
        |n| n,
        |n, rng| {
            train(
                Mlp::new([784, 64, 64, 10], rng),
                Tensor::randn([n, 784], rng),
                Array::randint(10, n, rng),
            )
        },
    );
    sweep(
        c,
        "lenet_batch",
        &[128, 1280],
        |n| n,
        |n, rng| train(lenet(rng), Tensor::randn([n, 1, 28, 28], rng), Array::randint(10, n, rng)),
    );
    sweep(
        c,
        "gpt_batch",
        &[12, 120],
        |n| n,
        |n, rng| {
            train(
                Gpt::new(64, rng),
                Array::randint(65, [n, 64], rng),
                Array::randint(65, [n, 64], rng),
            )
        },
    );
    sweep(
        c,
        "scalar_chain",
        &[1000, 10_000, 100_000],
        |n| n,
        |n, _| {
            let (x, half) = (Tensor::new(0.5).requires_grad(), Tensor::new(0.5));
            move || scalar_chain(&x, &half, n)
        },
    );
}

criterion_group!(benches, scaling);
criterion_main!(benches);
