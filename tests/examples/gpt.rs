//! The `gpt` example: its model and its text, and whole runs of it.

use std::fs::{self, File};
use std::io;

use ndgrad::checkpoint::{self, Saver};
use ndgrad::io::{gzip, safetensors::Reader};
use ndgrad::prelude::*;

use crate::process::{output, refused};
use crate::programs::gpt;
use crate::programs::gpt::model::Gpt;
use crate::programs::gpt::text::{Corpus, built_in};
use crate::programs::gpt::vocabulary::Vocabulary;
use crate::{folder, words};

#[test]
fn a_loaded_gpt_trains_only_when_asked() {
    let parse = |line| gpt::flags::Flags::parse(words(line)).unwrap();
    assert!(parse("").steps > 0);
    assert_eq!(parse("--load a").steps, 0);
    assert_eq!(parse("--load a --steps 5").steps, 5);
    assert_eq!(parse("--prompt=--x=1").prompt, "--x=1");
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
    let text = built_in();
    let found = (text.len(), Vocabulary::of(&text).size(), text.bytes().fold(0, mix));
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

/// Enough text to train on, with characters of every length and one that must not reach a terminal.
pub fn text() -> String {
    "aé€🦀\x1b\n".repeat(13)
}

#[test]
fn a_saved_gpt_has_the_same_loss_and_writes_the_same() {
    let folder = folder("gpt_saves");
    fs::write(folder.join("text"), text()).unwrap();
    let trained =
        output(&folder, "gpt --text text --steps 1 --prompt 🦀a --length 20 --save model");
    let ending = &trained[trained.find("\nvalidation loss ").unwrap()..];
    let sample = &ending[ending.find("\n\n🦀a").unwrap()..];
    assert!(
        output(&folder, "gpt --load model --prompt 🦀a --length 20 --text text").ends_with(ending)
    );
    assert!(output(&folder, "gpt --load model --prompt 🦀a --length 20").ends_with(sample));

    fs::write(folder.join("other"), text() + "z").unwrap();
    refused(&folder, "gpt --load model --text other", 1, "other: the text has 'z'");
    refused(&folder, "gpt --load model --steps 1", 2, "give a --text");
}

#[test]
fn gpt_refuses_what_it_cannot_use() {
    let folder = folder("gpt_refuses");
    fs::write(folder.join("text"), text()).unwrap();
    fs::write(folder.join("short"), "é".repeat(72)).unwrap();
    fs::write(folder.join("latin1"), b"caf\xe9 ".repeat(50)).unwrap();
    let model = Gpt::new(2, &mut Rng::new(0));
    model.parameters().get("head.bias").unwrap().set(Array::full(2, f32::NAN));
    checkpoint::save(folder.join("plain"), &model).unwrap();
    Saver::new(model.parameters())
        .metadata("vocabulary", "ab")
        .save(folder.join("ruined"))
        .unwrap();

    for (line, status, expected) in [
        ("gpt --steps 1.5", 2, "--steps must be"),
        ("gpt --text no\nwhere", 1, r"no\nwhere: "),
        ("gpt --text short", 1, "short: too short: it needs at least 73 characters, and has 72"),
        ("gpt --text latin1", 1, "latin1: not UTF-8 text, from byte 4 on"),
        ("gpt --text text --prompt az", 2, "--prompt has 'z'"),
        ("gpt --text text --save no/folder", 1, "no/folder"),
        ("gpt --load plain", 1, "plain: no usable vocabulary"),
    ] {
        assert_eq!(refused(&folder, line, status, expected), "");
    }
    refused(&folder, "gpt --load ruined", 1, "became NaN");
}

#[test]
fn gpt_carries_on_as_if_it_had_never_stopped_whatever_the_line_ends() {
    let folder = folder("gpt_carries_on");
    let text = text().repeat(2) + "a lone \r too";
    fs::write(folder.join("lf"), &text).unwrap();
    fs::write(folder.join("crlf"), text.replace('\n', "\r\n")).unwrap();
    // Within the warm-up, the schedule is the same for any number of steps.
    output(&folder, "gpt --text lf --length 0 --steps 2 --save whole");
    output(&folder, "gpt --text crlf --length 0 --steps 1 --save halves");
    output(&folder, "gpt --text crlf --length 0 --steps 1 --load halves --save halves");
    assert!(fs::read(folder.join("whole")).unwrap() == fs::read(folder.join("halves")).unwrap());

    // Saved models depend on these names.
    let saved = checkpoint::metadata(folder.join("whole")).unwrap();
    assert!(saved.keys().eq(["keeps_crlf", "steps", "vocabulary"]));
    assert_eq!([&saved["keeps_crlf"], &saved["steps"]], ["false", "2"]);
}

#[test]
fn a_gpt_of_the_first_release_keeps_its_crlf() {
    let folder = folder("gpt_released");
    fs::write(folder.join("text"), "ab\r\n".repeat(25)).unwrap();
    let model = Gpt::new(4, &mut Rng::new(0));
    let saver = Saver::new(model.parameters()).metadata("vocabulary", "\n\rab");
    saver.save(folder.join("model")).unwrap();
    for line in ["--steps 1 --save model", "--steps 0"] {
        let out = output(&folder, &format!("gpt --text text --length 0 --load model {line}"));
        assert!(out.contains("90 characters to train on, 10 held out"), "{out}");
    }
}

/// Release 793fedd wrote the checkpoint, and went on from it to these figures: `saved_gpt/generate.py`.
#[test]
fn training_goes_on_from_a_released_checkpoint() {
    let folder = folder("gpt_pinned");
    let text = "a cab, a bad cad, a dab, a dad, a baa, ".repeat(3) + "add a cab, a dab";
    fs::write(folder.join("text"), text).unwrap();
    let mut pinned = gzip::Reader::new(&include_bytes!("saved_gpt/training.safetensors.gz")[..]);
    io::copy(&mut pinned, &mut File::create(folder.join("model")).unwrap()).unwrap();

    let out = output(&folder, "gpt --text text --length 0 --load model --steps 2 --save model");
    // The generator chooses the batches, and so decides the first two.
    for report in
        ["104/105: training loss 1.875,", "105/105: training loss 1.836,", "validation loss 1.977"]
    {
        assert!(out.contains(report), "{out}");
    }
    // Adam's running means and its count of steps decide how far each weight has moved.
    let bias = Reader::open(folder.join("model")).unwrap().tensor::<f32>("head.bias").unwrap();
    let want = [2692.234, -2700.966, 2508.449, -2678.06, -318.041, -1659.327];
    assert!(bias.allclose(Array::new(want) * 1e-6, 0.0, 1e-7), "{bias:?}");
}
