//! What layers draw at random: their first weights, and dropout's mask.

use ndgrad::nn::{
    Conv1d, ConvTranspose2d, GroupNorm, Gru, Lstm, MultiheadAttention, RmsNorm, init,
};
use ndgrad::prelude::*;

use crate::common::{assert_close, difference, leaf};

#[test]
fn initial_weights_have_the_promised_spread() {
    let rng = &mut Rng::new(0);
    // The largest of this many draws tells a uniform distribution, at √3 deviations, from a normal.
    let check = |weight: &Parameter, variance: f64, is_uniform: bool| {
        let standard = weight.array() / variance.sqrt();
        assert_close(&standard.mean(), 0.0, 0.03);
        assert_close(&standard.std(0), 1.0, 0.01);
        assert_eq!((1.72..1.7321).contains(&standard.abs().max().item()), is_uniform);
    };
    // Uniform within ±1/√fan_in has variance 1/(3·fan_in).
    let layer = Linear::new(4, 20_000, rng);
    check(&layer.weight, 1.0 / 12.0, true);
    check(&layer.bias.unwrap(), 1.0 / 12.0, true);
    check(&Embedding::new(200, 100, rng).weight, 1.0, false);
    // fan_in = 40·6 and fan_out = 100·6.
    let weight = &Conv2d::new(40, 100, [2, 3], rng).weight;
    check(weight, 1.0 / 720.0, true);
    init::kaiming_normal(weight, rng);
    check(weight, 2.0 / 240.0, false);
    init::kaiming_uniform(weight, rng);
    check(weight, 2.0 / 240.0, true);
    init::xavier_normal(weight, rng);
    check(weight, 2.0 / 840.0, false);
    init::xavier_uniform(weight, rng);
    check(weight, 2.0 / 840.0, true);
}

/// Each parameter, in order, must fill the range ±bound and stay within it.
#[track_caller]
fn assert_bounds(layer: &dyn Module, bounds: &[f32]) {
    assert_eq!(layer.parameters().names().len(), bounds.len());
    for ((name, parameter), &bound) in layer.parameters().iter().zip(bounds) {
        let values = parameter.array();
        for end in [values.max().item(), -values.min().item()] {
            assert!((0.85 * bound..=bound).contains(&end), "{name} reaches {end}, not {bound}");
        }
    }
}

#[test]
fn initial_values_have_pytorchs_ranges() {
    let rng = &mut Rng::new(0);
    assert_bounds(&Lstm::new(4, 64, 2, rng), &[0.125; 8]); // 1/√hidden
    assert_bounds(&Gru::new(4, 64, 2, rng), &[0.125; 8]);
    // √(6 / (16 + 48)), and 1/√16.
    assert_bounds(&MultiheadAttention::new(16, 2, rng), &[0.3061863, 0.0, 0.25, 0.0]);
    assert_bounds(&Conv1d::new(4, 100, 4, rng), &[0.25; 2]); // 1/√(4·4)
    assert_bounds(&Conv2d::grouped(8, 100, 2, 2, rng), &[0.25; 2]); // 1/√(8/2·2·2)
    assert_bounds(&ConvTranspose2d::new(3, 100, 2, rng), &[0.05; 2]); // 1/√(100·2·2)

    let (rms, group) = (RmsNorm::new(2), GroupNorm::new(1, 2));
    let values = [&rms.weight, &group.weight, &group.bias].map(|values| values.array().to_vec());
    assert_eq!(values, [[1.0; 2], [1.0; 2], [0.0; 2]]);
    // The default eps is 2⁻²³, so a mean square of 2⁻²⁴ is divided by √(3·2⁻²⁴).
    let out = rms.forward(&Tensor::full(2, 1.0 / 4096.0));
    assert_eq!(difference(out.array(), &Array::from([0.57735027; 2]), 1e-6), None);
}

#[test]
fn dropout_zeroes_its_share_and_scales_up_the_rest() {
    let (layer, x) = (Dropout::new(0.75, &mut Rng::new(0)), leaf(Array::full(40_000, 2.0)));
    let out = layer.forward(&x);
    assert!((out.eq(0.0) | out.eq(8.0)).all());
    assert_close(&out.eq(0.0).cast::<f32>().mean(), 0.75, 0.005);
    out.backward_with(&Array::full(40_000, 3.0));
    assert_eq!(x.grad().unwrap(), out.array() * 1.5);

    assert_ne!(layer.forward(&x).array(), out.array());
    assert_eq!(Dropout::new(0.75, &mut Rng::new(0)).forward(&x).array(), out.array());
    assert_ne!(Dropout::new(0.75, &mut Rng::new(1)).forward(&x).array(), out.array());
    assert!(Dropout::new(1.0, &mut Rng::new(0)).forward(&x).eq(0.0).all());
    assert!(Dropout::new(0.0, &mut Rng::new(0)).forward(&x).eq(2.0).all());
}
