//! A model's state in memory.

use ndgrad::checkpoint;
use ndgrad::checkpoint::state::State;
use ndgrad::prelude::*;

use super::Folder;
use crate::common::catch;

fn model(seed: u64) -> Sequential {
    Sequential::new(Linear::new(3, 2, &mut Rng::new(seed))).then(BatchNorm::new(2))
}

fn train(model: &Sequential) {
    let (mut sgd, rng) = (Sgd::new(model.parameters(), 0.1), &mut Rng::new(0));
    sgd.zero_grad();
    (model.forward(&Tensor::randn([4, 3], rng)) * Tensor::randn([4, 2], rng)).sum().backward();
    sgd.step();
}

/// Every parameter, buffer and counter, by a way that does not use `state_dict`.
fn bytes(model: &Sequential) -> Vec<u8> {
    let folder = Folder::new();
    checkpoint::save(folder.path("model"), model).unwrap();
    std::fs::read(folder.path("model")).unwrap()
}

#[test]
fn a_state_is_whole_and_does_not_follow_training() {
    let (online, target) = (model(1), model(2));
    train(&online);
    let (state, then) = (online.state_dict(), bytes(&online));
    assert_eq!(state.get("0.bias"), Some(&online.parameters().get("0.bias").unwrap().array()));
    train(&online);
    assert_ne!(bytes(&online), then);

    target.load_state_dict(&state);
    assert_eq!(bytes(&target), then);
    train(&target);
    assert_eq!(bytes(&target), bytes(&online));
    online.parameters().load_state_dict(&state);
    assert_eq!(bytes(&online), then);
}

#[test]
fn a_state_that_does_not_fit_panics_here_and_changes_nothing() {
    let other = Sequential::new(Linear::new(4, 2, &mut Rng::new(0))).state_dict();
    let target: Box<dyn Module> = Box::new(model(1));
    let (panic, line) = (catch(|| target.load_state_dict(&other)).unwrap_err(), line!());
    assert_eq!((&*panic.file, panic.line), (file!(), line));
    assert!(panic.message.contains(r#"missing: "1.weight", "1.bias", "1.running_mean""#));
    assert!(panic.message.contains(r#""0.weight" is [2, 4] but should be [2, 3]"#));
    assert_eq!(target.state_dict().get("0.bias"), model(1).state_dict().get("0.bias"));
}

#[test]
fn a_tied_weight_stays_tied_and_takes_only_one_value() {
    let [a, b, tied] = [1.0, 2.0, 3.0].map(|x| Parameter::new(Array::new(x)));
    let model = Parameters::from([&tied, &tied]);
    let panic = catch(|| model.load_state_dict(&Parameters::from([&a, &b]).state_dict()));
    assert!(panic.unwrap_err().message.contains(r#""0" and "1" differ"#));
    assert_eq!(tied.array().item(), 3.0);
    model.load_state_dict(&Parameters::from([&b]).state_dict());
    Parameters::from([&a, &b]).load_state_dict(&model.state_dict());
    assert_eq!((a.array().item(), model.names().len()), (2.0, 1));
}

/// With these names on `Module` or `Parameters` themselves, this would not compile.
mod a_program_with_methods_of_the_same_names {
    #[allow(unused_imports)]
    use ndgrad::{checkpoint::*, nn::*, prelude::*};

    trait Own {
        fn state_dict(&self) -> u8 {
            1
        }
        fn load_state_dict(&mut self, state: u8) -> u8 {
            state
        }
    }
    impl Own for Linear {}
    impl Own for Parameters {}

    #[test]
    fn still_calls_its_own() {
        let mut layer = Linear::new(1, 1, &mut Rng::new(0));
        assert_eq!((layer.state_dict(), layer.load_state_dict(2)), (1, 2));
        assert_eq!(
            (layer.parameters().state_dict(), layer.parameters().load_state_dict(2)),
            (1, 2)
        );
    }
}
