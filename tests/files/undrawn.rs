//! Models that are built for loading, with no weights drawn.

use ndgrad::checkpoint::state::State;
use ndgrad::checkpoint::{self, Loader, Saver};
use ndgrad::io::safetensors::Reader;
use ndgrad::nn::{Conv1d, ConvTranspose2d, Gru, Lstm, MultiheadAttention, init};
use ndgrad::prelude::*;

use super::{Folder, assert_fails};

/// Each way in which a weight is drawn.
fn everything(rng: &mut Rng) -> Parameters {
    let own = [Array::rand(3, rng), Array::randn([2, 2], rng), Array::normal([], 0.0, 0.02, rng)];
    let again = Linear::new(2, 3, rng);
    init::kaiming_normal(&again.weight, rng);
    Parameters::new()
        .group("own", &own.map(Parameter::new)[..])
        .child("again", &again)
        .child("cast", &Mlp::new([2, 3, 1], rng).cast::<f64>().cast())
        .child("table", &Embedding::new(4, 2, rng))
        .child("conv1d", &Conv1d::new(1, 2, 3, rng))
        .child("conv2d", &Conv2d::new(1, 2, 3, rng))
        .child("transposed", &ConvTranspose2d::new(1, 2, 3, rng))
        .child("lstm", &Lstm::bidirectional(1, 2, 2, rng))
        .child("gru", &Gru::new(1, 2, 1, rng))
        .parameter("attention", &MultiheadAttention::new(4, 2, rng).in_proj_weight)
}

fn values(model: &Parameters) -> Vec<f32> {
    model.iter().flat_map(|(_, weight)| weight.array().to_vec()).collect()
}

#[test]
fn every_weight_is_one_nan_until_it_is_loaded() {
    let (folder, rng) = (Folder::new(), &mut Rng::new(0));
    let (drawn, waiting) = (everything(rng), everything(&mut rng.for_loading()));
    for (name, weight) in &waiting {
        assert!(weight.array().strides().iter().all(|&stride| stride == 0), "{name}");
    }
    assert!(values(&waiting).into_iter().all(f32::is_nan));
    Saver::new(&drawn).save(folder.path("model")).unwrap();
    Loader::new(&waiting).load(folder.path("model")).unwrap();
    assert_eq!(values(&waiting), values(&drawn));

    let copy = everything(&mut rng.for_loading());
    copy.load_state_dict(&drawn.state_dict());
    assert_eq!(values(&copy), values(&drawn));
}

#[test]
fn a_model_that_was_never_loaded_gives_only_nan() {
    let model = Mlp::new([2, 3, 2], &mut Rng::new(0).for_loading());
    assert!(model.forward(&Tensor::zeros([4, 2])).array().iter().all(f32::is_nan));
}

#[test]
fn a_new_head_must_be_drawn() {
    let (folder, rng) = (Folder::new(), &mut Rng::new(0));
    let (path, trained) = (folder.path("model"), Mlp::new([2, 3, 5], rng));
    checkpoint::save(&path, &trained).unwrap();
    let mut model = Mlp::new([2, 3, 1], &mut rng.for_loading());
    let load = |model: &Mlp| {
        Loader::new(model.parameters()).skip(|name| name.starts_with("2.")).load(&path)
    };
    assert_fails(load(&model), &[r#"skipped, but never drawn: "2.weight", "2.bias""#]);
    assert!(values(&model.parameters()).into_iter().all(f32::is_nan));

    model.layers[1] = Linear::new(3, 1, rng);
    load(&model).unwrap();
    assert_eq!(model.layers[0].weight.array(), trained.layers[0].weight.array());
    assert!(values(&model.parameters()).into_iter().all(f32::is_finite));
}

#[test]
fn weights_load_from_several_files() {
    let (folder, rng) = (Folder::new(), &mut Rng::new(0));
    let (trained, model) = (Mlp::new([2, 3, 5], rng), Mlp::new([2, 3, 5], &mut rng.for_loading()));
    for (layer, name) in trained.layers.iter().zip(["0", "2"]) {
        let path = folder.path(name);
        Saver::new(Parameters::new().child(name, layer)).save(&path).unwrap();
        let file = Reader::open(&path).unwrap();
        let part = model.parameters().iter().filter(|(name, _)| file.shape(name).is_some());
        Loader::new(Parameters::from_iter(part)).load(&path).unwrap();
    }
    assert_eq!(values(&model.parameters()), values(&trained.parameters()));
}

#[test]
fn an_optimizer_may_be_made_before_the_load() {
    let (folder, rng) = (Folder::new(), &mut Rng::new(0));
    let models = [Mlp::new([2, 3, 1], rng), Mlp::new([2, 3, 1], &mut rng.for_loading())];
    let optimizers = models.each_ref().map(|model| AdamW::new(model.parameters(), 0.1));
    checkpoint::save(folder.path("model"), &models[0]).unwrap();
    checkpoint::load(folder.path("model"), &models[1]).unwrap();
    for (model, mut optimizer) in models.iter().zip(optimizers) {
        model.forward(&Tensor::ones([1, 2])).sum().backward();
        optimizer.step();
    }
    assert_eq!(values(&models[1].parameters()), values(&models[0].parameters()));
}

#[test]
fn dropouts_still_get_seeds_of_their_own() {
    let [one, other] = &mut [0, 1].map(|seed| Rng::new(seed).for_loading());
    let mask = |rng: &mut Rng| Dropout::new(0.5, rng).forward(&Tensor::ones(64)).to_vec();
    let [a, b, c] = [mask(one), mask(one), mask(other)];
    assert!(a != b && a != c && a.contains(&0.0) && a.contains(&2.0));
}
