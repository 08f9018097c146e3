//! Softmax, attention and the norms, in which each output depends on a whole row.

use std::f64::consts::LN_2;

use ndgrad::nn;

use super::*;

/// Scores whose softmax p down the columns is [¼, ¾] and [½, ½].
fn scores() -> Tensor {
    leaf(Array::new([[1.0, 4.0], [3.0, 4.0]]).log())
}

const G: [[f32; 2]; 2] = [[4.0, 1.0], [8.0, 5.0]];

#[test]
fn softmax() {
    let x = scores();
    back(x.softmax(0), [[0.25, 0.5], [0.75, 0.5]], G);
    assert_grad(&x, [[-0.75, -1.0], [0.75, 1.0]]); // p·(g − Σ gp), where Σ gp = 7 and 3
}

#[test]
fn log_softmax() {
    let x = scores();
    back(x.log_softmax(0), [[-2.0 * LN_2, -LN_2], [-0.2876821, -LN_2]], G);
    assert_grad(&x, [[1.0, -2.0], [-1.0, 2.0]]); // g − p·Σ g, where Σ g = 12 and 6
}

#[test]
fn logsumexp() {
    let (x, y) = (scores(), leaf([-1000.0, 1000.0]));
    back(x.logsumexp_over(0), [2.0 * LN_2, 3.0 * LN_2], [8.0, 6.0]);
    assert_grad(&x, [[2.0, 3.0], [6.0, 3.0]]); // g·p
    back(y.logsumexp(), 1000.0, 3.0);
    assert_grad(&y, [0.0, 3.0]);
}

#[test]
fn causal_attention() {
    // The width is 4, so the scores are q·k/2. Query 0 sees only key 0, so no score of its matters.
    // Query 1 scores 1 for both keys: p = [½, ½]. The gradient of p is g₁·v = [8, 24], and that of
    // the scores is p·([8, 24] − 16) = [−4, 4], or s = [−2, 2] before the halving.
    let q = leaf([[5.0, 0.0, 0.0, 0.0], [1.0, 2.0, 0.0, 0.0]]);
    let k = leaf([[2.0, 0.0, 3.0, 0.0], [0.0, 1.0, 0.0, 0.0]]);
    let v = leaf([[2.0], [6.0]]);
    back(attention(&q, &k, &v, true), [[2.0], [4.0]], [[3.0], [4.0]]);
    assert_grad(&q, [[0.0; 4], [-4.0, 2.0, -6.0, 0.0]]); // −2k₀ + 2k₁
    assert_grad(&k, [[-2.0, -4.0, 0.0, 0.0], [2.0, 4.0, 0.0, 0.0]]); // sⱼ·q₁
    assert_grad(&v, [[5.0], [2.0]]); // 3·1 + 4·½, 4·½
}

#[test]
fn masked_attention_with_a_query_that_sees_nothing() {
    // Query 1 is as above, for key 2 is hidden. Query 0 gives 0, so its g = 3 goes nowhere.
    let q = leaf([[5.0, 0.0, 0.0, 0.0], [1.0, 2.0, 0.0, 0.0]]);
    let k = leaf([[2.0, 0.0, 3.0, 0.0], [0.0, 1.0, 0.0, 0.0], [9.0; 4]]);
    let v = leaf([[2.0], [6.0], [50.0]]);
    let mask = nn::AttentionMask::new().only(&Array::from([[false], [true]]));
    let mask = mask.only(&Array::from([true, true, false]));
    back(nn::attention_with(&q, &k, &v, &mask), [[0.0], [4.0]], [[3.0], [4.0]]);
    assert_grad(&q, [[0.0; 4], [-4.0, 2.0, -6.0, 0.0]]);
    assert_grad(&k, [[-2.0, -4.0, 0.0, 0.0], [2.0, 4.0, 0.0, 0.0], [0.0; 4]]);
    assert_grad(&v, [[2.0], [2.0], [0.0]]); // 4·½, 4·½
}

