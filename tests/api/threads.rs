//! What threads may share.

use ndgrad::inspect::{Graph, check_finite, gradcheck};
use ndgrad::prelude::*;

#[test]
fn tensors_and_models_can_cross_threads() {
    fn is_send_and_sync<T: Send + Sync>() {}
    is_send_and_sync::<(Array, Array<usize>, Tensor, Tensor<Dual<f64>>, Parameter, Parameters)>();
    is_send_and_sync::<(Linear, Mlp, Conv2d, Embedding, LayerNorm, BatchNorm, Dropout)>();
    is_send_and_sync::<(Sequential, Sequential<f32, Array<usize>>, Sgd, Adam, DataLoader, Rng)>();

    // Four threads add to one gradient, and no addition may be lost.
    let x = Tensor::new(1.0).requires_grad();
    let y = &x * 3.0;
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..500).for_each(|_| y.backward()));
        }
    });
    assert_eq!(x.grad().unwrap().item(), 6000.0);
}

#[test]
fn diagnoses_leave_another_threads_gradients_alone() {
    let w = Tensor::from(Array::from(1.0f64)).requires_grad();
    std::thread::scope(|scope| {
        let trainer = scope.spawn(|| (0..20_000).for_each(|_| (&w * 1.0).backward()));
        while !trainer.is_finished() {
            check_finite(|| &w * 3.0).unwrap();
            assert!(Graph::new(&(&w * 3.0)).trace().contains("gradient in: 3"));
            gradcheck(|x| &x[0] * &w, &[Array::from(2.0)]).unwrap();
        }
    });
    assert_eq!(w.grad().unwrap().item(), 20_000.0);
}
