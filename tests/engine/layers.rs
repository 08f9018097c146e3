//! Layers. The long literals are what PyTorch 2.13 gives in f64 for the same calls.

use ndgrad::nn::init;

use super::*;
use crate::common::assert_close;

/// ½·sin(1.7i + phase), in row-major order: values that any framework can make.
fn wave(shape: &[usize], phase: usize) -> Array {
    let len: usize = shape.iter().product();
    let values = (0..len).map(|i| (0.5 * (1.7 * i as f64 + phase as f64).sin()) as f32);
    Array::from_iter(values).reshape(shape)
}

/// Starts parameter `k` from `wave(shape, k)`. Returns the loss before each of four steps, and
/// then the loss in eval mode.
fn losses<Input>(
    model: &impl Module<f32, Input>,
    x: &Input,
    mut optimizer: impl Optimizer,
) -> Array {
    for (k, (_, parameter)) in model.parameters().iter().enumerate() {
        parameter.set(wave(&parameter.shape(), k));
    }
    let loss = || cross_entropy(&model.forward(x), &Array::from([0, 2, 1, 2])).mean();
    let mut losses = Vec::new();
    for _ in 0..4 {
        let loss = loss();
        optimizer.zero_grad();
        loss.backward();
        optimizer.step();
        losses.push(loss.item());
    }
    model.eval();
    losses.push(loss().item());
    losses.into()
}

#[test]
fn an_mlp_trains_as_in_pytorch() {
    let model = Mlp::new([5, 6, 4, 3], &mut Rng::new(0));
    let names = ["0.weight", "0.bias", "2.weight", "2.bias", "4.weight", "4.bias"];
    assert_eq!(model.parameters().names(), names);
    let sgd = Sgd::new(model.parameters(), 0.1).momentum(0.9);
    let got = losses(&model, &(wave(&[4, 5], 9) * 4.0).into(), sgd);
    assert_close(&got, [1.007829665, 0.9879780589, 0.9513187048, 0.8999442865, 0.8335520976], 1e-6);
}

#[test]
fn a_convolutional_net_trains_as_in_pytorch() {
    let rng = &mut Rng::new(0);
    let conv = Conv2d::new(2, 3, [3, 2], rng).stride([1, 2]).padding([1, 0]).without_bias();
    let model = Sequential::new(conv)
        .then(BatchNorm::new(3))
        .then(LeakyRelu(0.1))
        .then(MaxPool2d::new(3).stride(2).padding(1))
        .then(AvgPool2d::new(2).stride(1).padding(1))
        .then(Sigmoid)
        .then(Flatten)
        .then(Linear::new(36, 3, rng));
    assert_eq!(
        model.parameters().names(),
        ["0.weight", "1.weight", "1.bias", "7.weight", "7.bias"]
    );
    let got = losses(&model, &wave(&[4, 2, 5, 8], 9).into(), Adam::new(model.parameters(), 0.01));
    assert_close(&got, [1.062765219, 1.033411213, 1.032059152, 1.033002597, 1.042455765], 1e-6);
}

