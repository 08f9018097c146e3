use std::fs;
use std::path::Path;

use ndgrad::checkpoint::{self, Loader, Saver};
use ndgrad::io::npy;
use ndgrad::io::safetensors::{Reader, Writer};
use ndgrad::nn::{BatchNorm, Conv2d, Dropout};
use ndgrad::prelude::*;

use super::{Folder, assert_fails, fixture, fixture_bytes, mutation};

/// The same layers as `write_pytorch_model` in `make_fixtures.py`.
fn model(seed: u64) -> Sequential {
    let rng = &mut Rng::new(seed);
    Sequential::new(Conv2d::new(1, 2, 2, rng))
        .then(BatchNorm::new(2))
        .then(Dropout::new(0.5, rng))
        .then(Flatten)
        .then(Mlp::new([8, 3, 2], rng))
}

fn parameter(values: &[f32]) -> Parameter {
    Parameter::new(Array::from_vec(values.to_vec(), [values.len()]))
}

fn named<const N: usize>(list: [(&str, &Parameter); N]) -> Parameters {
    list.into_iter().fold(Parameters::new(), |list, (name, value)| list.parameter(name, value))
}

/// Everything that training changes.
struct Run {
    model: Sequential,
    optimizer: Box<dyn Optimizer>,
    rng: Rng,
}

type NewOptimizer = fn(Parameters) -> Box<dyn Optimizer>;
const SGD: NewOptimizer = |parameters| Box::new(Sgd::new(parameters, 0.1).momentum(0.9));
const ADAM: NewOptimizer = |parameters| Box::new(AdamW::new(parameters, 0.01));

impl Run {
    fn new(seed: u64, optimizer: NewOptimizer) -> Self {
        let model = model(seed);
        Self { optimizer: optimizer(model.parameters()), model, rng: Rng::new(seed + 100) }
    }

    fn train(mut self, steps: usize) -> Self {
        for _ in 0..steps {
            let x = Tensor::randn([6, 1, 3, 3], &mut self.rng);
            let labels = Array::from(vec![0usize, 1, 1, 0, 1, 0]);
            self.optimizer.zero_grad();
            cross_entropy(&self.model.forward(&x), &labels).mean().backward();
            self.optimizer.step();
        }
        self
    }

    fn save(&self, path: &Path) {
        let saver = Saver::new(self.model.parameters()).optimizer(&*self.optimizer);
        saver.generator(&self.rng).save(path).unwrap();
    }

    fn load(&mut self, path: &Path) -> ndgrad::io::Result<()> {
        let loader = Loader::new(self.model.parameters()).optimizer(&*self.optimizer);
        loader.generator(&mut self.rng).load(path)
    }

    fn bits(&self) -> Vec<u32> {
        let values = self.model.parameters().iter().flat_map(|(_, value)| value.array().to_vec());
        values.map(f32::to_bits).collect()
    }

    fn bytes(&self) -> Vec<u8> {
        let folder = Folder::new();
        self.save(&folder.path("run"));
        fs::read(folder.path("run")).unwrap()
    }
}

#[test]
fn five_steps_and_five_more_equal_ten() {
    for optimizer in [SGD, ADAM] {
        let folder = Folder::new();
        Run::new(1, optimizer).train(5).save(&folder.path("run"));
        let mut resumed = Run::new(2, optimizer);
        resumed.load(&folder.path("run")).unwrap();
        let (resumed, unbroken) = (resumed.train(5), Run::new(1, optimizer).train(10));
        assert_eq!(resumed.bits(), unbroken.bits());
        assert_eq!(resumed.bytes(), unbroken.bytes());

        // The model loads without the rest, but that is not enough to retrace the steps.
        let partial = Run::new(1, optimizer);
        checkpoint::load(folder.path("run"), &partial.model).unwrap();
        assert_eq!(partial.bits(), Run::new(1, optimizer).train(5).bits());
        assert_ne!(partial.train(5).bits(), unbroken.bits());
    }
}

#[test]
fn a_model_from_pytorch_gives_its_answers() {
    let model = model(0);
    checkpoint::load(fixture("pytorch-model.safetensors"), &model).unwrap();
    model.eval();
    let x = Tensor::from(Array::linspace(-4.0, 4.0, 36).reshape([4, 1, 3, 3]));
    let expected = npy::load::<f32>(fixture("pytorch-answer.npy")).unwrap();
    assert!(model.forward(&x).array().allclose(&expected, 0.0, 1e-6));
}

