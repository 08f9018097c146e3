//! Layers load PyTorch's state dicts, and give its outputs and gradients. `pytorch.py` wrote them.

use ndgrad::checkpoint;
use ndgrad::io::safetensors::{Reader, Writer};
use ndgrad::nn::{
    AttentionMask, Conv1d, ConvTranspose2d, GroupNorm, Gru, Lstm, MultiheadAttention, RmsNorm,
};
use ndgrad::prelude::*;

use crate::common::{Folder, difference};

const ANSWERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/nn/pytorch.safetensors");

type Run<'a> = &'a dyn Fn(&[Tensor<f64>]) -> Vec<Tensor<f64>>;

fn check(case: &str, layer: &dyn Module<f64>, run: Run) {
    let file = Reader::open(ANSWERS).unwrap();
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