#[test]
fn a_model_of_tokens_trains_as_in_pytorch() {
    let rng = &mut Rng::new(0);
    let model = Sequential::new(Embedding::new(5, 4, rng))
        .then(LayerNorm::new(4))
        .then(Linear::new(4, 6, rng).without_bias())
        .then(Gelu)
        .then(Flatten)
        .then(Linear::new(12, 3, rng))
        .then(Tanh);
    let tokens = Array::from([[0, 1], [4, 4], [2, 0], [1, 4]]);
    let got = losses(&model, &tokens, AdamW::new(model.parameters(), 0.01));
    assert_close(&got, [1.063532725, 1.051108975, 1.0391871, 1.027380082, 1.015387947], 1e-6);
}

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
fn dropout_zeroes_its_share_and_scales_up_the_rest() {
    let (layer, x) = (Dropout::new(0.75, &mut Rng::new(0)), leaf(Array::full(40_000, 2.0)));
    let out = layer.forward(&x);
    assert!((out.eq(0.0) | out.eq(8.0)).all());
    assert_close(&out.eq(0.0).cast::<f32>().mean(), 0.75, 0.005);
    out.backward_with(&Array::full(40_000, 3.0));
    assert_eq!(x.grad().unwrap(), out.array() * 1.5);

    assert_ne!(layer.forward(&x).array(), out.array());
    assert_eq!(Dropout::new(0.75, &mut Rng::new(0)).forward(&x).array(), out.array());
    assert_ne!(Dropout::new(0.75, &mut Rng::new(1)).forward(&x).array(), out.array());
    assert!(Dropout::new(1.0, &mut Rng::new(0)).forward(&x).eq(0.0).all());
    assert!(Dropout::new(0.0, &mut Rng::new(0)).forward(&x).eq(2.0).all());
}

#[test]
fn train_and_eval_reach_nested_layers() {
    let inner = vec![Dropout::new(1.0, &mut Rng::new(0))];
    let (model, x) = (Sequential::new(Relu).then(Sequential::new(inner)), Tensor::new(2.0));
    model.eval();
    assert_eq!(model.forward(&x).item(), 2.0);
    model.train();
    assert_eq!(model.forward(&x).item(), 0.0);
}

#[test]
fn initial_weights_have_the_promised_spread() {
    let rng = &mut Rng::new(0);
    // The largest of this many draws tells a uniform distribution, at √3 deviations, from a normal.
    let check = |weight: &Parameter, variance: f64, is_uniform: bool| {
        let standard = weight.array() / variance.sqrt();
        assert_close(&standard.mean(), 0.0, 0.03);
        assert_close(&standard.std(0), 1.0, 0.01);
        assert_eq!((1.72..1.7321).contains(&standard.abs().max().item()), is_uniform);
    };
    // Uniform within ±1/√fan_in has variance 1/(3·fan_in).
    let layer = Linear::new(4, 20_000, rng);
    check(&layer.weight, 1.0 / 12.0, true);
    check(&layer.bias.unwrap(), 1.0 / 12.0, true);
    check(&Embedding::new(200, 100, rng).weight, 1.0, false);
    // fan_in = 40·6 and fan_out = 100·6.
    let weight = &Conv2d::new(40, 100, [2, 3], rng).weight;
    check(weight, 1.0 / 720.0, true);
    init::kaiming_normal(weight, rng);
    check(weight, 2.0 / 240.0, false);
    init::kaiming_uniform(weight, rng);
    check(weight, 2.0 / 240.0, true);
    init::xavier_normal(weight, rng);
    check(weight, 2.0 / 840.0, false);
    init::xavier_uniform(weight, rng);
    check(weight, 2.0 / 840.0, true);
}

#[test]
fn a_model_prints_as_a_tree() {
    let rng = &mut Rng::new(0);
    let features = Sequential::new(Conv2d::new(3, 40, 3, rng)).then(BatchNorm::new(40));
    let model = Sequential::new(features).then(MaxPool2d::new(2)).then(Mlp::new([4, 2], rng));
    // 40·3·9 + 40; 40 + 40, with the running statistics not counted; 4·2 + 2.
    let want = "\
Sequential: 1,210 parameters
├─ (0) Sequential: 1,200 parameters
│  ├─ (0) Conv2d(3 → 40, 3×3): 1,120 parameters
│  └─ (1) BatchNorm(40): 80 parameters
├─ (1) MaxPool2d(2×2)
└─ (2) Mlp: 10 parameters
   └─ (0) Linear(4 → 2): 10 parameters";
    assert_eq!(model.to_string(), want);
    assert_eq!(model.parameters().get("0.1.running_var").unwrap().shape(), [40]);
    assert!(model.parameters().get("0.1").is_none());
}

