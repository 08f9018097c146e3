//! Map, zip and broadcasting.

use ndgrad::prelude::*;

use super::slow::*;
use crate::common::catch;

fn check_broadcast(shapes: [&[usize]; 3], rng: &mut Rng) {
    let [(a, x), (b, y), (c, z)] = shapes.map(|shape| sample::<f64>(shape, rng));
    let what = format!("{shapes:?} with strides {:?}", [a.strides(), b.strides(), c.strides()]);
    let both =
        |f: fn(f64, f64) -> f64| Slow::from_fn(&broadcast(&shapes[..2]), |i| f(x.at(i), y.at(i)));
    assert_same(&-&a, &Slow::from_fn(shapes[0], |i| -x.at(i)), &what);
    assert_same(&(&a - &b), &both(|x, y| x - y), &what);
    assert_same(&a.maximum(&b), &both(f64::max), &what);
    assert_same(&a.lt(&b).cast::<f64>(), &both(|x, y| f64::from(x < y)), &what);
    // A left side that is owned and unshared lends its buffer to the result.
    assert_same(&(x.dense() / &b), &both(|x, y| x / y), &what);
    let chosen = |i: &[usize]| if z.at(i) > 0.0 { x.at(i) } else { y.at(i) };
    assert_same(&a.where_(&c.gt(0.0), &b), &Slow::from_fn(&broadcast(&shapes), chosen), &what);
}

#[test]
fn small_arrays_broadcast_in_any_layout() {
    let mut rng = Rng::new(3);
    for _ in 0..2000 {
        let shape = random_shape(6, &mut rng);
        let [a, b, c] = [(); 3].map(|()| narrower(&shape, &mut rng));
        check_broadcast([&a, &b, &c], &mut rng);
    }
}

/// Large results are cut into pieces of 2¹⁴ for the threads, and a cut may fall inside a row.
#[test]
fn large_arrays_broadcast_across_the_cuts_between_threads() {
    let mut rng = Rng::new(4);
    let shapes: [&[usize]; 7] =
        [&[16383], &[16385], &[32768], &[32769], &[3, 16385], &[16385, 3], &[37, 5, 211]];
    for shape in shapes.repeat(3) {
        let (b, c) = (narrower(shape, &mut rng), narrower(shape, &mut rng));
        check_broadcast([shape, &b, &c], &mut rng);
        check_broadcast([&b, shape, &c], &mut rng);
    }
}

#[test]
fn shapes_broadcast_exactly_when_the_rule_says_so() {
    let mut rng = Rng::new(5);
    for _ in 0..2000 {
        let (a, b) = (random_shape(3, &mut rng), random_shape(3, &mut rng));
        let fits = a.iter().rev().zip(b.iter().rev()).all(|(&a, &b)| a == b || a == 1 || b == 1);
        match catch(|| Array::from_elem(&a, 1.0) - Array::from_elem(&b, 1.0f64)) {
            Ok(out) => assert!(fits && out.shape() == broadcast(&[&a, &b]), "{a:?} and {b:?}"),
            Err(panic) => assert!(!fits && panic.is_deliberate(), "{a:?} and {b:?}: {panic:?}"),
        }
    }
}

#[test]
fn comparisons_give_masks() {
    let (a, bits) = (Array::new([1.0, 2.0, 3.0, f32::NAN]), |mask: Array<bool>| mask.cast::<u8>());
    assert_eq!(bits(a.eq(2.0)).to_vec(), [0, 1, 0, 0]);
    assert_eq!(bits(a.ne(2.0)).to_vec(), [1, 0, 1, 1]);
    assert_eq!(bits(a.lt(2.0)).to_vec(), [1, 0, 0, 0]);
    assert_eq!(bits(a.le(2.0)).to_vec(), [1, 1, 0, 0]);
    assert_eq!(bits(a.gt(2.0)).to_vec(), [0, 0, 1, 0]);
    assert_eq!(bits(a.ge(2.0)).to_vec(), [0, 1, 1, 0]);
    assert_eq!(bits(a.ge(2.0) & a.le(2.0)).to_vec(), [0, 1, 0, 0]);
    assert_eq!(bits(!(a.ge(2.0) | a.le(2.0))).to_vec(), [0, 0, 0, 1]);
    assert_eq!((a.ge(2.0).all(), a.ge(2.0).any(), a.ge(2.0).count_nonzero()), (false, true, 2));
    assert_ne!(Array::zeros([2, 1]), Array::zeros([1, 2]));
}

