//! The matmul ladder. One element is one floating-point operation, so Gelem/s reads as GFLOP/s.
//!
//! A process has one thread count, so the single-threaded rungs run in a child process.

use std::process::Command;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ndgrad::prelude::*;

type Rung<T> = (&'static str, fn(&Array<T>, &Array<T>) -> Array<T>);

fn measure<T: Float>(c: &mut Criterion, float: &str, rungs: &[Rung<T>]) {
    for n in [64, 256, 1024] {
        let [a, b] = [0, 1].map(|seed| Array::normal([n, n], 0.0, 1.0, &mut Rng::new(seed)));
        let mut group = c.benchmark_group(format!("{float}_{n}"));
        group.sample_size(10).throughput(Throughput::Elements(2 * (n * n * n) as u64));
        for (name, multiply) in rungs {
            group.bench_function(*name, |bencher| bencher.iter(|| multiply(&a, &b)));
        }
    }
}

fn ladder(c: &mut Criterion) {
    if ndgrad::thread_count() == 1 {
        let plain: [Rung<f32>; 2] =
            [("naive", Array::matmul_naive), ("blocked", Array::matmul_blocked)];
        measure::<f32>(c, "f32", &[plain[0], plain[1], ("tuned", Array::matmul)]);
        measure::<f64>(c, "f64", &[("tuned", Array::matmul)]);
    } else {
        let mut child = Command::new(std::env::current_exe().expect("this program has a path"));
        child.args(std::env::args_os().skip(1)).env("NDGRAD_THREADS", "1");
        assert!(
            child.status().is_ok_and(|status| status.success()),
            "the single-threaded run failed"
        );
        measure::<f32>(c, "f32", &[("threaded", Array::matmul)]);
        measure::<f64>(c, "f64", &[("threaded", Array::matmul)]);
    }
}

criterion_group!(benches, ladder);
criterion_main!(benches);