#[test]
fn a_saved_model_has_the_tensors_of_pytorch_and_no_others() {
    let (folder, model) = (Folder::new(), model(0));
    checkpoint::load(fixture("pytorch-model.safetensors"), &model).unwrap();
    checkpoint::save(folder.path("ours"), &model).unwrap();
    let describe = |path| {
        let file = Reader::open(path).unwrap();
        let tensor = |name| file.tensor::<f64>(name).unwrap().to_vec();
        let line = |name| format!("{:?}", (name, file.dtype(name), file.shape(name), tensor(name)));
        file.names().map(line).collect::<Vec<_>>()
    };
    assert_eq!(describe(folder.path("ours")), describe(fixture("pytorch-model.safetensors")));
}

/// The fixture holds `weight` = [1, -2] after one step of Adam at rate 0.5 with gradient [4, -8],
/// a `Dropout` named `drop` made from `Rng::new(1)`, and `Rng::new(2)`.
#[test]
fn format_1_still_opens() {
    let path = fixture("format-1.safetensors");
    let (weight, dropout) = (parameter(&[0.0, 0.0]), Dropout::new(0.5, &mut Rng::new(9)));
    let (mut adam, mut rng) = (Adam::new(named([("weight", &weight)]), 0.5), Rng::new(9));
    let parameters = named([("weight", &weight)]).child::<Tensor>("drop", &dropout);
    Loader::new(parameters).optimizer(&adam).generator(&mut rng).load(&path).unwrap();

    // Adam's first step moves each value by the rate, against the gradient.
    assert!(weight.array().allclose(Array::new([0.5, -1.5]), 0.0, 1e-6));
    // With no gradient at the second, the means are 0.09 g / 0.19 and 0.000999 g² / 0.001999,
    // so each value moves on by 0.5 · 0.473684 / 0.706930 = 0.335029.
    (weight.tensor() * 0.0).sum().backward();
    adam.step();
    assert!(weight.array().allclose(Array::new([0.164971, -1.164971]), 0.0, 1e-5));

    assert_eq!(rng, Rng::new(2));
    let mask = |layer: &Dropout| layer.forward(&Tensor::ones([64])).array().to_vec();
    assert_eq!(mask(&dropout), mask(&Dropout::new(0.5, &mut Rng::new(1))));
    assert_eq!(checkpoint::metadata(&path).unwrap()["step"], "1");
}

#[test]
fn a_misfit_lists_every_fault_and_changes_nothing() {
    let folder = Folder::new();
    let (one, two) = (parameter(&[1.0]), parameter(&[1.0, 2.0]));
    let saved = named([("fits", &one), ("a", &two), ("b", &two), ("old", &one), ("older", &one)]);
    Saver::new(saved).save(folder.path("model")).unwrap();

    let [fits, a, b, new, newer] = [(); 5].map(|()| parameter(&[7.0]));
    let wanted = named([("fits", &fits), ("a", &a), ("b", &b), ("new", &new), ("newer", &newer)]);
    let faults = [
        r#"missing: "new", "newer";"#,
        r#"unexpected: "old", "older";"#,
        r#"misshapen: "a" is [2] but should be [1], "b" is [2] but should be [1]"#,
    ];
    assert_fails(Loader::new(wanted).load(folder.path("model")), &faults);
    assert_eq!(fits.array().to_vec(), [7.0]);
}

#[test]
fn resuming_needs_the_same_optimizer_and_a_generator() {
    let (folder, mut run) = (Folder::new(), Run::new(0, ADAM));
    let (path, before) = (folder.path("run"), run.bytes());
    checkpoint::save(&path, &model(1)).unwrap();
    assert_fails(run.load(&path), &["missing", "0.weight.exp_avg", "ndgrad.generator.0"]);
    Run::new(1, SGD).save(&path);
    assert_fails(run.load(&path), &["unexpected", "0.weight.momentum_buffer"]);
    assert_eq!(run.bytes(), before);
}

#[test]
fn a_fault_in_the_last_value_changes_nothing() {
    let (folder, a, b) = (Folder::new(), parameter(&[7.0]), parameter(&[7.0]));
    let (path, double) = (folder.path("model"), |x: f64| Array::from_vec(vec![x], [1]));
    Writer::new().tensor("0", &double(0.1)).tensor("1", &double(1e300)).save(&path).unwrap();
    assert_fails(Loader::new([&a, &b]).load(&path), &["does not fit f32"]);

    let mut file = Writer::new();
    file.tensor("0", &double(0.1)).metadata("ndgrad.generator.0", "0 0 0 0").save(&path).unwrap();
    let load = Loader::new([&a]).generator(&mut Rng::new(0)).load(&path);
    assert_fails(load, &["not the state of a generator"]);
    assert_eq!(a.array().to_vec(), [7.0]);
    Loader::new([&a]).load(&path).unwrap();
    assert_eq!(a.array().to_vec(), [0.1]);
}

