//! The first NaN or infinity.

use ndgrad::inspect::check_finite;
use ndgrad::prelude::*;

use super::{assert_says, deep, on_a_small_stack};

const INF: f32 = f32::INFINITY;

#[track_caller]
fn assert_finds(forward: impl FnOnce() -> Tensor, parts: &[&str]) {
    assert_says(check_finite(forward).unwrap_err(), parts);
}

#[test]
fn the_first_op_to_make_one_going_forward() {
    let x = Tensor::new([[1.0, 2.0], [-1.0, 100.0]]).requires_grad();
    let (f, line) = located!(|| (&x * 1.0).log().sqrt().sum());
    let given = "argument 0: [[1, 2], [-1, 100]]";
    assert_finds(f, &[&format!("forward: log at {line}"), "made NaN at [1, 0]", given]);
    // The sigmoid would hide it.
    assert_finds(|| x.exp().sigmoid(), &["forward: exp at ", "made inf at [1, 1]"]);
    assert_finds(|| no_grad(|| -1.0 / (&x - 2.0)), &["forward: divide at ", "made -inf at [0, 1]"]);
    // 20 values, of which 0 is the least and 19 the greatest.
    let many = Tensor::from(Array::arange(0.0, 20.0, 1.0));
    assert_finds(|| many.log(), &["shape [20], norm 49.7, from 0 to 19"]);
}

#[test]
fn the_first_op_to_make_one_going_backward() {
    // d/dx √x = 1/(2√x), which is infinite at 0.
    let x = Tensor::new([4.0, 0.0]).requires_grad();
    let (f, line) = located!(|| (&x * &x).sqrt().sum());
    let says =
        [&format!("backward: sqrt at {line}"), "made inf at [1] in the gradient of argument 0"];
    assert_says(no_grad(|| check_finite(f)).unwrap_err(), &says);
    // Each path's 3e38 fits an f32, and their sum does not.
    let zero = Tensor::new(0.0).requires_grad();
    assert_finds(|| (&zero + &zero) * 3e38, &["backward: add at ", "another path", "argument 1"]);
}

#[test]
fn a_nan_that_comes_in_is_not_blamed_on_the_op() {
    let (w, data) = (Tensor::new(1.0).requires_grad(), Tensor::new([INF, f32::NAN]));
    let (f, line) = located!(|| (w.exp() * &data).sum());
    assert_finds(f, &[&format!("NaN at [1] came in with argument 1 of multiply at {line}")]);
    assert_finds(|| data.clone(), &["the result holds NaN at [1]"]);
}

#[test]
fn masks_are_not_mistakes() {
    let x = Tensor::randn([3, 3], &mut Rng::new(0)).requires_grad();
    check_finite(|| attention(&x, &x, &x, true).sum()).unwrap();
    let mask = Array::full([3, 3], -INF).triu(1);
    check_finite(|| ((&x + &mask) * 0.5).t().softmax(0)).unwrap();
    check_finite(|| (-(-&x - &mask)).softmax(-1)).unwrap();
    check_finite(|| x.where_(&mask.eq(0.0), -INF).max_over(-1)).unwrap();
}

#[test]
fn a_name_does_not_make_a_mask() {
    let x = Tensor::new([0.0, 1.0]).requires_grad();
    let namesake = || Tensor::unary("masked_fill", &x, x.array().log(), |g, _, _| g.clone());
    assert_finds(|| namesake().softmax(0), &["forward: masked_fill at ", "made -inf at [0]"]);
    // The real one is known even where it leaves no recipe.
    let first = Array::from([true, false]);
    check_finite(|| no_grad(|| x.masked_fill(&first, f64::NEG_INFINITY)).softmax(0)).unwrap();
}

#[test]
fn a_mask_hides_no_real_fault() {
    let (x, first) = (Tensor::new([1.0, 100.0]).requires_grad(), Array::from([true, false]));
    let (masked, line) = located!(|mask| x.masked_fill(mask, f64::NEG_INFINITY));
    let source = format!("was put in by masked_fill at {line}");
    assert_finds(|| masked(&first).softmax(0).log(), &["forward: log at "]);
    assert_finds(|| masked(&first).exp().sigmoid(), &["forward: exp at ", "made inf at [1]"]);
    assert_finds(|| masked(&first).sum(), &["the result holds -inf, which", &source]);
    // With nothing left to attend to, softmax is 0/0.
    let all = Array::from([true, true]);
    assert_finds(|| (masked(&all) * 2.0).softmax(0), &["forward: softmax", "made NaN", &source]);
    // The gradient of the scale is 0·∞.
    let scale = Tensor::new(1.0).requires_grad();
    assert_finds(
        || (masked(&first) * &scale).softmax(0),
        &["backward: multiply", "argument 1\n", &source],
    );
}

#[test]
fn a_harmful_infinity_is_traced_to_the_inputs() {
    let data = Tensor::new([1.0, INF]);
    let says = ["forward: subtract", "made NaN at [1]", "came in with argument 0 of multiply"];
    assert_finds(|| (&data * 2.0).relu() - data.mean(), &says);
}

#[test]
fn stored_gradients_stay() {
    let (x, fresh) = (Tensor::new(0.0).requires_grad(), Tensor::new(1.0).requires_grad());
    (2.0 * &x).backward();
    let error = check_finite(|| x.sqrt() * &fresh).unwrap_err();
    assert_eq!((x.grad(), fresh.grad()), (Some(Array::new(2.0)), None));
    assert_eq!(format!("{error:?}"), error.to_string());
}

#[test]
fn a_deep_graph() {
    on_a_small_stack(|| {
        let x = Tensor::new(0.0).requires_grad();
        assert_finds(|| deep(&x.sqrt()), &["backward: sqrt"]);
    });
}
