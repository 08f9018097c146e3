//! `erf`, sorting, rearranging and assigning. Tensors are checked against PyTorch elsewhere, so
//! where an array has code of its own, it must agree with them.

use ndgrad::prelude::*;

use crate::common::{assert_close, strided};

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

#[test]
fn softplus_curves_at_zero() {
    let (x, direction) = (Array::new([0.0]), Array::new([1.0]));
    let (slope, curve) = ndgrad::forward_mode::hvp(|x| x.softplus().sum(), &x, &direction);
    assert_eq!((slope.item(), curve.item()), (0.5, 0.25)); // σ, and σ(1 − σ)
}

#[test]
fn arrays_agree_with_tensors() {
    let a = strided(&Array::<f64>::normal([2, 3, 5], 0.0, 3.0, &mut Rng::new(0)), f64::NAN);
    macro_rules! all {
        ($x:expr) => {{
            let (x, row) = ($x, $x.getitem([0, 1]));
            let mut all = vec![x.gelu_exact(), x.silu(), x.softplus(), x.sort(1, true).0];
            all.extend([x.topk(2, -1).0, x.pad([1, 0, 2], [0, 1, 1], 7.0), x.roll(-4, 1)]);
            all.extend([x.repeat([2, 1, 2, 3]), x.diagonal(), row.outer(row.slice(0, 1..))]);
            [all, x.unbind(1), x.chunk(4, -1)].concat()
        }};
    }
    let (arrays, tensors) = (all!(&a), all!(&Tensor::from(&a)));
    assert_eq!((arrays.len(), tensors.len()), (16, 16));
    for (array, tensor) in arrays.iter().zip(tensors) {
        assert_close(array, tensor.array(), 1e-14);
    }
}

#[test]
fn long_rows_sort_stably() {
    let a = Array::randint(9, [300], &mut Rng::new(0));
    let mut want = Vec::from_iter(0..300);
    want.sort_by_key(|&i| std::cmp::Reverse(a.get(i)));
    assert_eq!(a.argsort(0, true).to_vec(), want);
    for k in [0, 1, 77, 300] {
        assert_eq!(a.topk(k, 0).1.to_vec(), want[..k]);
    }
}

#[test]
fn nonzero_lists_indices() {
    let a = Array::new([[0.0, f32::NAN, 0.0], [-0.0, 2.0, -3.0]]);
    assert_eq!(a.nonzero(), Array::from([[0, 1], [1, 1], [1, 2]]));
    assert_eq!(a.t().lt(0.0).nonzero(), Array::from([[2, 1]]));
    assert_eq!(Tensor::zeros([2, 0, 3]).nonzero().shape(), [0, 3]);
    assert_eq!(Tensor::new(5.0).nonzero().shape(), [1, 0]);
}

#[test]
fn randperm_holds_each_number_once() {
    let order = Array::randperm(50, &mut Rng::new(0));
    assert_eq!(order.sort(0, false).0, Array::from(0..50));
    assert_ne!(order, Array::from(0..50));
    assert_eq!(order, Array::randperm(50, &mut Rng::new(0)));
}

#[test]
fn assignment_changes_one_array_alone() {
    let row = Array::new([1.0, 2.0, 3.0]);
    for original in [row.expand([2, 3]), strided(&row.expand([2, 3]), f32::NAN)] {
        let (mut a, mut b) = (original.clone(), original.clone());
        a.set_slice(-1, 1.., Array::new([[7.0], [8.0]]));
        a.set_slice(0, 2.., 0.0);
        assert_eq!(a, Array::new([[1.0, 7.0, 7.0], [1.0, 8.0, 8.0]]));
        a.set_slice(1, ..2, a.slice(1, 1..) + original.slice(1, 1..));
        assert_eq!(a, Array::new([[9.0, 10.0, 7.0], [10.0, 11.0, 8.0]]));
        b.set_where(&row.ne(2.0), Array::new([[7.0], [8.0]]));
        b.set_where(&b.eq(8.0), 0.0);
        assert_eq!(b, Array::new([[7.0, 2.0, 7.0], [0.0, 2.0, 0.0]]));
        assert_eq!(original, Array::new([[1.0, 2.0, 3.0], [1.0, 2.0, 3.0]]));
    }
}