#[test]
fn a_shared_parameter_is_saved_under_each_name_and_needs_one() {
    let (folder, shared) = (Folder::new(), parameter(&[1.0]));
    let (path, tied) = (folder.path("model"), named([("input", &shared), ("output", &shared)]));
    Saver::new(tied.clone()).save(&path).unwrap();
    assert!(Reader::open(&path).unwrap().names().eq(["input", "output"]));
    Loader::new(tied.clone()).load(&path).unwrap();

    Saver::new(named([("output", &parameter(&[2.0]))])).save(&path).unwrap();
    Loader::new(tied.clone()).load(&path).unwrap();
    let untied = named([("input", &parameter(&[3.0])), ("output", &parameter(&[4.0]))]);
    Saver::new(untied).save(&path).unwrap();
    assert_fails(Loader::new(tied).load(&path), &["\"input\" and \"output\" differ"]);
    assert_eq!(shared.array().to_vec(), [2.0]);
}

#[test]
fn a_view_is_saved_in_logical_order() {
    let (folder, loaded) = (Folder::new(), Parameter::new(Array::zeros([2, 2])));
    let view = Parameter::new(Array::new([[1.0, 2.0], [3.0, 4.0]]).t());
    Saver::new([&view]).save(folder.path("model")).unwrap();
    Loader::new([&loaded]).load(folder.path("model")).unwrap();
    assert_eq!(loaded.array().to_vec(), [1.0, 3.0, 2.0, 4.0]);
}

#[test]
fn metadata_comes_back_as_it_went() {
    let folder = Folder::new();
    let (path, vocabulary) = (folder.path("model"), "\0\n\r\t \"\\/é🦀\u{7f}");
    Saver::new(model(0).parameters()).metadata("vocabulary", vocabulary).save(&path).unwrap();
    assert_eq!(
        checkpoint::metadata(&path).unwrap(),
        [("vocabulary".into(), vocabulary.into())].into()
    );
    let clash = Saver::new(model(0).parameters()).metadata("ndgrad.format", 7).save(&path);
    assert_fails(clash, &["reserved"]);
}

#[test]
fn a_newer_format_is_refused() {
    let folder = Folder::new();
    Writer::new().metadata("ndgrad.format", "2").save(folder.path("model")).unwrap();
    assert_fails(checkpoint::load(folder.path("model"), &model(0)), &["format \"2\"", "newer"]);
}

#[test]
fn a_damaged_checkpoint_gives_an_error_or_loads() {
    mutation::survives(&Run::new(0, ADAM).train(1).bytes(), |path| {
        Run::new(1, ADAM).load(path).is_ok()
    });
    mutation::survives(&fixture_bytes("pytorch-model.safetensors"), |path| {
        checkpoint::load(path, &model(0)).is_ok()
    });
}

#[test]
fn weights_can_be_compiled_in() {
    const WEIGHTS: &[u8] = include_bytes!("fixtures/pytorch-model.safetensors");
    let whole = model(1);
    Loader::new(whole.parameters()).load_bytes(WEIGHTS).unwrap();
    whole.eval();
    let answer = whole.forward(&Tensor::linspace(-4.0, 4.0, 36).reshape([4, 1, 3, 3]));
    assert!(answer.array().allclose(
        npy::load::<f32>(fixture("pytorch-answer.npy")).unwrap(),
        1e-5,
        1e-6
    ));

    let head: Mlp = Mlp::new([8, 3, 2], &mut Rng::new(0));
    let loader = || {
        let rename =
            |name: &str| name.strip_prefix("4.").map_or(format!("body.{name}"), Into::into);
        Loader::new(head.parameters()).rename(rename)
    };
    assert_fails(loader().load_bytes(WEIGHTS), &["<bytes>: ", "unexpected: \"body.0.bias\""]);
    assert_fails(loader().load_bytes(&WEIGHTS[..900]), &["<bytes>: ", "truncated"]);
    assert_fails(loader().load_bytes(&[]), &["<bytes>: ", "empty"]);
    let left_out = loader().skip(|name| name.starts_with("body.")).load_bytes(WEIGHTS).unwrap();
    assert_eq!(left_out.of_file.len(), 7);
    let weight = |of: Parameters, name| of.get(name).unwrap().array();
    assert_eq!(weight(head.parameters(), "0.weight"), weight(whole.parameters(), "4.0.weight"));

    let metadata = checkpoint::metadata_from_bytes(&fixture_bytes("small.safetensors")).unwrap();
    assert!(metadata["note"].starts_with("two\nlines"));
}