#[test]
fn causal_attention_to_a_cache() {
    // All scores are 0, so each query takes the mean of what it sees: the last, all three values.
    let (k, v) = (Tensor::zeros([3, 1]), leaf([[2.0], [6.0], [1.0]]));
    let causal = nn::AttentionMask::new().causal();
    let attend = |queries| nn::attention_with(&Tensor::zeros([queries, 1]), &k, &v, &causal);
    back(attend(2), [[4.0], [3.0]], [[4.0], [9.0]]);
    assert_grad(&v, [[5.0], [5.0], [3.0]]); // 4/2 + 9/3, twice, and 9/3
    common::assert_close(attend(4).array(), [[0.0], [2.0], [4.0], [3.0]], 1e-6);
    // Without a cache, a lone query is the first token.
    assert_eq!(attention(&Tensor::zeros([1, 1]), &k, &v, true).to_vec(), [2.0]);
}

// For both norms, with n = (x − mean)/σ and h = g·weight:
//     the gradient of x is (h − mean(h) − n·mean(h·n))/σ, of the weight Σ g·n, and of the bias Σ g.
// The values 0, 3, 6 have mean 3 and variance 6. With eps = 3, σ = 3 and n = [−1, 0, 1].

#[test]
fn layer_norm() {
    // h = [3, 6, 18], mean(h) = 9, mean(h·n) = 5.
    let (x, weight, bias) = (leaf([[0.0, 3.0, 6.0]]), leaf([1.0, 3.0, 2.0]), leaf([5.0, 6.0, 7.0]));
    back(nn::layer_norm(&x, &weight, &bias, 3.0), [[4.0, 6.0, 9.0]], [[3.0, 2.0, 9.0]]);
    assert_grad(&x, [[-1.0 / 3.0, -1.0, 4.0 / 3.0]]); // (−6+5)/3, −3/3, (9−5)/3
    assert_grad(&weight, [-3.0, 0.0, 9.0]);
    assert_grad(&bias, [3.0, 2.0, 9.0]);
}

#[test]
fn batch_norm() {
    // Channel 0: h = [3, 6, 18], as above.
    // Channel 1: n = [1, 0, −1], h = [9, 0, 0], mean(h) = 3, mean(h·n) = 3.
    let x = leaf([[0.0, 7.0], [3.0, 4.0], [6.0, 1.0]]);
    let (weight, bias) = (leaf([3.0, 1.0]), leaf([10.0, 20.0]));
    let g = [[1.0, 9.0], [2.0, 0.0], [6.0, 0.0]];
    back(nn::batch_norm(&x, &weight, &bias, 3.0), [[7.0, 21.0], [10.0, 20.0], [13.0, 19.0]], g);
    assert_grad(&x, [[-1.0 / 3.0, 1.0], [-1.0, -1.0], [4.0 / 3.0, 0.0]]);
    assert_grad(&weight, [5.0, 9.0]);
    assert_grad(&bias, [9.0, 9.0]);
}

#[test]
fn group_norm() {
    // Two groups of three channels, with the n and h of the two channels in `batch_norm`.
    let x = leaf([[0.0, 3.0, 6.0, 7.0, 4.0, 1.0]]);
    let (weight, bias) =
        (leaf([1.0, 3.0, 2.0, 3.0, 4.0, 5.0]), leaf([5.0, 6.0, 7.0, 0.0, 1.0, 2.0]));
    let g = [[3.0, 2.0, 9.0, 3.0, 0.0, 0.0]];
    back(nn::group_norm(&x, 2, &weight, &bias, 3.0), [[4.0, 6.0, 9.0, 3.0, 1.0, -3.0]], g);
    assert_grad(&x, [[-1.0 / 3.0, -1.0, 4.0 / 3.0, 1.0, -1.0, 0.0]]);
    assert_grad(&weight, [-3.0, 0.0, 9.0, 3.0, 0.0, 0.0]);
    assert_grad(&bias, [3.0, 2.0, 9.0, 3.0, 0.0, 0.0]);
}

#[test]
fn rms_norm() {
    // The mean square is 10. With eps = 6, r = 4 and n = x/r = [½, 1].
    // h = g·weight = [8, 12], and mean(h·n) = 8.
    let (x, weight) = (leaf([[2.0, 4.0]]), leaf([2.0, 4.0]));
    back(nn::rms_norm(&x, &weight, 6.0), [[1.0, 4.0]], [[4.0, 3.0]]);
    assert_grad(&x, [[1.0, 1.0]]); // (h − n·8)/r
    assert_grad(&weight, [2.0, 3.0]); // g·n
}
