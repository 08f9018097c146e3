//! Each fast routine against its plain twin: on seeded random shapes and views, small ones and
//! ones large enough for threads.

use std::cell::Cell;
use std::fmt::Debug;

use crate::nn::{ConvOptions, conv_transpose2d, conv2d_with, layer_norm, linear, max_pool2d};
use crate::nn::{avg_pool2d, batch_norm};
use crate::prelude::*;

thread_local! {
    /// Makes every fast routine decline, on this thread alone.
    pub static PLAIN: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` both ways. Each result may differ by `tolerance` times its largest element.
#[track_caller]
fn assert_twins(case: impl Debug, tolerance: f64, work: &dyn Fn() -> Vec<Array>) {
    let fast = work();
    PLAIN.set(true);
    let plain = work();
    PLAIN.set(false);
    assert_eq!(fast.len(), plain.len());
    for (i, (fast, plain)) in fast.iter().zip(&plain).enumerate() {
        assert_eq!(fast.shape(), plain.shape(), "result {i} of {case:?}");
        let size = plain.iter().filter(|x| x.is_finite()).fold(0f32, |size, x| size.max(x.abs()));
        for (a, b) in fast.iter().zip(plain.iter()) {
            let close = f64::from((a - b).abs()) <= tolerance * f64::from(size);
            assert!(
                close || a == b || (a.is_nan() && b.is_nan()),
                "{a} and {b} in result {i} of {case:?}"
            );
        }
    }
}

/// Calls `test` with shapes of up to four axes. Every fourth has over 2¹⁶ elements.
fn for_shapes(least_axes: usize, test: impl Fn(&[usize], &mut Rng)) {
    let rng = &mut Rng::new(0);
    for case in 0..48 {
        let ndim = (least_axes + rng.below(5 - least_axes)).max(usize::from(case % 4 == 0));
        let mut shape = Vec::from_iter((0..ndim).map(|_| [1, 2, 3, 5, 8, 17][rng.below(6)]));
        if case % 4 == 0 {
            let (axis, len) = (rng.below(ndim), shape.iter().product::<usize>());
            shape[axis] = shape[axis] * (66_000 / len + 1) + rng.below(3);
        }
        test(&shape, rng);
    }
}

/// Random numbers of `shape`: dense, or a view with permuted, stepped, shifted or broadcast axes.
fn view(shape: &[usize], rng: &mut Rng) -> Array {
    if rng.below(3) == 0 {
        return Array::randn(shape, rng);
    }
    let mut order = Vec::from_iter(0..shape.len());
    if rng.below(2) == 0 {
        rng.shuffle(&mut order);
    }
    let kinds = Vec::from_iter(shape.iter().map(|_| rng.below(6)));
    let stored = |axis: usize| {
        [1, 2 * shape[axis], shape[axis] + 1].get(kinds[axis]).copied().unwrap_or(shape[axis])
    };
    let array = Array::randn(Vec::from_iter(order.iter().map(|&axis| stored(axis))), rng);
    let inverse = (0..shape.len()).map(|axis| order.iter().position(|&a| a == axis).unwrap());
    let mut array = array.permute(Vec::from_iter(inverse));
    for (axis, kind) in kinds.iter().enumerate() {
        match kind {
            1 => array = array.slice_step(axis, .., 2),
            2 => array = array.slice(axis, 1..),
            _ => {}
        }
    }
    array.expand(shape)
}

/// A view of some shape that broadcasts to `shape`.
fn broadcastable(shape: &[usize], rng: &mut Rng) -> Array {
    let kept = &shape[rng.below(shape.len() + 1) / 2..];
    view(&Vec::from_iter(kept.iter().map(|&size| if rng.below(3) == 0 { 1 } else { size })), rng)
}

type Op<'a> = &'a dyn Fn(&[Tensor]) -> Tensor;

/// The result of `op`, and the gradient of each input.
fn and_grads(inputs: &[&Array], op: Op) -> Vec<Array> {
    let leaves = Vec::from_iter(inputs.iter().map(|&x| Tensor::from(x).requires_grad()));
    let out = op(&leaves);
    out.backward_with(&view(out.shape(), &mut Rng::new(1)));
    [out.array().clone()].into_iter().chain(leaves.iter().map(|x| x.grad().unwrap())).collect()
}

#[test]
fn the_switch_reaches_the_wall() {
    let x = Array::ones(3);
    assert_eq!(super::copy(&x).is_some(), crate::kernel::enabled());
    PLAIN.set(true);
    assert!(super::copy(&x).is_none());
}

#[test]
fn map_zip_and_where() {
    for_shapes(0, |shape, rng| {
        let (a, b, c) = (view(shape, rng), broadcastable(shape, rng), broadcastable(shape, rng));
        assert_twins((shape, a.strides(), b.shape(), b.strides()), 0.0, &|| {
            let (mut shared, mut own, mut mapped) = (a.clone(), a.abs(), a.clone());
            shared -= &b;
            own -= &b;
            mapped.map_(|x| x * x);
            let chosen = b.where_(&c.gt(0.0), &a);
            vec![
                -&a,
                &a - &b,
                &b - &c,
                shared,
                own,
                mapped,
                chosen,
                a.contiguous(),
                Array::full(shape, 3.0),
            ]
        });
    });
}

#[test]
fn exp_tanh_and_sigmoid() {
    for_shapes(0, |shape, rng| {
        let x = view(shape, rng);
        assert_twins(shape, 3e-7, &|| vec![x.exp(), x.tanh(), x.sigmoid()]);
    });
    for x in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -200.0, -80.0, 0.0, 1e-30, 200.0] {
        let x = Array::new([x]);
        assert_twins(&x, 3e-7, &|| vec![x.exp(), x.tanh(), x.sigmoid()]);
    }
}

#[test]
fn erf() {
    let edges = Array::new([f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, 1e-30, 1e30]);
    let x = Array::concat([Array::linspace(-6.0, 6.0, 12_001), edges], 0);
    assert_twins("erf", 5e-7, &|| vec![x.erf()]);
    // The plain twin rounds at every term, so in f64 it is the stricter judge.
    let x = x.slice(0, ..12_001);
    assert!(
        super::on().is_none() || x.erf().cast::<f64>().allclose(x.cast::<f64>().erf(), 1.5e-7, 0.0)
    );
}

#[test]
fn reductions() {
    for_shapes(0, |shape, rng| {
        let x = view(shape, rng);
        let axes = Vec::from_iter((0..shape.len()).filter(|_| rng.below(2) == 0));
        // Whole numbers add exactly, in any order.
        let whole = x.map(|x| (4.0 * x).round());
        assert_twins((shape, &axes), 0.0, &|| {
            vec![whole.sum_over(&axes), x.max_over(keepdim(&axes))]
        });
        assert_twins((shape, &axes), 1e-6, &|| vec![x.abs().sum_over(&axes)]);
    });
}

#[test]
fn reductions_of_expanded_views() {
    for_shapes(0, |shape, rng| {
        let axes = Vec::from_iter((0..shape.len()).filter(|_| rng.below(2) == 0));
        let repeated = broadcastable(shape, rng).map(|x| (4.0 * x).round()).expand(shape);
        assert_twins((shape, repeated.strides(), &axes), 0.0, &|| {
            vec![repeated.sum_over(&axes), repeated.min_over(&axes)]
        });
    });
}

#[test]
fn picking_slicing_and_joining() {
    for_shapes(1, |shape, rng| {
        let (x, y, axis) = (view(shape, rng), view(shape, rng), rng.below(shape.len()));
        let index = Array::randint(shape[axis], shape[axis] + 1, rng);
        assert_twins((shape, axis), 0.0, &|| {
            let joined = |x: &[Tensor]| {
                let parts = [x[0].take(axis, &index), x[1].slice_step(axis, .., 2), x[1].clone()];
                Tensor::concat(parts, axis)
            };
            [and_grads(&[&x, &y], &joined), and_grads(&[&x], &|x| x[0].select(axis, -1))].concat()
        });
    });
}

/// Each row as one group, of one channel.
fn standardized(x: &Tensor, eps: f64) -> Tensor {
    let rows = x.reshape((x.array().len() / x.size(-1).max(1), 1, x.size(-1)));
    crate::nn::group_norm(&rows, 1, &Tensor::ones(1), &Tensor::zeros(1), eps).reshape(x.shape())
}

#[test]
fn softmax_and_standardize() {
    for_shapes(1, |shape, rng| {
        // A broadcast row is constant, and its gradient is then all rounding error.
        let x = Array::randn(Vec::from_iter(shape.iter().rev().map(|size| size + 2)), rng);
        let x = x.permute(Vec::from_iter((0..shape.len()).rev()));
        let axis = rng.below(shape.len());
        assert_twins((shape, axis), 1e-5, &|| {
            let ops: [Op; 3] =
                [&|x| x[0].softmax(axis) * &x[0], &|x| x[0].log_softmax(axis) * &x[0], &|x| {
                    standardized(&x[0], 1e-3) * &x[0]
                }];
            ops.iter().flat_map(|op| and_grads(&[&x], *op)).collect()
        });
    });
}

#[test]
fn layer_norm_gelu_and_cross_entropy() {
    for_shapes(1, |shape, rng| {
        let (x, width) = (view(shape, rng), shape[shape.len() - 1]);
        let labels = Array::randint(width, &shape[..shape.len() - 1], rng);
        assert_twins((shape, x.strides()), 1e-5, &|| {
            let loss = |x: &[Tensor]| cross_entropy(&x[0], &labels);
            [and_grads(&[&x], &|x| x[0].gelu()), and_grads(&[&x], &loss)].concat()
        });
        // Rows of under three have a gradient that is all rounding error.
        let x = Array::randn(Vec::from_iter(shape.iter().rev().map(|size| size + 2)), rng);
        let x = x.permute(Vec::from_iter((0..shape.len()).rev()));
        let (weight, bias) = (view(&[width + 2], rng), view(&[width + 2], rng));
        assert_twins(shape, 1e-5, &|| {
            and_grads(&[&x, &weight, &bias], &|x| layer_norm(&x[0], &x[1], &x[2], 1e-3) * &x[0])
        });
    });
}

#[test]
fn a_constant_row_is_standardized_to_zero() {
    for plain in [false, true] {
        PLAIN.set(plain);
        for (width, value) in [(100, 12345.678), (7, 0.1), (3001, -9.87e8)] {
            let x = Tensor::from(Array::full([2, width], value));
            let normed = layer_norm(&x, &Tensor::ones(width), &Tensor::zeros(width), 1e-5);
            assert!(normed.array().iter().chain(standardized(&x, 1e-5).to_vec()).all(|y| y == 0.0));
        }
    }
}

#[test]
fn attention_in_blocks() {
    use crate::nn::{AttentionMask, attention_with};
    let rng = &mut Rng::new(0);
    let lengths = [[1, 300], [3, 5], [64, 64], [65, 129], [150, 20], [131, 131], [0, 4], [4, 0]];
    for (case, [queries, keys]) in lengths.repeat(3).into_iter().enumerate() {
        let (batch, [width, out]) = (&[2, 3][case % 3..], [(); 2].map(|()| 1 + rng.below(18)));
        let shape = |batch: &[usize], rows, columns| [batch, &[rows, columns]].concat();
        let q = view(&shape(batch, queries, width), rng);
        // Keys or values that are all alike would leave some gradients as only rounding error.
        let k = Array::randn(shape(&batch[batch.len() / 2..], width, keys), rng).t();
        let v = Array::randn(shape(batch, keys, 2 * out), rng).slice_step(-1, .., 2);
        let allowed = broadcastable(&shape(batch, queries, keys), rng).gt(-0.5);
        let masks = [AttentionMask::new().causal(), AttentionMask::new().only(&allowed)];
        assert_twins((q.shape(), k.shape(), allowed.shape()), 1e-5, &|| {
            let all = |x: &[Tensor]| {
                let [q, k, v] = x else { unreachable!() };
                let [causal, only] = masks.each_ref().map(|mask| attention_with(q, k, v, mask));
                let both = attention_with(q, k, v, &masks[1].clone().causal());
                let [open, first] = [false, true].map(|causal| attention(q, k, v, causal));
                Tensor::stack([causal, only, both, open, first], 0)
            };
            and_grads(&[&q, &k, &v], &all)
        });
    }
}

#[test]
fn an_lstm_layer_as_one_op() {
    let rng = &mut Rng::new(0);
    for case @ [batch, steps, hidden] in [[1, 1, 1], [0, 2, 3], [3, 7, 5], [17, 4, 33], [50, 9, 20]]
    {
        let lstm = crate::nn::Lstm::new(3, hidden, 2, rng);
        let x = view(&[batch, steps, 3], rng);
        let [h, c] = [(); 2].map(|()| view(&[2, batch, hidden], rng));
        let run = |x: &Tensor, h: &Tensor, c: &Tensor| {
            let (outputs, (h, c)) = lstm.run(x, Some((h, c)));
            Tensor::concat([outputs.transpose(0, 1), h, c], 0)
        };
        assert_twins(case, 1e-5, &|| {
            lstm.parameters().zero_grad();
            let first = and_grads(&[&x, &h, &c], &|x| run(&x[0], &x[1], &x[2]));
            // To the second order, with a c that was made from h.
            let second = and_grads(&[&x, &h], &|x| {
                crate::grad(&run(&x[0], &x[1], &x[1].tanh()).powf(2.0).sum(), &x[1])
            });
            let weights = lstm.parameters().tensors().into_iter().map(|w| w.grad().unwrap());
            first.into_iter().chain(second).chain(weights).collect()
        });
    }
}

#[test]
fn matmul_and_linear() {
    let rng = &mut Rng::new(0);
    for case in 0..40 {
        let [m, k, n] = [(); 3].map(|()| 1 + rng.below(if case % 4 == 0 { 150 } else { 20 }));
        let batch = &[2, 3][rng.below(3)..];
        let a = view(&[batch, &[m, k]].concat(), rng);
        let b = view(&[&batch[rng.below(batch.len() + 1)..], &[k, n]].concat(), rng);
        let (weight, bias, vector) = (view(&[n, k], rng), view(&[n], rng), view(&[k], rng));
        assert_twins((batch, m, k, n), 1e-5, &|| {
            let layer = and_grads(&[&a, &weight, &bias], &|x| linear(&x[0], &x[1], Some(&x[2])));
            [vec![a.matmul(&b), a.matmul(&vector), vector.matmul(&b)], layer].concat()
        });
    }
}

#[test]
fn a_weight_used_many_times() {
    let rng = &mut Rng::new(0);
    for [m, k, n] in [[1, 5, 1], [1, 1, 7], [0, 3, 2], [3, 1, 1], [32, 128, 130], [300, 70, 99]] {
        let (x, weight) = (view(&[3, m, k], rng), view(&[n, k], rng));
        assert_twins((m, k, n), 1e-5, &|| {
            and_grads(&[&x, &weight], &|x| {
                let steps = (0..3).map(|step| linear(&x[0].select(0, step), &x[1], None));
                x[1].sum() + Tensor::stack(steps, 0) + x[1].sum()
            })
        });
    }
}

#[test]
fn a_matrix_shared_by_a_batch() {
    let rng = &mut Rng::new(0);
    let batches: [&[usize]; 8] =
        [&[], &[1], &[4], &[3, 1], &[1, 4], &[3, 4], &[2, 1, 4], &[1, 1, 1]];
    for (left, right) in batches.into_iter().flat_map(|left| batches.map(|right| (left, right))) {
        for [m, k, n] in [[17, 19, 2], [1, 19, 17], [0, 3, 2], [2, 3, 0]] {
            let (a, b) =
                (view(&[left, &[m, k]].concat(), rng), view(&[right, &[k, n]].concat(), rng));
            assert_twins((a.shape(), b.shape()), 1e-5, &|| {
                and_grads(&[&a, &b], &|x| x[0].matmul(&x[1]))
            });
        }
    }
}

#[test]
fn convolution_and_pooling() {
    let rng = &mut Rng::new(0);
    for case in 0..32 {
        let (batch, side) = if case % 8 == 0 { (19, 28) } else { (rng.below(3), 9) };
        let [channels, filters, height, width] = [(); 4].map(|()| 1 + rng.below(4));
        let stride = [(); 2].map(|()| 1 + rng.below(3));
        let padding = [height, width].map(|size| rng.below(size / 2 + 1));
        let x = view(&[batch, channels, side, side + 2], rng);
        let (weight, bias) =
            (view(&[filters, channels, height, width], rng), view(&[filters], rng));
        let case = (x.shape(), weight.shape(), stride, padding);
        let dilation = [(); 2].map(|()| 1 + rng.below(2));
        let options = ConvOptions::new().stride(stride).padding(padding).dilation(dilation);
        assert_twins((case, dilation), 1e-5, &|| {
            let there = |x: &[Tensor]| conv2d_with(&x[0], &x[1], Some(&x[2]), options);
            let more = options.output_padding([0, 1].map(|i| stride[i].max(dilation[i]) - 1));
            let and_back = |x: &[Tensor]| conv_transpose2d(&there(x), &x[1], None, more);
            [and_grads(&[&x, &weight, &bias], &there), and_grads(&[&x, &weight, &bias], &and_back)]
                .concat()
        });
        assert_twins(case, 1e-5, &|| {
            // With both signs, the mean of a whole plane cancels down to its rounding error.
            let x = x.abs();
            let some = and_grads(&[&x], &|x| avg_pool2d(&x[0], [height, width], stride, padding));
            [some, and_grads(&[&x], &|x| avg_pool2d(&x[0], [side, side + 2], 1, 0))].concat()
        });
        // With ties, and NaNs.
        let x = x.map(|x| if x > 2.5 { f32::NAN } else { x.round() });
        assert_twins(case, 0.0, &|| {
            and_grads(&[&x], &|x| max_pool2d(&x[0], [height, width], stride, padding))
        });
    }
}

#[test]
fn max_pooling_with_wide_windows() {
    let rng = &mut Rng::new(0);
    // With ties. The second round has NaNs too.
    for nan_above in [f32::INFINITY, 3.0] {
        let x = view(&[2, 3, 20, 33], rng);
        let x = x.map(|x| if x > nan_above { f32::NAN } else { (2.0 * x).round() });
        assert_twins(nan_above, 0.0, &|| and_grads(&[&x], &|x| max_pool2d(&x[0], [5, 11], 2, 2)));
    }
}

#[test]
fn batch_norm_by_planes() {
    let rng = &mut Rng::new(0);
    for shape in [[1, 1, 4, 4], [3, 2, 5, 7], [9, 5, 33, 47], [2, 0, 4, 4], [40, 3, 1, 2]] {
        let x = Array::randn([shape[0], shape[1], shape[3], shape[2]], rng).t() + 3.0;
        let [weight, bias] = [(); 2].map(|()| view(&[shape[1]], rng));
        assert_twins(shape, 1e-5, &|| {
            and_grads(&[&x, &weight, &bias], &|x| batch_norm(&x[0], &x[1], &x[2], 1e-3) * &x[0])
        });
    }
}

#[test]
fn a_constant_channel_has_exact_statistics() {
    for plain in [false, true] {
        PLAIN.set(plain);
        let layer = BatchNorm::new(1).momentum(1.0);
        let out = layer.forward(&Tensor::from(Array::full([4, 1, 25], 12345.678)));
        assert_eq!(out.to_vec(), [0.0; 100]);
        assert_eq!(layer.running_mean.array().item(), 12345.678);
        assert_eq!(layer.running_var.array().item(), 0.0);
    }
}

#[test]
fn binary_cross_entropy() {
    let loss = |x: &Array, y: &Array| bce_with_logits(&Tensor::from(x), y).array().clone();
    for x in Array::linspace(-80.0, 80.0, 641).iter().chain([f32::NAN, f32::INFINITY]) {
        let (x, y) = (Array::new([x]), [0.0, 0.3, 1.0].map(|y| Array::new([y])));
        assert_twins(&x, 5e-7, &|| y.iter().map(|y| loss(&x, y)).collect());
    }
    let sure = Array::new([f32::NEG_INFINITY, f32::INFINITY]);
    assert_eq!(loss(&sure, &Array::new([0.0, 1.0])).to_vec(), [0.0; 2]);
    assert_eq!(loss(&sure, &Array::new([1.0, 0.0])).to_vec(), [f32::INFINITY; 2]);
}

#[test]
fn convolution_in_bands_and_at_odd_spacings() {
    let rng = &mut Rng::new(0);
    // The input's shape, then the filters, size, stride, padding and dilation.
    let cases = [
        ([1, 2, 41, 70], [40, 3, 1, 1, 1]),
        ([1, 37, 45, 83], [2, 2, 2, 1, 1]),
        ([2, 33, 5, 6], [8, 3, 1, 1, 1]),
        ([2, 7, 8, 8], [17, 1, 2, 0, 1]),
        ([1, 2, 5, 4], [5, 3, 1, 1000, 1000]),
        ([1, 2, 5, 4], [3, 2, 1000, 1000, 1]),
        ([2, 1, 3, 2], [7, 2, 1, 5, 3]),
        ([2, 3, 11, 13], [9, 4, 4, 0, 1]),
    ];
    for case @ (shape, [filters, size, stride, padding, dilation]) in cases {
        let (x, weight) = (view(&shape, rng), view(&[filters, shape[1], size, size], rng));
        let options = ConvOptions::new().stride(stride).padding(padding).dilation(dilation);
        assert_twins(case, 1e-5, &|| {
            and_grads(&[&x, &weight], &|x| conv2d_with(&x[0], &x[1], None, options))
        });
    }
}

#[test]
fn optimizer_steps() {
    type Make = fn(&Parameter) -> Box<dyn Optimizer>;
    let optimizers: [Make; 4] = [
        |w| Box::new(Sgd::new([w], 0.1)),
        |w| Box::new(Sgd::new([w], 0.1).momentum(0.9).weight_decay(0.1)),
        |w| Box::new(Adam::new([w], 0.1).eps(0.1).weight_decay(0.1)),
        |w| Box::new(AdamW::new([w], 0.1).eps(0.1).weight_decay(0.1)),
    ];
    for_shapes(0, |shape, rng| {
        let (start, grads) = (view(shape, rng), [(); 3].map(|()| view(shape, rng)));
        assert_twins(shape, 1e-5, &|| {
            let train = |make: &Make| {
                let weight = Parameter::new(start.clone());
                let mut optimizer = make(&weight);
                for grad in &grads {
                    weight.tensor().set_grad(grad.clone());
                    optimizer.step();
                }
                weight.array()
            };
            optimizers.iter().map(train).collect()
        });
    });
}
