//! The guide's recipes for what the library lacks, its cures for rustc's errors, and its links.

use std::path::Path;

use ndgrad::prelude::*;

use super::table::{GUIDE, Numbers, bare, output, rows, run, wave};

/// Defines some functions, and keeps their text.
macro_rules! printed {
    ($($function:item)*) => {
        $($function)*
        const PRINTED: &[&str] = &[$(stringify!($function)),*];
    };
}

printed! {
    fn cumprod(x: &Tensor, axis: usize) -> Tensor {
        let mut parts = x.unbind(axis);
        for i in 1..parts.len() {
            parts[i] = &parts[i - 1] * &parts[i];
        }
        Tensor::stack(parts, axis)
    }

    fn rope(x: &Tensor, first: usize, base: f64) -> Tensor {
        let half = x.size(-1) / 2;
        let angle = |at: &[usize]| (first + at[0]) as f64 / base.powf(at[1] as f64 / half as f64);
        let angles = Array::from_fn([x.size(-2), half], angle);
        let (cos, sin) = (angles.cos().cast::<f32>(), angles.sin().cast::<f32>());
        let (a, b) = (x.slice(-1, ..half), x.slice(-1, half..));
        Tensor::concat([&a * &cos - &b * &sin, &b * &cos + &a * &sin], -1)
    }

    fn grouped_attention(q: &Tensor, k: &Tensor, v: &Tensor) -> Tensor {
        let serving = Array::from(0..q.size(1)) / (q.size(1) / k.size(1));
        attention(q, &k.take(1, &serving), &v.take(1, &serving), true)
    }
}

fn with_gradients(out: Tensor, inputs: &[&Tensor]) -> (Tensor, Vec<Tensor>) {
    let grads = ndgrad::grads_with(&out, inputs.iter().copied(), &wave(out.shape(), 5).into());
    (out, grads)
}

/// The table of recipes, for `table.rs` to compare with PyTorch's answers.
pub fn results() -> Vec<(&'static str, Vec<f64>)> {
    let leaf = |shape: &[usize], phase| Tensor::from(wave(shape, phase)).requires_grad();
    // Its first element is 0, which a product made from logarithms or quotients would get wrong.
    let x = Tensor::from(2.0 * wave(&[3, 3], 0)).requires_grad();
    let [queries, keys, values] = [(4, 0), (2, 1), (2, 2)].map(|(n, i)| leaf(&[1, n, 3, 4], i));
    let (images, layer) = (leaf(&[1, 1, 2, 3], 7), Linear::new(3, 3, &mut Rng::new(0)));
    let lists = Vec::from([vec![1.0f32, 2.0, 3.0], vec![4.0, 5.0, 6.0]]);
    let by_x = |out| with_gradients(out, &[&x]);
    Vec::from(run! {
        &x * &x => |it| by_x(it);
        x.exp().powf(-0.5) => |it| by_x(it);
        1.0 / x.exp() => |it| by_x(it);
        x.take(1, &(Array::from(0..2 * x.size(1)) / 2)) => |it| by_x(it);
        cumprod(&x, 1) => |it| by_x(it);
        &x / x.norm_over(keepdim(1)).maximum(1e-12) => |it| by_x(it);
        images.mean_over(keepdim([2, 3])) => |it| with_gradients(it, &[&images]);
        Sequential::new(layer).then_fn(Tensor::silu) => |it| output(it, &[2, 3]);
        Array::stack(lists.iter().cloned().map(Array::from), 0);
        (rope(&queries, 5, 10_000.0), rope(&keys, 5, 10_000.0))
            => |it| with_gradients(Tensor::concat([it.0, it.1], 1), &[&queries, &keys]);
        grouped_attention(&queries, &keys, &values)
            => |it| with_gradients(it, &[&queries, &keys, &values]);
    })
}

#[test]
fn the_guide_prints_the_functions_that_are_tested() {
    for function in PRINTED {
        assert!(bare(GUIDE).contains(&bare(function)), "{function}");
    }
}

#[test]
fn each_cure_for_an_error_compiles_and_runs() {
    let (array, n, rate) = (wave(&[3, 3], 0), 3usize, 0.5f32);
    let (x, y) = (Tensor::from(array.clone()), Tensor::ones([3, 3]));
    let model = Linear::new(3, 3, &mut Rng::new(0));
    let ran = run! {
        x.sum_over(1); x.mean_over(1); x.max_over(1); x.reshape((n, -1)); x.reshape([1, 9]);
        x.powf(2.0); x.powf(-0.5); &x * rate; f64::from(rate) * &x; &x / n as f64; &x * 2.0;
        x.getitem(0); x.get([0, 0]) => |it| f64::from(it); x.gt(0.0); x.eq(&y);
        model.forward(&x); model.forward(&array.clone().into());
        cross_entropy(&x, &Array::from([0, 2, 1]));
    };
    let cures =
        rows("| You wrote | rustc says | Write |").filter_map(|row| row.split(" | ").nth(2));
    let printed = cures.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    assert_eq!(Vec::from_iter(printed.map(bare)), ran.map(|(code, _)| bare(code)));
}

#[test]
fn the_guide_has_no_link_that_only_rustdoc_can_follow() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/guide");
    let module = include_str!("../../src/guide/mod.rs");
    for page in module.split('"').filter(|name| name.ends_with(".md")) {
        let text = std::fs::read_to_string(folder.join(page)).unwrap();
        assert!(!text.contains("](crate::"), "{page}");
        for (name, file) in text.lines().filter_map(|line| line.split_once("`]: ")) {
            let source = std::fs::read_to_string(folder.join(file)).unwrap();
            assert!(source.contains(&name[2..]) && module.contains(name), "{page}: {name}");
        }
    }
}
