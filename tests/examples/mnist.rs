//! The `mnist` example: its flags, models, data and drawings, and whole runs of it.

use std::fs;
use std::path::Path;

use ndgrad::checkpoint::{self};
use ndgrad::prelude::*;

use crate::process::{output, refused, run};
use crate::programs::mnist;
use crate::programs::mnist::common::Stop;
use crate::programs::mnist::digits::Digits;
use crate::programs::mnist::draw::{Answer, confusion_matrix, worst_mistakes};
use crate::programs::mnist::flags::{Flags, Preset};
use crate::programs::mnist::shift::shift;
use crate::terminal::{PLAIN, check_fit};
use crate::{folder, words};

#[test]
fn the_recipes_are_those_of_the_pytorch_script() {
    let settings = |line| {
        let flags = Flags::parse(words(line)).unwrap();
        (
            flags.recipe,
            flags.epochs,
            flags.batch_size,
            flags.rate,
            flags.momentum,
            flags.weight_decay,
        )
    };
    assert_eq!(settings(""), (Preset::Mlp, 5, 128, 0.1, 0.9, 0.0));
    assert_eq!(settings("--recipe classic"), (Preset::Classic, 5, 512, 0.01, 0.0, 0.0));
    assert_eq!(settings("--recipe=lenet"), (Preset::Lenet, 12, 128, 0.05, 0.9, 5e-4));
    // A flag beats the recipe wherever it stands, and the last of two counts.
    let line = "--epochs 9 --epochs 0 --lr=1e-3 --recipe lenet --batch-size 7";
    assert_eq!(settings(line), (Preset::Lenet, 0, 7, 0.001, 0.9, 5e-4));
}

#[test]
fn a_bad_flag_is_named_with_what_it_should_be() {
    for (line, expected) in [
        ("--epoch 3", "there is no flag \"--epoch\""),
        ("--epochs", "--epochs needs a value"),
        ("--save --epochs 1", "--save needs a value"),
        ("--data=", "--data needs a value"),
        ("--recipe cnn", "--recipe must be mlp, classic or lenet, not \"cnn\""),
        ("--epochs -1", "--epochs must be a whole number from 0 to 1000000, not \"-1\""),
        ("--epochs 18446744073709551615", "--epochs must be"),
        ("--batch-size 0", "--batch-size must be a whole number from 1"),
        ("--seed 18446744073709551616", "--seed must be"),
        ("--shift -1", "--shift must be a whole number from 0"),
        ("--lr 0", "--lr must be a finite number above 0"),
        ("--lr -0.1", "--lr must be"),
        ("--lr nan", "--lr must be"),
        ("--lr 1e999", "--lr must be"),
    ] {
        let result = Flags::parse(words(line));
        let is_right = matches!(&result, Err(Stop::BadFlag(text)) if text.starts_with(expected));
        assert!(is_right, "{line}: {result:?}");
    }
}

#[cfg(unix)]
#[test]
fn only_a_path_may_be_other_than_utf8() {
    use std::{ffi::OsString, os::unix::ffi::OsStringExt};

    let odd = || OsString::from_vec(b"caf\xe9".to_vec());
    let parse = |before| Flags::parse(words(before).chain([odd()]));
    assert_eq!(parse("--data").unwrap().data, Some(odd().into()));
    assert!(matches!(parse("--epochs"), Err(Stop::BadFlag(_))));
    assert!(matches!(parse(""), Err(Stop::BadFlag(_))));
}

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
fn a_shift_gives_each_image_any_of_the_moves_equally_often() {
    // The nine ways to move [[1, 2, 3], [4, 5, 6]] by up to one pixel.
    let moves = [
        [[0, 0, 0, 0, 1, 2], [0, 0, 0, 1, 2, 3], [0, 0, 0, 2, 3, 0]],
        [[0, 1, 2, 0, 4, 5], [1, 2, 3, 4, 5, 6], [2, 3, 0, 5, 6, 0]],
        [[0, 4, 5, 0, 0, 0], [4, 5, 6, 0, 0, 0], [5, 6, 0, 0, 0, 0]],
    ];
    let images = Array::from_vec([1, 2, 3, 4, 5, 6].repeat(900), [900, 2, 3]);
    let moved = shift(&images, 1, &mut Rng::new(0));
    assert_eq!(moved.shape(), [900, 2, 3]);
    let moved = moved.to_vec();
    let count = |image: &[u8; 6]| moved.chunks(6).filter(|moved| moved == image).count();
    let counts: Vec<usize> = moves.as_flattened().iter().map(count).collect();
    assert_eq!(counts.iter().sum::<usize>(), 900);
    // Each count has a mean of 100, and a standard deviation of √(900 · 1/9 · 8/9) = 9.4.
    assert!(counts.iter().all(|count| (60..140).contains(count)), "{counts:?}");
}

