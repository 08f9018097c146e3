//! Layers load PyTorch's state dicts, and give its outputs and gradients. `pytorch.py` and
//! `padded.py` wrote them.

use ndgrad::checkpoint;
use ndgrad::io::safetensors::{Reader, Writer};
use ndgrad::nn::{
    AttentionMask, Conv1d, ConvTranspose2d, GroupNorm, Gru, Lstm, MultiheadAttention, RmsNorm,
    attention_with,
};
use ndgrad::prelude::*;

use crate::common::{Folder, difference};

const ANSWERS: [&str; 2] = [
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/nn/pytorch.safetensors"),
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/nn/padded.safetensors"),
];

type Run<'a> = &'a dyn Fn(&[Tensor<f64>]) -> Vec<Tensor<f64>>;

fn check(case: &str, layer: &dyn Module<f64>, run: Run) {
    let mut files = ANSWERS.iter().map(|path| Reader::open(path).unwrap());
    let file = files.find(|file| file.shape(&format!("{case}.out")).is_some()).unwrap();
    let read = |name: &str| file.tensor::<f64>(&format!("{case}.{name}")).unwrap();
    let names_in = |part: &str| {
        let prefix = format!("{case}.{part}.");
        Vec::from_iter(file.names().filter_map(|name| name.strip_prefix(&prefix)))
    };
    let compare = |name: &str, got: &Array<f64>| {
        assert_eq!(difference(got, &read(name), 1e-10), None, "{case}.{name}");
    };

    let (folder, mut state) = (Folder::new(), Writer::new());
    for name in names_in("state") {
        state.tensor(name, &read(&format!("state.{name}")));
    }
    state.save(folder.path("state.safetensors")).unwrap();
    checkpoint::load(folder.path("state.safetensors"), layer).unwrap();

    let input = |i| Tensor::from(read(&format!("input.{i}"))).requires_grad();
    let inputs = Vec::from_iter(names_in("input").into_iter().map(input));
    let out = Tensor::concat(run(&inputs).iter().map(|result| result.flatten(0, -1)), 0);
    compare("out", out.array());
    out.backward_with(&read("grad_out"));
    for (i, input) in inputs.iter().enumerate() {
        compare(&format!("grad.input.{i}"), &input.grad().unwrap());
    }
    for (name, parameter) in layer.parameters().iter() {
        compare(&format!("grad.{name}"), &parameter.grad().unwrap());
    }
}

fn check_forward(case: &str, layer: &dyn Module<f64>) {
    check(case, layer, &|x| vec![layer.forward(&x[0])]);
}

#[test]
fn recurrent_layers() {
    let rng = &mut Rng::new(0);
    let (lstm, gru) = (Lstm::new(3, 2, 2, rng).cast(), Gru::new(3, 2, 2, rng).cast());
    check("lstm", &lstm, &|x| {
        let (out, (h, c)) = lstm.run(&x[0], Some((&x[1], &x[2])));
        vec![out, h, c]
    });
    check("gru", &gru, &|x| <[_; 2]>::from(gru.run(&x[0], Some(&x[1]))).into());
    check_forward("lstm_from_zeros", &Lstm::new(3, 2, 1, rng).cast());
    check_forward("gru_from_zeros", &Gru::new(3, 2, 1, rng).cast());
}

/// Unsorted, with a tie, one of a single step, and one that fills all six steps.
const LENGTHS: [usize; 5] = [3, 6, 1, 3, 4];

/// `x` plus NaN in its padding. An addition lets any gradient that reaches the padding show.
fn spoilt(x: &Tensor<f64>, lengths: &[usize]) -> Tensor<f64> {
    x + Array::from_fn(x.shape(), |i| if i[1] < lengths[i[0]] { 0.0 } else { f64::NAN })
}

#[test]
fn recurrent_layers_with_lengths_and_both_ways() {
    let rng = &mut Rng::new(0);
    for (case, both_ways, lengths) in [
        ("packed", false, Some(&LENGTHS)),
        ("both_ways", true, None),
        ("packed_both_ways", true, Some(&LENGTHS)),
        // Every sequence ends before the batch does.
        ("short_both_ways", true, Some(&[2, 4, 4, 1, 2])),
    ] {
        let mut lstm = if both_ways { Lstm::bidirectional } else { Lstm::new }(3, 2, 3, rng);
        let mut gru = if both_ways { Gru::bidirectional } else { Gru::new }(3, 2, 3, rng);
        if let Some(lengths) = lengths.copied().map(Array::from) {
            (lstm, gru) = (lstm.with_lengths(&lengths), gru.with_lengths(&lengths));
        }
        let (lstm, gru) = (lstm.cast(), gru.cast());
        let input = |x: &Tensor<f64>| spoilt(x, lengths.unwrap_or(&[6; 5]));
        check(&format!("lstm_{case}"), &lstm, &|x| {
            let (out, (h, c)) = lstm.run(&input(&x[0]), Some((&x[1], &x[2])));
            vec![out, h, c]
        });
        check(&format!("gru_{case}"), &gru, &|x| {
            <[_; 2]>::from(gru.run(&input(&x[0]), Some(&x[1]))).into()
        });
    }
    let lengths = Array::from(LENGTHS);
    let (lstm, gru) = (Lstm::bidirectional(3, 2, 1, rng), Gru::bidirectional(3, 2, 1, rng));
    check_forward("lstm_packed_from_zeros", &lstm.cast().with_lengths(&lengths));
    check_forward("gru_packed_from_zeros", &gru.cast().with_lengths(&lengths));
}

