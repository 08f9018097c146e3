//! Checks that speed does not hang on a lucky size: within a group, the rates should be close.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ndgrad::grad;
use ndgrad::nn::{Gru, Lstm};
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
    type Slide = fn(&Tensor, &Tensor) -> Tensor;
    let slides: [(_, Slide); 3] = [
        ("conv_31x31", |x, weight| ndgrad::nn::conv2d(x, weight, None, 1, 15)),
        ("max_pool_31x31", |x, _| ndgrad::nn::max_pool2d(x, 31, 1, 15)),
        ("avg_pool_31x31", |x, _| ndgrad::nn::avg_pool2d(x, 31, 1, 15)),
    ];
    for (name, slide) in slides {
        sweep(
            c,
            name,
            &[1024, 10_240],
            |n| n * 1024,
            |n, rng| {
                let (x, weight) =
                    (Tensor::randn([1, 1, n, 1024], rng), Tensor::randn([1, 1, 31, 31], rng));
                move || drop(slide(&x, &weight))
            },
        );
    }
    // Ten times the usual 1024 rows would take over 5 GB, so the other size is a tenth of it.
    sweep(
        c,
        "conv_3x3_rows",
        &[102, 1024],
        |n| n << 16,
        |n, rng| {
            let (x, weight) = (Tensor::ones([2, 32, n, 1024]), Tensor::randn([32, 32, 3, 3], rng));
            move || drop(ndgrad::nn::conv2d(&x, &weight, None, 1, 1))
        },
    );
    sweep(
        c,
        "avg_pool_7x7_batch",
        &[256, 2560],
        |n| n * 256 * 49,
        |n, rng| {
            let x = Tensor::randn([n, 256, 7, 7], rng);
            move || drop(ndgrad::nn::avg_pool2d(&x, 7, 7, 0))
        },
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
        "attention_length",
        &[4096, 40_960],
        |n| n * n,
        |n, rng| {
            let [q, k, v] = [(); 3].map(|()| Tensor::randn([n, 32], rng).requires_grad());
            move || attention(&q, &k, &v, true).sum().backward()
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

type Prepare = fn(usize, &mut Rng) -> Box<dyn FnMut()>;

fn leaf(shape: &[usize], rng: &mut Rng) -> Tensor {
    Tensor::randn(shape, rng).requires_grad()
}

/// Cases in which a careless engine does more work than was asked for.
fn graphs_and_views(c: &mut Criterion) {
    fn backward(result: Tensor) -> Box<dyn FnMut()> {
        let loss = result.sum();
        Box::new(move || loss.backward())
    }
    fn by_rows(x: Tensor, row: fn(&Tensor, usize) -> Tensor) -> Box<dyn FnMut()> {
        backward(Tensor::stack((0..x.size(0)).map(|i| row(&x, i)), 0))
    }
    let cases: [(&str, usize, Prepare); 12] = [
        ("split_backward", 2000, |n, rng| {
            backward(Tensor::stack(leaf(&[n, 256], rng).split(0, 1), 0))
        }),
        ("select_backward", 2000, |n, rng| by_rows(leaf(&[n, 256], rng), |x, i| x.select(0, i))),
        ("slice_backward", 2000, |n, rng| {
            by_rows(leaf(&[n, 256], rng), |x, i| x.slice(0, i..i + 1))
        }),
        ("getitem_backward", 2000, |n, rng| by_rows(leaf(&[n, 256], rng), |x, i| x.getitem(i))),
        ("stack_backward", 2000, |n, rng| {
            backward(Tensor::stack((0..n).map(|_| leaf(&[4], rng)), 0))
        }),
        ("concat_backward", 2000, |n, rng| {
            backward(Tensor::concat((0..n).map(|_| leaf(&[4], rng)), 0))
        }),
        ("adam_state", 30_000, |n, _| {
            let parameters = Vec::from_iter((0..n).map(|_| Parameter::new(Array::zeros(1))));
            let adam = Adam::new(&parameters, 1e-3);
            Box::new(move || drop(adam.state()))
        }),
        ("shared_left_backward", 1000, |n, rng| {
            backward(leaf(&[512, 512], rng).matmul(leaf(&[n, 512, 4], rng)))
        }),
        ("shared_right_backward", 1000, |n, rng| {
            backward(leaf(&[n, 1, 512], rng).matmul(leaf(&[1, 512, 512], rng)))
        }),
        ("getitem_strided", 64, |n, rng| {
            let view = Array::randn([100 * n, 512], rng).slice_step(1, .., 2);
            let rows = Array::randint(100 * n, n, rng);
            Box::new(move || drop(view.getitem(&rows)))
        }),
        ("sum_expanded", 10_000, |n, rng| {
            let view = Array::randn(n, rng).expand([n, n]);
            Box::new(move || drop(view.sum_over(1)))
        }),
        ("varying_batches", 256, |n, rng| {
            let (model, x) = (Mlp::new([784, 64, 10], rng), Tensor::randn([n, 784], rng));
            let mut sgd = Sgd::new(model.parameters(), 0.01);
            Box::new(move || {
                for batch in (1..=32).map(|i| n * i / 32) {
                    let labels = Array::from_elem(batch, 0);
                    step(&model, &mut sgd, &(x.slice(0, ..batch) * 0.5), &labels);
                }
            })
        }),
    ];
    for (name, size, prepare) in cases {
        sweep(c, name, &[size, 10 * size], |n| n, prepare);
    }
}

/// The same for `grad`, which must not make a whole array for each part, nor search the past.
fn gradients_with_graphs(c: &mut Criterion) {
    fn by_input(x: Tensor, f: impl Fn(&Tensor) -> Tensor + 'static) -> Box<dyn FnMut()> {
        Box::new(move || drop(grad(&f(&x).sin().sum(), &x)))
    }
    let cases: [(&str, usize, Prepare); 7] = [
        ("gru_grad", 200, |n, rng| {
            let layer = Gru::new(32, 64, 1, rng);
            by_input(leaf(&[16, n, 32], rng), move |x| layer.forward(x))
        }),
        ("lstm_grad", 200, |n, rng| {
            let layer = Lstm::new(32, 64, 1, rng);
            by_input(leaf(&[16, n, 32], rng), move |x| layer.forward(x))
        }),
        ("unbind_grad", 2000, |n, rng| {
            by_input(leaf(&[n, 64], rng), |x| Tensor::stack(x.unbind(0), 0))
        }),
        ("depthwise_grad", 256, |n, rng| {
            let layer = Conv2d::grouped(n, n, 3, n, rng).padding(1);
            by_input(leaf(&[8, n, 16, 16], rng), move |x| layer.forward(x))
        }),
        ("grad_each_round", 1000, |n, rng| {
            let start = [leaf(&[2], rng), leaf(&[2], rng)];
            Box::new(move || {
                let [mut p, mut q] = start.clone();
                for _ in 0..n {
                    p -= grad(&q.cos().sum(), &q) * 0.01;
                    q += &p * 0.01;
                }
            })
        }),
        ("lstm_steps_grad", 800, |n, rng| {
            let layer = Lstm::new(8, 8, 1, rng);
            by_input(leaf(&[1, 1, 8], rng), move |x| {
                (1..n).fold(layer.run(x, None).1, |(h, c), _| layer.run(x, Some((&h, &c))).1).0
            })
        }),
        ("set_slice_rows", 20_000, |n, rng| {
            let mut m = Array::randn([n, 64], rng);
            Box::new(move || (1..n).for_each(|i| m.set_slice(0, i..i + 1, m.slice(0, i - 1..i))))
        }),
    ];
    for (name, size, prepare) in cases {
        sweep(c, name, &[size, 10 * size], |n| n, prepare);
    }
}

criterion_group!(benches, graphs_and_views, gradients_with_graphs, scaling);
criterion_main!(benches);
