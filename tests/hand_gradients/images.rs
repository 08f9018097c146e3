//! Convolution and pooling, on one image with one channel.

use ndgrad::nn::{avg_pool2d, conv2d, max_pool2d};

use super::*;

#[test]
fn convolution() {
    // The window stops twice: at [[1, 2], [4, 5]] and at [[2, 3], [5, 6]].
    let x = leaf([[[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]]]);
    let (w, b) = (leaf([[[[1.0, 2.0], [3.0, 4.0]]]]), leaf([100.0]));
    back(conv2d(&x, &w, Some(&b), 1, 0), [[[[137.0, 147.0]]]], [[[[1.0, 10.0]]]]);
    assert_grad(&x, [[[[1.0, 12.0, 20.0], [3.0, 34.0, 40.0]]]]); // w, plus 10w one place right
    assert_grad(&w, [[[[21.0, 32.0], [54.0, 65.0]]]]); // The first window, plus 10 × the second.
    assert_grad(&b, [11.0]);
}

#[test]
fn convolution_with_padding() {
    // The padded row is [0, 1, 2, 0].
    let (x, w) = (leaf([[[[1.0, 2.0]]]]), leaf([[[[1.0, 10.0]]]]));
    back(conv2d(&x, &w, None, 1, [0, 1]), [[[[10.0, 21.0, 2.0]]]], [[[[3.0, 5.0, 7.0]]]]);
    assert_grad(&x, [[[[35.0, 57.0]]]]); // 3·10 + 5·1, 5·10 + 7·1
    assert_grad(&w, [[[[19.0, 13.0]]]]); // 5·1 + 7·2, 3·1 + 5·2
}

#[test]
fn a_pixel_that_the_stride_never_reaches_gets_zero() {
    let (x, w) = (leaf([[[[1.0, 2.0, 3.0, 4.0]]]]), leaf([[[[1.0, 10.0, 100.0]]]]));
    conv2d(&x, &w, None, 2, 0).backward();
    assert_grad(&x, [[[[1.0, 10.0, 100.0, 0.0]]]]);
}

#[test]
fn a_kernel_that_is_a_transposed_view() {
    // The numbers of `convolution`.
    let view = Array::new([[[[1.0, 3.0], [2.0, 4.0]]]]).t();
    assert!(view.as_slice().is_none());
    for w in [leaf(view.contiguous()), leaf(view)] {
        let x = leaf([[[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]]]);
        back(conv2d(&x, &w, None, 1, 0), [[[[37.0, 47.0]]]], [[[[1.0, 10.0]]]]);
        assert_grad(&x, [[[[1.0, 12.0, 20.0], [3.0, 34.0, 40.0]]]]);
        assert_grad(&w, [[[[21.0, 32.0], [54.0, 65.0]]]]);
    }
}

#[test]
fn max_pooling() {
    let x = leaf([[[[1.0, 2.0, 8.0, 3.0], [4.0, 0.0, 5.0, 6.0]]]]);
    back(max_pool2d(&x, 2, 2, 0), [[[[4.0, 8.0]]]], [[[[3.0, 5.0]]]]);
    assert_grad(&x, [[[[0.0, 0.0, 5.0, 0.0], [3.0, 0.0, 0.0, 0.0]]]]);
}

#[test]
fn a_pixel_that_wins_two_windows_gets_both_gradients() {
    let x = leaf([[[[1.0, 9.0, 2.0]]]]);
    max_pool2d(&x, [1, 2], 1, 0).sum().backward();
    assert_grad(&x, [[[[0.0, 2.0, 0.0]]]]);
}

#[test]
fn a_window_of_equal_values_feeds_only_its_first() {
    let x = leaf([[[[7.0, 7.0], [7.0, 7.0]]]]);
    max_pool2d(&x, 2, 2, 0).backward();
    assert_grad(&x, [[[[1.0, 0.0], [0.0, 0.0]]]]);
}

#[test]
fn padding_never_wins() {
    let x = leaf([[[[-5.0, f32::NEG_INFINITY]]]]);
    let out = max_pool2d(&x, [1, 2], 1, [0, 1]);
    back(out, [[[[-5.0, -5.0, f64::NEG_INFINITY]]]], [[[[1.0, 2.0, 4.0]]]]);
    assert_grad(&x, [[[[3.0, 4.0]]]]);
}

#[test]
#[should_panic = "padding [2, 2] is more than half of the window [3, 3]"]
fn padding_above_half_the_window_is_refused() {
    max_pool2d(&Tensor::zeros([1, 1, 4, 4]), 3, 1, 2);
}

#[test]
fn average_pooling() {
    // The padded row is [0, 2, 6, 0], and each window gives half of its g to each place in it.
    let x = leaf([[[[2.0, 6.0]]]]);
    back(avg_pool2d(&x, [1, 2], 1, [0, 1]), [[[[1.0, 4.0, 3.0]]]], [[[[2.0, 4.0, 10.0]]]]);
    assert_grad(&x, [[[[3.0, 7.0]]]]); // (2+4)/2, (4+10)/2
}
