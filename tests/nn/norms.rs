//! The norms. The long literals are what PyTorch 2.13 gives in f64 for the same calls.

use ndgrad::prelude::*;

use crate::common::{assert_close, leaf};

#[test]
fn batch_norm_keeps_running_statistics_as_pytorch_does() {
    let norm = BatchNorm::new(2);
    norm.weight.set(Array::new([2.0, -1.0]));
    norm.bias.set(Array::new([0.5, 3.0]));
    let stored = || Array::stack([norm.running_mean.array(), norm.running_var.array()], 0);

    let out = norm.forward(&Tensor::new([[1.0, 10.0], [3.0, 20.0], [8.0, 60.0]]));
    let want =
        [[-1.538097486, 3.92582009], [-0.1793658285, 3.462910045], [3.217463314, 1.611269865]];
    assert_close(out.array(), want, 1e-6);
    assert_close(&stored(), [[0.4, 3.0], [2.2, 70.9]], 1e-6);
    // `NoGrad` is not eval mode.
    no_grad(|| norm.forward(&Tensor::new([[[1.0, 2.0], [3.0, 5.0]], [[0.0, -4.0], [7.0, 7.0]]])));
    assert_close(&stored(), [[0.335, 3.25], [2.671666667, 64.17666667]], 1e-6);

    // Nor is eval mode `NoGrad`.
    norm.eval();
    let x = leaf([[1.0, 2.0]]);
    let out = norm.forward(&x);
    out.backward_with(&Array::new([[3.0, 5.0]]));
    assert_close(out.array(), [[1.313691337, 3.156034776]], 1e-6);
    assert_close(&x.grad().unwrap(), [[3.670787986, -0.624139103]], 1e-6);
    assert_close(&norm.weight.grad().unwrap(), [1.220537005, -0.7801738787], 1e-6);
}

#[test]
fn batch_norm_in_eval_mode_changes_nothing_that_it_stores() {
    let (model, x) = (Sequential::new(BatchNorm::new(1)), Tensor::new([[1.0], [4.0]]));
    // This shows the count of batches as well as the statistics.
    let stored = || format!("{:?}", model.parameters());
    model.eval();
    let before = stored();
    model.forward(&x);
    assert_eq!(stored(), before);
    model.train();
    let before = stored();
    model.forward(&x);
    assert_ne!(stored(), before);
}

#[test]
fn the_norms_use_their_settings() {
    let norm = BatchNorm::new(1).eps(0.5).momentum(0.25);
    let out = norm.forward(&Tensor::new([[1.0], [4.0]]));
    assert_close(out.array(), [[-0.9045340337], [0.9045340337]], 1e-6);
    norm.eval();
    assert_close(norm.forward(&Tensor::new([[1.0]])).array(), [[0.2433321317]], 1e-6);

    // Values this close together show the default eps.
    let out = LayerNorm::new(3).forward(&Tensor::new([0.001, 0.002, 0.006]));
    assert_close(out.array(), [-0.5222329679, -0.2611164839, 0.7833494518], 1e-6);
    let out = LayerNorm::new([2, 2]).eps(0.5).forward(&Tensor::new([[[1.0, 2.0], [3.0, 6.0]]]));
    assert_close(out.array(), [[[-1.0, -0.5], [0.0, 1.5]]], 1e-6);
}

#[test]
fn the_norms_refuse_settings_that_would_give_nan() {
    let builds: [fn(); 3] = [
        || _ = BatchNorm::new(1).eps(-9.0),
        || _ = BatchNorm::new(1).momentum(7.0),
        || _ = LayerNorm::new(1).eps(f64::NAN),
    ];
    assert!(builds.into_iter().all(|build| std::panic::catch_unwind(build).is_err()));
}
