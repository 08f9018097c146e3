//! Our side of the guide's list of departures. The comments say what PyTorch 2.13 does.

use ndgrad::nn::{AttentionMask, Gru, Lstm, RmsNorm, attention_with, avg_pool2d, max_pool2d};
use ndgrad::prelude::*;

use crate::common::{assert_close, catch};

#[track_caller]
fn assert_refused<R>(op: &str, work: impl FnOnce() -> R) {
    let message = catch(work).err().expect("it was accepted").message;
    assert!(message.starts_with(op), "{message}");
}

#[test]
fn what_pytorch_accepts_and_we_refuse() {
    let image = Tensor::ones([1, 2, 2]);
    assert_refused("conv2d", || Conv2d::new(1, 1, 2, &mut Rng::new(0)).forward(&image));
    assert_refused("max_pool2d", || max_pool2d(&image, 2, 2, 0));
    assert_refused("avg_pool2d", || avg_pool2d(&image, 2, 2, 0));
    assert_refused("batch_norm", || BatchNorm::new(2).forward(&Tensor::ones([0, 2])));
    let sequence = Tensor::ones([4, 3]);
    assert_refused("Lstm", || Lstm::new(3, 2, 1, &mut Rng::new(0)).forward(&sequence));
    assert_refused("Gru", || Gru::new(3, 2, 1, &mut Rng::new(0)).forward(&sequence));
    assert_refused("clamp", || image.clamp(3.0, 1.0));
    assert_refused("pad", || image.pad([0, 0, -1], [0, 0, 0], 0.0));

    let w = Parameter::new(Array::new([1.0, 1.0]));
    w.tensor().backward_with(&Array::new([3.0, 4.0]));
    assert_refused("optim", || clip_grad_norm([&w], f64::INFINITY));
    assert_eq!(clip_grad_norm([&w], f64::MAX), 5.0);
    assert_eq!(w.grad().unwrap().to_vec(), [3.0, 4.0]);
}

#[test]
fn what_gives_another_answer() {
    // ValueError.
    Sgd::new(Parameters::<f32>::new(), 0.1).step();
    // 0, 0.5 and 1.
    assert_eq!([2, 3, 4].map(|step| Schedule::cosine(1.0, 0.0, 2).at(step)), [0.0; 3]);
    // −3.5 for `/` and −4 for `//`; and −∞.
    assert_eq!((Array::from([-7i64]) / Array::from([2i64])).to_vec(), [-3]);
    assert_refused("attempt to divide", || Array::from([-7i64]) / Array::from([0i64]));
    // [4, 2].
    assert_eq!(Tensor::ones([2, 3, 4]).diagonal().shape(), [2, 3]);
    // [0, 1, 0].
    let x = Tensor::new([1.0, f32::NAN, 2.0]).requires_grad();
    x.max().backward();
    assert!(x.grad().unwrap().iter().all(f32::is_nan), "{:?}", x.grad());
    // `x.double()` needs a gradient.
    assert!(!Tensor::from(x.array().cast::<f64>()).needs_grad());
}

#[test]
fn an_rms_norm_cast_to_f64_keeps_the_eps_of_f32() {
    let (norm, x) = (RmsNorm::new(1).cast(), Tensor::from(Array::from([2f64.powi(-12)])));
    // 2⁻¹² / √(2⁻²⁴ + 2⁻²³) = 1 / √3. The second value is PyTorch's.
    assert_close(norm.forward(&x).array(), [3f64.powf(-0.5)], 1e-14);
    assert_close(norm.eps(f64::EPSILON).forward(&x).array(), [0.9999999981373549], 1e-14);
}

#[test]
fn a_mask_lines_up_with_the_last_axes_and_padding_with_the_first() {
    // Two examples, heads, queries and keys. Each query takes the mean of the values that it sees.
    let (x, value) = (Tensor::zeros([2, 2, 2, 1]), Tensor::new([[2.0], [4.0]]));
    let seen = |mask| attention_with(&x, &x, &value, &mask).to_vec();
    let (new, shown) = (AttentionMask::new, Array::from([[true, true], [true, false]]));
    assert_eq!(seen(new().only(&shown)), [3.0, 2.0, 3.0, 2.0, 3.0, 2.0, 3.0, 2.0]);
    assert_eq!(seen(new().only(&shown.unsqueeze(1))), [3.0, 3.0, 2.0, 2.0, 3.0, 3.0, 2.0, 2.0]);
    assert_eq!(seen(new().padding(&!shown)), [3.0, 3.0, 3.0, 3.0, 2.0, 2.0, 2.0, 2.0]);
}
