//! Modules and their parameters: nesting, naming, printing, sharing, casting and freezing.

use ndgrad::nn::{GroupNorm, Gru, Lstm, MultiheadAttention, RmsNorm};
use ndgrad::prelude::*;

use crate::common::assert_close;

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
fn layers_describe_themselves() {
    let rng = &mut Rng::new(0);
    assert_eq!(Lstm::new(3, 2, 2, rng).to_string(), "Lstm(3 → 2 → 2): 104 parameters");
    assert_eq!(Gru::new(3, 2, 1, rng).to_string(), "Gru(3 → 2): 42 parameters");
    assert_eq!(RmsNorm::new(3).to_string(), "RmsNorm([3]): 3 parameters");
    assert_eq!(GroupNorm::new(2, 6).to_string(), "GroupNorm(6 in 2 groups): 12 parameters");
    assert_eq!(
        MultiheadAttention::new(6, 2, rng).to_string(),
        "MultiheadAttention(6 in 2 heads): 168 parameters\n└─ (out_proj) Linear(6 → 6): 42 parameters"
    );
}

#[test]
fn freezing_for_a_moment_loses_nothing() {
    let w = Parameter::new(Array::new(3.0));
    let (y, grad) = (&w * &w, || w.grad().map(|grad| grad.item()));
    w.freeze();
    w.unfreeze();
    y.backward();
    assert_eq!(grad(), Some(6.0));

    w.freeze();
    y.backward(); // As in PyTorch, an older graph adds nothing to a frozen parameter.
    assert_eq!(grad(), None);
    w.unfreeze();
    assert_eq!(grad(), Some(6.0));

    w.freeze();
    w.zero_grad();
    w.unfreeze();
    assert_eq!(grad(), None);
}

#[test]
fn any_list_of_parts_is_numbered() {
    let rng = &mut Rng::new(0);
    let tables = vec![Embedding::new(5, 2, rng), Embedding::new(3, 2, rng)];
    let boxed: [Box<dyn Module<f32, Array<usize>>>; 1] =
        [Box::new(Sequential::new(tables[0].cast()).then(Dropout::new(1.0, rng)))];
    let heads = [Linear::new(2, 1, rng).without_bias()];
    let list = Parameters::new()
        .children("tables", &tables)
        .children("boxed", &boxed)
        .children("none", &tables[..0])
        .groups("parts", heads.iter().map(|head| Parameters::new().child("head", head)));
    let want = ["tables.0.weight", "tables.1.weight", "boxed.0.0.weight", "parts.0.head.weight"];
    assert_eq!(list.names(), want);

    // The modes come along.
    let token = Array::from([4]);
    assert_eq!(boxed[0].forward(&token).to_vec(), [0.0; 2]);
    list.set_training(false);
    assert_eq!(boxed[0].forward(&token).to_vec(), tables[0].forward(&token).to_vec());
}

#[test]
fn a_layer_that_reads_both_ways_lists_its_parameters_in_pytorchs_order() {
    let gru = Gru::bidirectional(3, 2, 2, &mut Rng::new(0));
    let names = ["l0", "l0_reverse", "l1", "l1_reverse"].map(|layer| {
        ["weight_ih", "weight_hh", "bias_ih", "bias_hh"].map(|name| format!("{name}_{layer}"))
    });
    assert_eq!(gru.parameters().names(), names.concat());
    // Twice 6·(3 + 2 + 2), and twice 6·(4 + 2 + 2).
    assert_eq!(gru.to_string(), "Gru(3 → 2 → 2, both ways): 180 parameters");
}