#[test]
fn allclose_uses_both_tolerances() {
    let close = |a: f32, b: f32, rtol, atol| {
        Array::new([0.0, a]).allclose(Array::new([0.0, b]), rtol, atol)
    };
    assert!(close(109.0, 100.0, 0.1, 0.0) && !close(111.0, 100.0, 0.1, 0.0));
    assert!(close(111.0, 100.0, 0.1, 2.0) && !close(0.5, 0.0, 9.0, 0.4));
    assert!(close(f32::INFINITY, f32::INFINITY, 0.0, 0.0) && !close(1.0, f32::INFINITY, 1.0, 1.0));
    assert!(!close(f32::NAN, f32::NAN, 1.0, 1.0));
}

#[test]
fn nan_is_never_dropped() {
    let (nan, one) = (Array::new(f32::NAN), Array::new(1.0));
    let chosen = [nan.maximum(&one), one.maximum(&nan), nan.minimum(&one), one.minimum(&nan)];
    let bent = [nan.relu(), nan.leaky_relu(0.0), nan.clamp(0.0, 1.0), nan.gelu()];
    let smooth = [nan.exp(), nan.tanh(), nan.sigmoid(), nan.unsqueeze(0).softmax(0)];
    for (i, result) in [chosen, bent, smooth].as_flattened().iter().enumerate() {
        assert!(result.item().is_nan(), "result {i} is {result}");
    }
}

#[test]
fn casts_follow_rust() {
    let a = Array::new([-1.5, 0.0, 2.9, 300.0]);
    assert_eq!(a.cast::<u8>().to_vec(), [0, 0, 2, 255]);
    assert_eq!(a.cast::<i32>().to_vec(), [-1, 0, 2, 300]);
    assert_eq!(a.cast::<bool>().to_vec(), [true, false, true, true]);
    // Too long for an f64, which it must not pass through.
    assert_eq!(Array::from((1u64 << 60) + 1).cast::<i64>().item(), (1 << 60) + 1);
}

#[test]
fn a_literal_keeps_its_digits_beside_f64() {
    let one = Array::from(1.0f64);
    assert_eq!([(0.1 * &one).item(), (&one * 0.1).item()], [0.1, 0.1]);
}

#[test]
fn erf_fills_an_f64_and_has_its_slope_on_duals() {
    // From Python's `math.erf`.
    for (x, want) in [
        (0.0, 0.0),
        (1e-10, 1.1283791670955126e-10),
        (0.5, 0.5204998778130465),
        (1.0, 0.8427007929497149),
        (1.999, 0.9953015566513705),
        (2.0, 0.9953222650189527),
        (3.0, 0.9999779095030014),
        (5.0, 0.9999999999984626),
        (1e200, 1.0),
        (f64::INFINITY, 1.0),
    ] {
        let slope = std::f64::consts::FRAC_2_SQRT_PI * f64::exp(-x * x);
        for sign in [1.0, -1.0] {
            let got = Array::scalar(Dual::new(sign * x, 1.0)).erf().item();
            assert_eq!(got.value, Array::scalar(sign * x).erf().item());
            assert!((got.value - sign * want).abs() <= 1e-15 * want, "erf {x} = {got}");
            assert!((got.tangent - slope).abs() <= 1e-12 * slope, "erf {x} = {got}");
        }
    }
    assert!(Array::scalar(f64::NAN).erf().item().is_nan());
}