/// f64 takes the plain steps, which PyTorch's answers vouch for, and f32 the fused ones.
#[test]
fn a_padded_lstm_is_the_same_in_f32() {
    let rng = &mut Rng::new(0);
    let narrow = Lstm::bidirectional(3, 19, 2, rng).with_lengths(&Array::from(LENGTHS));
    let wide = narrow.cast::<f64>();
    let x = spoilt(&Array::randn([5, 6, 3], rng).cast().into(), &LENGTHS);
    fn joined<T: Float>(layer: &Lstm<T>, x: Array<T>) -> Tensor<T> {
        let (out, (h, c)) = layer.run(&x.into(), None);
        Tensor::concat([out, h, c].map(|part| part.flatten(0, -1)), 0)
    }
    let (got, want) = (joined(&narrow, x.array().cast()), joined(&wide, x.array().clone()));
    assert_eq!(difference(got.array(), want.array(), 1e-5), None);
    let grad_out = Array::randn(got.shape(), rng);
    got.backward_with(&grad_out);
    want.backward_with(&grad_out.cast());
    for ((name, got), (_, want)) in narrow.parameters().iter().zip(wide.parameters()) {
        let want = want.grad().unwrap();
        assert!(want.abs().max().item().is_finite(), "{name}");
        assert_eq!(difference(&got.grad().unwrap(), &want, 1e-4), None, "{name}");
    }
}

/// The batch, the heads, the queries and the keys are all three, so no shape can show a wrong axis.
#[test]
fn attention_with_padding() {
    let is_padding = Array::from([[false; 3], [false, true, true], [false, true, false]]);
    let padded = AttentionMask::new().padding(&is_padding);
    let layer = MultiheadAttention::new(6, 3, &mut Rng::new(0)).cast();
    let by_example = Array::from_fn([3, 3, 3], |i| i[2] == 0 || (i[0] + i[1] + i[2]) % 3 != 0);
    let [first, second] = [[false, true, false], [false, false, true]].map(Array::from);
    let masks = [
        padded.clone(),
        padded.clone().causal(),
        padded.clone().only(&by_example.unsqueeze(1)),
        AttentionMask::new().padding(&first).padding(&second),
    ];
    check("padding", &layer, &|x| {
        let mut outs =
            Vec::from_iter(masks.iter().map(|mask| layer.attend(&x[0], &x[1], &x[1], mask)));
        let [query, key] = [0, 1].map(|i| x[i].select(0, 0));
        outs.push(layer.attend(&query, &key, &key, &AttentionMask::new().padding(&first)));
        // The function, with no axis of heads and with one.
        outs.push(attention_with(&x[0], &x[1], &x[1], &padded));
        let [query, key] = [0, 1].map(|i| x[i].reshape([3, 3, 3, 2]));
        outs.push(attention_with(&query, &key, &key, &padded));
        outs
    });
}

#[test]
fn norms() {
    check_forward("rms_norm", &RmsNorm::new([2, 3]).eps(0.01).cast());
    check_forward("group_norm", &GroupNorm::new(2, 6).cast());
}

#[test]
fn multihead_attention() {
    let layer = MultiheadAttention::new(6, 2, &mut Rng::new(0)).cast();
    let causal = AttentionMask::new().causal();
    check("self", &layer, &|x| {
        vec![layer.forward(&x[0]), layer.attend(&x[0], &x[0], &x[0], &causal)]
    });

    let layer = MultiheadAttention::new(6, 3, &mut Rng::new(0)).cast();
    let is_token = Array::from([[true; 4], [true, true, false, false]]);
    let padded = AttentionMask::new().only(&is_token.reshape([2, 1, 1, 4]));
    check("cross", &layer, &|x| vec![layer.attend(&x[0], &x[1], &x[2], &padded)]);
}

#[test]
fn convolutions() {
    let rng = &mut Rng::new(0);
    check_forward("conv1d", &Conv1d::new(2, 3, 3, rng).stride(2).padding(1).cast());
    let grouped = Conv2d::grouped(4, 6, [2, 3], 2, rng).padding([0, 1]).dilation(2);
    check_forward("conv2d", &grouped.cast());
    let transposed = ConvTranspose2d::new(2, 3, [3, 2], rng).stride(2).padding(1);
    check_forward("conv_transpose2d", &transposed.output_padding([1, 0]).cast());
}