#[test]
fn no_shift_takes_no_random_number() {
    let (images, mut rng) = (Array::from_vec(vec![1, 2, 3, 4], [1, 2, 2]), Rng::new(0));
    assert_eq!(shift(&images, 0, &mut rng), images);
    assert_eq!(rng.next_u64(), Rng::new(0).next_u64());
}

#[test]
fn only_training_images_are_shifted_and_they_keep_their_labels() {
    let first_batches = |line| {
        let flags = Flags::parse(words(line)).unwrap();
        let digits = Digits::load_with(&flags, Path::new("nowhere")).unwrap();
        let batches = [digits.train(&mut Rng::new(0)).next(), digits.test().next()];
        batches.map(|batch| batch.map(|(images, labels)| (images.array().clone(), labels)).unwrap())
    };
    let [train, test] = first_batches("--recipe classic");
    let [moved_train, moved_test] = first_batches("--recipe classic --shift 2");
    assert!(moved_test == test && moved_train.1 == train.1 && moved_train.0 != train.0);
    // What enters the frame is black, which this recipe makes (0 − 0.28) / 0.35 = −0.8.
    assert!(moved_train.0.select(3, 0).select(2, 0).allclose(-0.8, 1e-6, 0.0));
}

fn answer(label: usize, guess: usize, loss: f32) -> Answer {
    Answer { label, guess, confidence: 1.0, loss }
}

#[test]
fn a_confusion_matrix_has_a_row_for_each_label() {
    let answers = [answer(0, 0, 0.0), answer(0, 1, 0.0), answer(0, 1, 0.0), answer(1, 1, 0.0)];
    let drawing = confusion_matrix(&answers, 2, PLAIN);
    let rows: Vec<&str> = drawing.lines().skip(1).collect();
    assert_eq!(rows, ["          0     1", "    0     1     2", "    1     ·     1"]);
}

#[test]
fn any_confusion_matrix_fits() {
    for classes in [1, 10, 11, 17, 23, 27, 35, 36, 47, 62, 70, 71, 141, 1000, 10_000] {
        for count in [1, 20_000] {
            let answers: Vec<_> =
                (0..count).map(|i| answer(i % classes, i * i % classes, 0.0)).collect();
            check_fit(|colour| confusion_matrix(&answers, classes, colour));
        }
    }
}

#[test]
fn the_worst_mistake_comes_first_with_its_own_picture() {
    let answers = [answer(1, 2, 1.0), answer(3, 3, 9.0), answer(4, 5, 2.0)];
    let images = Array::from_vec(vec![0, 0, 255], [3, 1, 1]);
    let drawing = worst_mistakes(&answers, &images, PLAIN);
    let lines: Vec<&str> = drawing.lines().collect();
    assert_eq!(lines[1], "⣿".repeat(14));
    assert_eq!(lines[8], "    4 → 5           1 → 2");
    assert_eq!(worst_mistakes(&answers[1..2], &images, PLAIN), "No mistakes");
}

#[test]
fn mistakes_of_any_size_fit() {
    for [rows, columns] in [[1, 1], [28, 28], [3, 200], [200, 3]] {
        let images = Array::from_elem([9, rows, columns], 255);
        check_fit(|colour| worst_mistakes(&[answer(9999, 9998, 1.0); 9], &images, colour));
    }
}

/// Writes a data set of twelve classes, in which class k lights pixel k.
pub fn write_digits(folder: &Path, side: u8) {
    for (split, count) in [("train", 48), ("test", 12)] {
        let labels = (0..count).map(|i| i % 12);
        let image = |label| (0..side * side).map(move |pixel| if pixel == label { 255 } else { 0 });
        let mut images = vec![0, 0, 8, 3, 0, 0, 0, count, 0, 0, 0, side, 0, 0, 0, side];
        images.extend(labels.clone().flat_map(image));
        let labels: Vec<u8> = [0, 0, 8, 1, 0, 0, 0, count].into_iter().chain(labels).collect();
        fs::write(folder.join(format!("{split}-images")), images).unwrap();
        fs::write(folder.join(format!("{split}-labels")), labels).unwrap();
    }
}

