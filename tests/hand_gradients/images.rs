//! Convolution and pooling, on one small image.

use ndgrad::nn::{
    ConvOptions, avg_pool2d, conv_transpose2d, conv1d, conv2d, conv2d_with, max_pool2d, upsample,
};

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
fn dilated_convolution_of_a_sequence() {
    // The window sees [1, 3], and then [2, 4].
    let (x, w) = (leaf([[[1.0, 2.0, 3.0, 4.0]]]), leaf([[[1.0, 10.0]]]));
    back(conv1d(&x, &w, None, ConvOptions::new().dilation(2)), [[[31.0, 42.0]]], [[[3.0, 5.0]]]);
    assert_grad(&x, [[[3.0, 5.0, 30.0, 50.0]]]);
    assert_grad(&w, [[[13.0, 29.0]]]); // 3·1 + 5·2, 3·3 + 5·4
}

#[test]
fn each_group_sees_only_its_own_channels() {
    let (x, w) = (leaf([[[[2.0]], [[3.0]]]]), leaf([[[[10.0]]], [[[100.0]]]]));
    let (b, options) = (leaf([1.0, 2.0]), ConvOptions::new().groups(2));
    back(conv2d_with(&x, &w, Some(&b), options), [[[[21.0]], [[302.0]]]], [[[[5.0]], [[7.0]]]]);
    assert_grad(&x, [[[[50.0]], [[700.0]]]]);
    assert_grad(&w, [[[[10.0]]], [[[21.0]]]]); // 5·2, 7·3
    assert_grad(&b, [5.0, 7.0]);
}

#[test]
fn transposed_convolution() {
    // Copies of the filter, two places apart: 1·[1, 10, 100, 0, 0] + 2·[0, 0, 1, 10, 100].
    let (x, w) = (leaf([[[[1.0, 2.0]]]]), leaf([[[[1.0, 10.0, 100.0]]]]));
    let out = conv_transpose2d(&x, &w, None, ConvOptions::new().stride(2));
    back(out, [[[[1.0, 10.0, 102.0, 20.0, 200.0]]]], [[[[1.0, 2.0, 3.0, 4.0, 5.0]]]]);
    assert_grad(&x, [[[[321.0, 543.0]]]]); // w·[1, 2, 3], w·[3, 4, 5]
    assert_grad(&w, [[[[7.0, 10.0, 13.0]]]]); // 1·[1, 2, 3] + 2·[3, 4, 5]
}

#[test]
fn transposed_convolution_in_groups() {
    let (x, w) = (leaf([[[[2.0]], [[3.0]]]]), leaf([[[[1.0, 10.0]]], [[[4.0, 5.0]]]]));
    let out = conv_transpose2d(&x, &w, None, ConvOptions::new().groups(2));
    back(out, [[[[2.0, 20.0]], [[12.0, 15.0]]]], [[[[1.0, 2.0]], [[3.0, 4.0]]]]);
    assert_grad(&x, [[[[21.0]], [[32.0]]]]); // 1·1 + 2·10, 3·4 + 4·5
    assert_grad(&w, [[[[2.0, 4.0]]], [[[9.0, 12.0]]]]);
}

#[test]
fn upsampling() {
    let x = leaf([[[[1.0, 2.0]]]]);
    let grad_out = [[[[1.0, 2.0, 3.0, 4.0], [10.0, 20.0, 30.0, 40.0]]]];
    back(upsample(&x, 2), [[[[1.0, 1.0, 2.0, 2.0], [1.0, 1.0, 2.0, 2.0]]]], grad_out);
    assert_grad(&x, [[[[33.0, 77.0]]]]); // The sum over each block.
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
