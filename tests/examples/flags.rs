//! Command lines.

use crate::mnist::common::Stop;
use crate::mnist::flags::{Flags, Preset};
use crate::{gpt, words};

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
fn help_lists_every_flag_within_80_columns() {
    let check = |help: &str, flags: &str| {
        assert!(flags.split(' ').all(|flag| help.contains(&format!("\n  --{flag} "))), "{help}");
        assert!(help.lines().all(|line| line.len() <= 80), "{help}");
    };
    let Err(Stop::Help(help)) = Flags::parse(words("--help")) else { panic!("no help") };
    check(help, "recipe data epochs batch-size lr seed save load help");
    let Err(gpt::common::Stop::Help(help)) = gpt::flags::Flags::parse(words("--seed 1 -h")) else {
        panic!("no help")
    };
    check(help, "text steps seed prompt length save load help");
}

#[test]
fn a_loaded_gpt_trains_only_when_asked() {
    let parse = |line| gpt::flags::Flags::parse(words(line)).unwrap();
    assert!(parse("").steps > 0);
    assert_eq!(parse("--load a").steps, 0);
    assert_eq!(parse("--load a --steps 5").steps, 5);
    assert_eq!(parse("--prompt=--x=1").prompt, "--x=1");
}