#[test]
fn mnist_learns_saves_and_loads() {
    let folder = folder("mnist_learns");
    write_digits(&folder, 4);
    let out = output(&folder, "mnist --data . --batch-size 4 --save model");
    let last = out.lines().find(|line| line.starts_with("epoch 5: ")).unwrap();
    assert!(last.contains("test accuracy 100.00%, training seconds "), "{out}");
    assert!(out.lines().all(|line| line.chars().count() <= 80), "{out}");

    let perfect = "\ntest accuracy 100.00%\n";
    assert!(output(&folder, "mnist --data . --epochs 0 --load model").contains(perfect));
    assert!(!output(&folder, "mnist --data . --epochs 0").contains(perfect));
    refused(
        &folder,
        "mnist --data . --recipe classic --load model",
        1,
        "saved with --recipe classic",
    );
}

#[test]
fn mnist_refuses_before_it_trains() {
    let folder = folder("mnist_refuses");
    write_digits(&folder, 11);
    for (line, status, expected) in [
        ("mnist --lr fast", 2, "--lr must be"),
        ("mnist --data no\nwhere\x1b", 1, r"no\nwhere\u{1b}"),
        ("mnist --data . --save no/folder", 1, "no/folder"),
        ("mnist --data . --load train-labels", 1, "train-labels"),
        ("mnist --data . --shift 6", 2, "--shift must be at most 5"),
        ("mnist --data . --recipe lenet", 1, "11×11; lenet needs 12"),
    ] {
        assert_eq!(refused(&folder, line, status, expected), "");
    }
}

#[test]
fn a_diverged_run_gives_advice_and_keeps_the_old_file() {
    let folder = folder("mnist_diverges");
    write_digits(&folder, 4);
    fs::write(folder.join("model"), "old").unwrap();
    // With one epoch of one batch, no training loss ever shows the damage.
    for epochs in [1, 5] {
        let line = format!("mnist --data . --lr 1e30 --epochs {epochs} --save model");
        refused(&folder, &line, 1, "try a --lr well below 1e30");
    }
    assert_eq!(fs::read(folder.join("model")).unwrap(), b"old");

    let model = mnist::model(Preset::Mlp, [4, 4], 12, &mut Rng::new(0));
    model.parameters().get("1.4.bias").unwrap().set(Array::full(12, f32::NAN));
    checkpoint::save(folder.join("ruined"), &model).unwrap();
    refused(&folder, "mnist --data . --load ruined", 1, "ruined: these weights give a loss of NaN");
}

#[test]
fn a_closed_pipe_ends_a_run_quietly_but_does_not_cut_a_save_short() {
    let folder = folder("closed_pipe");
    write_digits(&folder, 4);
    let quiet = (0, String::new(), String::new());
    assert_eq!(run(&folder, "mnist --data . --epochs 1000000", false), quiet);
    assert_eq!(run(&folder, "mnist --data . --save unread", false), quiet);
    output(&folder, "mnist --data . --save read");
    assert!(fs::read(folder.join("unread")).unwrap() == fs::read(folder.join("read")).unwrap());
}

#[test]
fn mnist_takes_the_npz_of_keras() {
    let out = output(Path::new("."), "mnist --epochs 1 --data tests/files/fixtures/keras.npz");
    assert!(out.starts_with("Training on 10 images, testing on 3 (4×4 pixels"), "{out}");
}

#[test]
fn emnist_is_drawn_upright() {
    for (prefix, place) in [("", [1, 0, 1]), ("emnist-digits-", [1, 1, 0])] {
        let folder = folder("upright");
        write_digits(&folder, 4);
        for name in ["train-images", "train-labels", "test-images", "test-labels"] {
            fs::rename(folder.join(name), folder.join(format!("{prefix}{name}"))).unwrap();
        }
        let flags = Flags::parse(["--data".into(), folder.into()]).unwrap();
        let digits = Digits::load(&flags).unwrap();
        assert_eq!(digits.test_images().get(place), 255);
        assert!(digits.test().next().unwrap().0.array().get([1, 0, 0, 1]) > 0.5);
    }
}
