//! Reductions over any axes.

use ndgrad::prelude::*;

use super::slow::*;
use crate::common::{assert_close, catch};

/// Applies `f` to the list of elements behind each element of the result.
fn reduce(slow: &Slow, axes: &[usize], f: impl Fn(&[f64]) -> f64) -> Slow {
    let size = |axis| if axes.contains(&axis) { 1 } else { slow.shape[axis] };
    let mut out = Slow::from_fn(&Vec::from_iter((0..slow.shape.len()).map(size)), |_| 0.0);
    let mut groups = vec![Vec::new(); out.values.len()];
    for_each_index(&slow.shape, |index| groups[out.position(index)].push(slow.at(index)));
    out.values = groups.iter().map(|group| f(group)).collect();
    out
}

fn check(shape: &[usize], axes: &[usize], rng: &mut Rng) {
    let (array, slow) = sample::<f64>(shape, rng);
    let named = Vec::from_iter(axes.iter().map(|&axis| either_end(axis, shape.len(), rng)));
    let what = format!("{shape:?} with strides {:?} over {named:?}", array.strides());
    let (kept, want) = (keepdim(&named), |f: &dyn Fn(&[f64]) -> f64| reduce(&slow, axes, f));
    let sum = |x: &[f64]| x.iter().sum::<f64>();
    let mean = |x: &[f64]| sum(x) / x.len() as f64;

    let sums = want(&sum);
    assert_same(&array.sum_over(kept), &sums, &what);
    let others = (0..shape.len()).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis]);
    assert_same(&array.sum_over(&named), &Slow { shape: others.collect(), ..sums }, &what);
    assert_same(&array.mean_over(kept), &want(&mean), &what);

    let (all, any) = (array.gt(-4.0).all_over(kept), array.gt(3.0).any_over(kept));
    assert_same(&all.cast::<f64>(), &want(&|x| (!x.contains(&-4.0)).into()), &what);
    assert_same(&any.cast::<f64>(), &want(&|x| x.contains(&4.0).into()), &what);

    let variance = |x: &[f64]| {
        let centre = mean(x);
        mean(&Vec::from_iter(x.iter().map(|x| (x - centre).powi(2))))
    };
    assert_close(&array.var_over(kept, 0), want(&variance).dense(), 1e-10);
    let logsumexp = want(&|x| x.iter().map(|x| x.exp()).sum::<f64>().ln());
    assert_close(&array.logsumexp_over(kept), logsumexp.dense(), 1e-10);
    if array.len() < 300 {
        assert_close(&array.prod_over(kept), want(&|x| x.iter().product()).dense(), 1e-12);
    }

    if axes.iter().any(|&axis| shape[axis] == 0) {
        assert!(catch(|| array.max_over(kept)).unwrap_err().is_deliberate(), "{what}");
        assert!(catch(|| array.argmin(kept)).unwrap_err().is_deliberate(), "{what}");
        return;
    }
    let max = |x: &[f64]| x.iter().copied().fold(f64::MIN, f64::max);
    let min = |x: &[f64]| x.iter().copied().fold(f64::MAX, f64::min);
    let first = |x: &[f64], best| x.iter().position(|&x| x == best).unwrap() as f64;
    assert_same(&array.max_over(kept), &want(&max), &what);
    assert_same(&array.min_over(kept), &want(&min), &what);
    assert_same(&array.argmax(kept).cast::<f64>(), &want(&|x| first(x, max(x))), &what);
    assert_same(&array.argmin(kept).cast::<f64>(), &want(&|x| first(x, min(x))), &what);
}

#[test]
fn small_arrays_over_any_axes() {
    let mut rng = Rng::new(6);
    for _ in 0..1000 {
        let shape = random_shape(6, &mut rng);
        let axes = &random_order(shape.len(), &mut rng)[..rng.below(shape.len() + 1)];
        check(&shape, axes, &mut rng);
    }
}

/// A row is folded in 32 lanes and blocks of 2048, and a column in blocks of 64.
#[test]
fn long_axes_around_every_block_edge() {
    let mut rng = Rng::new(7);
    for len in [31, 32, 33, 63, 64, 65, 2047, 2048, 2049, 4097] {
        check(&[3, len], &[1], &mut rng);
        check(&[2, len, 3], &[1], &mut rng);
    }
    // Large enough for threads.
    check(&[70_001], &[0], &mut rng);
    check(&[7001, 10], &[1], &mut rng);
    check(&[65, 1031], &[0], &mut rng);
    check(&[70, 33, 31], &[0, 2], &mut rng);
}

#[test]
fn softmax_and_cumsum_along_any_axis() {
    let mut rng = Rng::new(8);
    let large = [vec![2, 2049], vec![4001, 10], vec![33, 40, 31]];
    for shape in Vec::from_iter((0..300).map(|_| random_shape(4, &mut rng)).chain(large)) {
        let (array, slow) = sample::<f64>(&shape, &mut rng);
        for axis in 0..shape.len() {
            let totals = reduce(&slow, &[axis], |x| x.iter().map(|x| x.exp()).sum());
            let softmax = Slow::from_fn(&shape, |i| slow.at(i).exp() / totals.at(i)).dense();
            assert_close(&array.log_softmax(axis), softmax.log(), 1e-12);
            assert_close(&array.softmax(axis), softmax, 1e-12);

            let mut running = totals.zeros_like();
            let cumsum = Slow::from_fn(&shape, |index| {
                running.add_at(index, slow.at(index));
                running.at(index)
            });
            assert_same(&array.cumsum(axis), &cumsum, &format!("{shape:?} along {axis}"));
        }
    }
}

#[test]
fn an_extreme_or_a_nan_is_found_wherever_it_is() {
    for len in [1, 31, 33, 70, 2050] {
        for at in (0..len.min(70)).chain([len - 1]) {
            let mut a = Array::from_elem(len, 0.0f64);
            a.set(at, 1.0);
            assert_eq!((a.max().item(), (-&a).min().item(), a.argmax(0).item()), (1.0, -1.0, at));
            a.set(at, f64::NAN);
            assert!(a.max().item().is_nan() && a.min().item().is_nan(), "{at} of {len}");
            assert_eq!((a.argmax(0).item(), a.argmin(0).item()), (at, at));
        }
    }
}

/// One running f32 total would stop growing at 2²⁴, and give a mean of 0.84.
#[test]
fn long_sums_do_not_stall() {
    let ones = Array::ones([20_000_000, 2]);
    assert_eq!(ones.mean_over(0).to_vec(), [1.0, 1.0]);
    assert_eq!(ones.reshape([2, -1]).mean_over(1).to_vec(), [1.0, 1.0]);
    assert_eq!(ones.mean().item(), 1.0);
    // A plain running total of a million tenths is 1% too large.
    assert_close(&Array::full(1_000_000, 0.1).cumsum(0).select(0, -1), 100_000.0, 1e-6);
}

#[test]
fn a_sum_of_integers_fits_or_says_to_cast() {
    let panic = catch(|| Array::from([200u8, 100, 7]).sum()).unwrap_err();
    assert!(panic.message.contains("307 does not fit in u8; cast"), "{panic:?}");
    assert_eq!(panic.file, file!());
    assert_eq!(Array::from([200u8, 100, 7]).cast::<u32>().sum().item(), 307);
    // Only the total has to fit.
    assert_eq!(Array::from([[100i8, 1], [100, 2], [-90, 3]]).sum_over(0).to_vec(), [110, 6]);
    assert!(catch(|| Array::from([i64::MIN, -1]).sum()).is_err());
}
