//! The scalar engine with which NOTES.md begins.

use crate::programs::scalar::{Tape, predict, train};

#[test]
fn gradients_add_over_uses_and_over_passes() {
    let mut tape = Tape::default();
    let (x, two) = (tape.leaf(3.0), tape.leaf(2.0));
    let h = tape.mul(two, x);
    let square = tape.mul(h, h);
    let y = tape.add(square, h);
    tape.backward(y);
    assert_eq!((tape.value(y), tape.grad(x)), (42.0, 26.0)); // (6 + 6 + 1)·2
    tape.backward(y);
    assert_eq!(tape.grad(x), 52.0);
}

#[test]
fn exp_log_and_relu_have_their_slopes() {
    let mut tape = Tape::default();
    let x = tape.leaf(2.0);
    let log = tape.log(x);
    let product = tape.mul(x, log);
    let power = tape.exp(product);
    tape.backward(power);
    assert!((tape.grad(x) - 6.772_588_722).abs() < 1e-8); // xˣ·(ln x + 1)

    for (value, bent, slope) in [(-2.0, 0.0, 0.0), (0.0, 0.0, 0.0), (3.0, 3.0, 1.0)] {
        let x = tape.leaf(value);
        let y = tape.relu(x);
        tape.backward(y);
        assert_eq!((tape.value(y), tape.grad(x)), (bent, slope));
    }
}

#[test]
fn the_network_follows_the_curve_between_its_examples() {
    let mut tape = Tape::default();
    let units = train(&mut tape, 1001);
    for x in [-0.9, -0.4, 0.1, 0.6] {
        let guess = predict(&mut tape, &units, x);
        assert!((tape.value(guess) - x * x).abs() < 0.05, "{} at {x}", tape.value(guess));
    }
}

#[test]
fn an_overflow_elsewhere_on_the_tape_does_no_harm() {
    let mut tape = Tape::default();
    let (big, x) = (tape.leaf(1000.0), tape.leaf(2.0));
    tape.exp(big);
    let y = tape.mul(x, x);
    tape.backward(y);
    assert_eq!((tape.grad(big), tape.grad(x)), (0.0, 4.0));
}
