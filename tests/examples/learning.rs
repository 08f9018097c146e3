//! The examples' models, data and maths.

use std::fs;
use std::path::Path;

use ndgrad::forward_mode::hessian;
use ndgrad::prelude::*;

use crate::gpt::model::Gpt;
use crate::gpt::text::{BUILT_IN, Corpus};
use crate::gpt::vocabulary::Vocabulary;
use crate::mnist::common::Stop;
use crate::mnist::digits::Digits;
use crate::mnist::flags::{Flags, Preset};
use crate::{folder, mnist, newton, words};

#[test]
fn the_mnist_models_have_pytorchs_names_and_shapes() {
    let weights = |recipe| {
        let model = mnist::model(recipe, [28, 28], 10, &mut Rng::new(0));
        let weights = model.parameters().iter().filter(|(name, _)| name.ends_with("weight"));
        weights.map(|(name, weight)| format!("{name} {:?}", weight.shape())).collect::<Vec<_>>()
    };
    let mlp = ["1.0.weight [256, 784]", "1.2.weight [128, 256]", "1.4.weight [10, 128]"];
    let classic = ["1.0.weight [64, 784]", "1.2.weight [64, 64]", "1.4.weight [10, 64]"];
    let convolutions = ["0.weight [6, 1, 5, 5]", "3.weight [16, 6, 5, 5]"];
    let head = ["7.0.weight [120, 400]", "7.2.weight [84, 120]", "7.4.weight [10, 84]"];
    assert_eq!(weights(Preset::Mlp), mlp);
    assert_eq!(weights(Preset::Classic), classic);
    assert_eq!(weights(Preset::Lenet), [&convolutions[..], &head].concat());
}

#[test]
fn lenet_takes_any_size_from_twelve_up() {
    for [rows, columns] in [[12, 12], [13, 14], [15, 33]] {
        let model = mnist::model(Preset::Lenet, [rows, columns], 27, &mut Rng::new(0));
        assert_eq!(model.forward(&Tensor::zeros([2, 1, rows, columns])).shape(), [2, 27]);
    }
}

#[test]
fn the_built_in_digits_stand_in_for_a_checkout_but_not_for_data() {
    let load = |line| Digits::load_with(&Flags::parse(words(line)).unwrap(), Path::new("nowhere"));
    let digits = load("--recipe classic").unwrap();
    assert!(digits.to_string().ends_with("training on 8,000 built-in digits, testing on 2,000"));
    // (0 − 0.28) / 0.35 = −0.8, and (1 − 0.28) / 0.35 = 2.0571429.
    let (images, _) = digits.test().next().unwrap();
    assert!(images.min().allclose(-0.8, 1e-6, 0.0) && images.max().allclose(2.0571429, 1e-6, 0.0));
    assert!(load("--data nowhere").is_err());
}

#[test]
fn images_or_batches_too_large_for_memory_are_refused() {
    let load = |line, count: u32, side: u32| {
        let folder = folder("too_large");
        let idx = |header: &[u32], values: u32| {
            let header = header.iter().flat_map(|number| number.to_be_bytes());
            [header.collect(), vec![0; values as usize]].concat()
        };
        let images = idx(&[0x803, count, side, side], count * side * side);
        fs::write(folder.join("train-images"), images).unwrap();
        fs::write(folder.join("train-labels"), idx(&[0x801, count], count)).unwrap();
        Digits::load(&Flags { data: Some(folder), ..Flags::parse(words(line)).unwrap() }).err()
    };
    assert!(matches!(load("", 5, 513), Some(Stop::Failed(text)) if text.contains("513×513")));
    assert!(matches!(load("--recipe lenet", 120, 512), Some(Stop::BadFlag(_))));
    assert_eq!(load("--recipe lenet --batch-size 1000000", 5, 512), None);
}

#[test]
fn gpt_has_pytorchs_size_and_cannot_see_ahead() {
    // Embeddings: 65·128 + 64·128. Each of 4 blocks: 12·128² + 13·128. Norm: 256. Head: 129·65.
    let model = Gpt::new(65, &mut Rng::new(0));
    assert_eq!(model.parameters().count(), 818_241);
    let logits = model.forward(&Array::from([[1, 2, 3], [1, 2, 4]]));
    let same = |time| logits.getitem([0, time]).allclose(logits.getitem([1, time]), 0.0, 1e-6);
    assert_eq!([0, 1, 2].map(same), [true, true, false]);
}

#[test]
fn gpt_validates_on_each_held_out_character_once_and_trains_on_none() {
    for (length, split) in [(73, 65), (640, 576), (9999, 8999)] {
        let corpus = Corpus::new((0..length).collect());
        let mut targets = Vec::new();
        for (tokens, next) in corpus.validation_batches() {
            assert_eq!(tokens.map(|token| token + 1), next);
            targets.extend(next.iter());
        }
        assert!(targets.into_iter().eq(split..length));

        let mut rng = Rng::new(0);
        for (tokens, next) in (0..100).map(|_| corpus.random_batch(&mut rng)) {
            assert_eq!(tokens.shape(), [12, 64]);
            assert!(next.max().item() < split);
        }
    }
}

#[test]
fn gpts_built_in_text_never_changes() {
    let mix = |hash: u64, byte: u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    let found = (BUILT_IN.len(), Vocabulary::of(BUILT_IN).size(), BUILT_IN.bytes().fold(0, mix));
    assert_eq!(found, (147_593, 126, 0xb8a6_3b6f_67d3_5f96), "saved models depend on this text");
}

#[test]
fn a_vocabulary_takes_any_characters() {
    let vocabulary = Vocabulary::of("b🦀a\0b");
    assert_eq!(vocabulary.encode("🦀b\0"), Ok(vec![3, 2, 0]));
    assert_eq!(vocabulary.decode(&[1, 3]), "a🦀");
    assert_eq!(vocabulary.encode("abc"), Err('c'));

    // Of 12,000 characters, the commonest keeps its token, and some rare ones share one.
    let vocabulary = Vocabulary::of(&('一'..).take(12_000).chain(['🦀'; 2]).collect::<String>());
    assert_eq!(vocabulary.size(), 10_000);
    assert_eq!(vocabulary.decode(&vocabulary.encode("🦀z").unwrap()), "🦀\u{fffd}");
}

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