#[test]
fn a_clone_shares_its_parameters_and_a_cast_does_not() {
    let layer = Linear::new(1, 1, &mut Rng::new(0)).without_bias();
    layer.weight.set(Array::new([[2.0]]));
    layer.weight.freeze();
    let (clone, cast) = (layer.clone(), layer.cast::<f64>());
    layer.weight.set(Array::new([[3.0]]));
    assert_eq!((clone.weight.array().item(), cast.weight.array().item()), (3.0, 2.0));
    assert!(cast.weight.is_frozen() && cast.bias.is_none());
}

#[test]
fn a_cast_mlp_keeps_its_ties_but_not_those_to_the_original() {
    let mut model = Mlp::new([2, 2, 2], &mut Rng::new(0));
    model.layers[1].weight = model.layers[0].weight.clone();
    let copy = model.cast::<f32>();
    copy.layers[0].weight.set(Array::eye(2));
    assert_eq!(copy.layers[1].weight.array(), Array::eye(2));
    assert_ne!(model.layers[0].weight.array(), Array::eye(2));
}

#[test]
fn a_group_is_named_and_switched_like_a_module() {
    let (w, dropout) = (Parameter::new(Array::new(2.0)), Dropout::new(1.0, &mut Rng::new(0)));
    let cell = Parameters::new().parameter("w", &w).child("dropout", &dropout);
    let all = Parameters::new().group("cell", cell);
    assert_eq!(all.names(), ["cell.w"]);
    all.set_training(false);
    assert_eq!(dropout.forward(&(10.0 - &w)).item(), 8.0);
    dropout.train();
    assert_eq!(dropout.forward(&(&w / 4.0)).item(), 0.0);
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

#[test]
fn a_closure_is_a_numbered_layer_that_passes_gradients() {
    let last = Linear::new(2, 1, &mut Rng::new(0)).without_bias();
    last.parameters().get("weight").unwrap().set(Array::new([[1.0, 10.0]]));
    let model = Sequential::new(Relu).then_fn(|x| x * x).then(last);
    assert_eq!(model.parameters().names(), ["2.weight"]);
    assert!(model.summary().contains("(1) Function\n"));
    // y = a² + 10 b², so its gradient is (2a, 20b).
    let x = Tensor::new([[2.0, 3.0]]).requires_grad();
    model.forward(&x).sum().backward();
    assert_eq!(x.grad().unwrap().to_vec(), [4.0, 60.0]);
}

#[test]
fn an_option_of_a_layer_is_that_layer_or_nothing() {
    let (some, none) = (Some(BatchNorm::new(1)), None::<BatchNorm>);
    let both = Parameters::new().child("some", &some).child("none", &none);
    assert_eq!(both.names(), ["some.weight", "some.bias"]);
    let x = Tensor::new([[1.0], [5.0]]);
    assert_eq!(none.forward(&x).to_vec(), [1.0, 5.0]);
    assert_close(some.forward(&x).array(), [[-1.0], [1.0]], 1e-5);
    // The statistics have moved a tenth of the way to mean 3 and variance 8.
    both.set_training(false);
    assert_close(some.forward(&x).array(), [[0.7 / 1.7f64.sqrt()], [4.7 / 1.7f64.sqrt()]], 1e-5);
}

#[test]
fn tensors_can_be_summed_and_none_give_zero() {
    let x = Tensor::new([1.0, 2.0]).requires_grad();
    let powers = Vec::from_iter((1..=3).map(|n| x.powf(n.into())));
    let total: Tensor = powers.iter().sum();
    assert_eq!(total.to_vec(), [3.0, 14.0]);
    // The slope of x + x² + x³ is 1 + 2x + 3x².
    total.backward_with(&Array::new([1.0, 10.0]));
    assert_eq!(x.grad().unwrap().to_vec(), [6.0, 170.0]);
    let nothing: Tensor = powers.into_iter().take(0).sum();
    assert_eq!((nothing.array(), nothing.needs_grad()), (&Array::new(0.0), false));
}
