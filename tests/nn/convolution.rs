//! Convolution and pooling against direct loops, forward and backward.

use ndgrad::nn::{avg_pool2d, conv2d, max_pool2d};
use ndgrad::prelude::*;

use crate::arrays::slow::*;
use crate::common::assert_close;

#[derive(Clone, Copy, Debug)]
struct Window {
    images: [usize; 4],
    size: [usize; 2],
    stride: [usize; 2],
    padding: [usize; 2],
}

impl Window {
    /// Rows are up to 40 pixels long, because short and long ones are copied in different ways.
    fn random(most_padding: fn(usize) -> usize, rng: &mut Rng) -> Self {
        let size = [1 + rng.below(4), 1 + rng.below(5)];
        let padding = size.map(|size| rng.below(2) * rng.below(most_padding(size) + 1));
        let least = [0, 1].map(|i| size[i].saturating_sub(2 * padding[i]).max(1));
        let extra = [rng.below(5), [6, 36][rng.below(2)]];
        let (batch, channels) = ([0, 1, 1, 2, 2, 3][rng.below(6)], 1 + rng.below(3));
        let images = [batch, channels, least[0] + extra[0], least[1] + rng.below(extra[1])];
        Self { images, size, stride: [(); 2].map(|()| [1, 1, 2, 3, 6][rng.below(5)]), padding }
    }

    fn square(images: [usize; 4], size: usize, stride: usize, padding: usize) -> Self {
        Self { images, size: [size; 2], stride: [stride; 2], padding: [padding; 2] }
    }

    fn out_shape(&self, channels: usize) -> [usize; 4] {
        let padded = |i: usize| self.images[2 + i] + 2 * self.padding[i];
        let stops = |i| (padded(i) - self.size[i]) / self.stride[i] + 1;
        [self.images[0], channels, stops(0), stops(1)]
    }

    /// For the stop of `out`, each place in the window that is not padding, and the pixel under it.
    fn covered(&self, out: &[usize]) -> Vec<([usize; 2], [usize; 2])> {
        let mut covered = Vec::new();
        for_each_index(&self.size, |place| {
            let pixel = |i: usize| {
                let at = (out[2 + i] * self.stride[i] + place[i]).checked_sub(self.padding[i]);
                at.filter(|&at| at < self.images[2 + i])
            };
            covered.extend(pixel(0).zip(pixel(1)).map(|(y, x)| ([place[0], place[1]], [y, x])));
        });
        covered
    }
}

fn leaf<T: Float>(shape: &[usize], rng: &mut Rng) -> (Tensor<T>, Slow) {
    let (array, slow) = sample(shape, rng);
    (Tensor::from(array).requires_grad(), slow)
}

fn check_conv<T: Float>(window: Window, filters: usize, rng: &mut Rng) {
    let (channels, out_shape) = (window.images[1], window.out_shape(filters));
    let (x, slow_x) = leaf::<T>(&window.images, rng);
    let (w, slow_w) = leaf(&[filters, channels, window.size[0], window.size[1]], rng);
    let ((b, slow_b), (g, slow_g)) = (leaf(&[filters], rng), sample(&out_shape, rng));
    let [mut grad_x, mut grad_w, mut grad_b] = [&slow_x, &slow_w, &slow_b].map(Slow::zeros_like);
    let want = Slow::from_fn(&out_shape, |out| {
        let (mut sum, g) = (slow_b.at(&[out[1]]), slow_g.at(out));
        grad_b.add_at(&[out[1]], g);
        for ([i, j], [y, x]) in window.covered(out) {
            for channel in 0..channels {
                let (in_x, in_w) = ([out[0], channel, y, x], [out[1], channel, i, j]);
                sum += slow_x.at(&in_x) * slow_w.at(&in_w);
                grad_x.add_at(&in_x, g * slow_w.at(&in_w));
                grad_w.add_at(&in_w, g * slow_x.at(&in_x));
            }
        }
        sum
    });

    let out = conv2d(&x, &w, Some(&b), window.stride, window.padding);
    assert_same(out.array(), &want, &format!("{window:?}"));
    out.backward_with(&g);
    for (name, tensor, want) in [("x", x, grad_x), ("weight", w, grad_w), ("bias", b, grad_b)] {
        assert_same(&tensor.grad().unwrap(), &want, &format!("gradient of {name}, {window:?}"));
    }
}

