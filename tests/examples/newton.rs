//! The `newton` example.

use ndgrad::forward_mode::hessian;
use ndgrad::prelude::*;

use crate::programs::newton;

#[test]
fn newton_takes_the_step_worked_by_hand() {
    // At (0, 1): g = (−2(1 − x) − 400x(y − x²), 200(y − x²)) = (−2, 200), and
    // H = [[2 − 400y + 1200x², −400x], [−400x, 200]], so H⁻¹g = (2/398, 1).
    let point = Array::from([0.0, 1.0]);
    assert_eq!(hessian(newton::rosenbrock, &point), Array::from([[-398.0, 0.0], [0.0, 200.0]]));
    assert!(newton::newton_step(&point).allclose(Array::from([-2.0 / 398.0, 0.0]), 0.0, 1e-15));

    let end = (0..7).fold(Array::from([-1.2, 1.0]), |point, _| newton::newton_step(&point));
    assert!(end.allclose(1.0, 0.0, 1e-12));
}