fn check_pooling<T: Float>(window: Window, rng: &mut Rng) {
    let Window { images, size, stride, padding } = window;
    let (out_shape, area) = (window.out_shape(images[1]), (size[0] * size[1]) as f64);
    let ((x, slow), (g, slow_g)) = (leaf::<T>(&images, rng), sample(&out_shape, rng));
    let pixels = |out: &[usize]| {
        Vec::from_iter(window.covered(out).iter().map(|&(_, [y, x])| [out[0], out[1], y, x]))
    };

    let mut grad = slow.zeros_like();
    let maxima = Slow::from_fn(&out_shape, |out| {
        let better =
            |best: [usize; 4], i: [usize; 4]| if slow.at(&i) > slow.at(&best) { i } else { best };
        let winner = pixels(out).into_iter().reduce(better).unwrap();
        grad.add_at(&winner, slow_g.at(out));
        slow.at(&winner)
    });
    let out = max_pool2d(&x, size, stride, padding);
    assert_same(out.array(), &maxima, &format!("{window:?}"));
    out.backward_with(&g);
    assert_same(&x.grad().unwrap(), &grad, &format!("gradient, {window:?}"));

    x.zero_grad();
    let mut grad = slow.zeros_like();
    let means = Slow::from_fn(&out_shape, |out| {
        pixels(out).iter().for_each(|pixel| grad.add_at(pixel, slow_g.at(out) / area));
        pixels(out).iter().map(|pixel| slow.at(pixel) / area).sum()
    });
    let out = avg_pool2d(&x, size, stride, padding);
    assert_close(out.array(), means.dense(), 1e-6);
    out.backward_with(&g);
    assert_close(&x.grad().unwrap(), grad.dense(), 1e-6);
}

#[test]
fn convolutions_of_any_size_stride_and_padding() {
    let mut rng = Rng::new(19);
    for _ in 0..200 {
        check_conv::<f32>(Window::random(|size| size + 1, &mut rng), 1 + rng.below(7), &mut rng);
        check_conv::<f64>(Window::random(|size| size + 1, &mut rng), 1 + rng.below(7), &mut rng);
    }
}

#[test]
fn convolutions_that_are_shared_among_threads() {
    let mut rng = Rng::new(20);
    // LeNet's two layers; batches on both sides of 16 groups; a deep patch; one large image.
    check_conv::<f32>(Window::square([3, 1, 28, 28], 5, 1, 2), 6, &mut rng);
    check_conv::<f32>(Window::square([3, 6, 14, 14], 5, 1, 0), 16, &mut rng);
    for batch in [15, 16, 17, 35] {
        check_conv::<f32>(Window::square([batch, 2, 11, 12], 3, 1, 1), 3, &mut rng);
    }
    check_conv::<f32>(Window::square([2, 30, 7, 7], 3, 2, 1), 17, &mut rng);
    check_conv::<f32>(Window::square([1, 3, 60, 70], 3, 1, 1), 7, &mut rng);
}

#[test]
fn pooling_of_any_size_stride_and_padding() {
    let mut rng = Rng::new(21);
    for _ in 0..200 {
        check_pooling::<f32>(Window::random(|size| size / 2, &mut rng), &mut rng);
        check_pooling::<f64>(Window::random(|size| size / 2, &mut rng), &mut rng);
    }
}

#[test]
fn the_usual_pooling_on_odd_even_and_large_images() {
    let mut rng = Rng::new(22);
    for width in 2..70 {
        check_pooling::<f32>(Window::square([2, 2, 2 + width % 5, width], 2, 2, 0), &mut rng);
    }
    check_pooling::<f32>(Window::square([9, 6, 28, 28], 2, 2, 0), &mut rng);
    check_pooling::<f32>(Window::square([9, 6, 27, 29], 3, 2, 1), &mut rng);
}

#[test]
fn nan_wins_its_window_from_any_place() {
    for size in [2, 3] {
        for_each_index(&[size, size], |place| {
            let mut image = Array::ones([1, 1, size, 2 * size]);
            image.set([0, 0, place[0], place[1]], f32::NAN);
            let out = max_pool2d(&image.into(), size, size, 0);
            assert_close(out.array(), [[[[f64::NAN, 1.0]]]], 0.0);
        });
    }
}

#[test]
fn an_infinite_weight_meets_no_padding() {
    // The one stop sees pixel i through weight i, so the pixels' gradient is the filter itself.
    let x = Tensor::new([[[[1.0, 1.0]]]]).requires_grad();
    let weight = Tensor::new([[[[f32::INFINITY, 1.0]]]]);
    conv2d(&x, &weight, None, 1, 0).backward();
    assert_eq!(x.grad().unwrap().to_vec(), [f32::INFINITY, 1.0]);

    // The transposed convolution is that backward function, run forward.
    let options = ndgrad::nn::ConvOptions::new();
    let spread = ndgrad::nn::conv_transpose2d(&Tensor::new([[[[2.0]]]]), &weight, None, options);
    assert_eq!(spread.to_vec(), [f32::INFINITY, 2.0]);
}
