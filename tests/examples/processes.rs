//! Whole runs of the examples, each in a process of its own, for their output and exit status.
//!
//! Cargo does not promise a test that the examples are built. So this test binary starts itself
//! again, to run [`an_example_run_as_a_process_shows_its_help`] alone, which then acts as one.

use std::io::{BufRead, BufReader, Read, stdin};
use std::path::Path;
use std::process::{self, Child, Command, ExitCode, Stdio};
use std::{env, fs};

use ndgrad::checkpoint::{self, Saver};
use ndgrad::prelude::*;

use crate::{folder, gpt, mnist, moons, words};

const COMMAND_LINE: &str = "NDGRAD_TEST_COMMAND_LINE";
/// What the child prints between the test harness's output and the example's.
const READY: &str = "ready";

#[test]
fn an_example_run_as_a_process_shows_its_help() {
    if let Ok(line) = env::var(COMMAND_LINE) {
        act_as_example(&line);
    }
    assert!(output(Path::new("."), "mnist --help").starts_with("Trains a network"));
}

fn act_as_example(line: &str) -> ! {
    println!("{READY}");
    stdin().read_to_end(&mut Vec::new()).unwrap();
    let mut words = words(line);
    let code = match words.next().unwrap().to_str() {
        Some("mnist") => {
            mnist::common::finish(mnist::flags::Flags::parse(words).and_then(mnist::run))
        }
        Some("gpt") => gpt::common::finish(gpt::flags::Flags::parse(words).and_then(gpt::run)),
        _ => moons::main(),
    };
    process::exit((0..=u8::MAX).find(|&status| code == ExitCode::from(status)).unwrap().into())
}

fn start(folder: &Path, line: &str) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["--exact", "processes::an_example_run_as_a_process_shows_its_help", "--nocapture"])
        .env(COMMAND_LINE, line)
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Runs a command line in `folder`, and gives its status, output and errors. Unless `is_read`,
/// its output goes to a pipe that is already closed.
fn run(folder: &Path, line: &str, is_read: bool) -> (i32, String, String) {
    let mut child = start(folder, line);
    let mut pipe = BufReader::new(child.stdout.take().unwrap());
    assert!((&mut pipe).lines().any(|line| line.unwrap().ends_with(READY)));
    child.stdout = is_read.then(|| pipe.into_inner());
    let done = child.wait_with_output().unwrap();
    let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (done.status.code().unwrap(), out, err)
}

/// The output of a run that must succeed, with no progress bar and no colour.
#[track_caller]
fn output(folder: &Path, line: &str) -> String {
    let (status, out, err) = run(folder, line, true);
    assert_eq!((status, &*err), (0, ""), "{line}");
    assert!(!out.contains('\x1b'), "{out}");
    out
}

/// The output of a run that must end with this status and one line that holds `expected`.
#[track_caller]
fn refused(folder: &Path, line: &str, expected_status: i32, expected: &str) -> String {
    let (status, out, err) = run(folder, line, true);
    assert_eq!((status, err.lines().count()), (expected_status, 1), "{line}: {err}");
    assert!(err.starts_with("error: ") && err.contains(expected), "{line}: {err}");
    out
}

/// Writes a data set of twelve classes, in which class k lights pixel k.
fn write_digits(folder: &Path, side: u8) {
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

    let model = mnist::model(mnist::flags::Preset::Mlp, [4, 4], 12, &mut Rng::new(0));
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

/// Enough text to train on, with characters of every length and one that must not reach a terminal.
fn text() -> String {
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
    let model = gpt::model::Gpt::new(2, &mut Rng::new(0));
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
fn the_moons_are_told_apart() {
    let out = output(Path::new("."), "moons");
    // No straight line gets more than about nine in ten.
    let right: usize =
        out.split("It gets ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(right >= 980, "{out}");
    assert!(out.lines().all(|line| line.chars().count() <= 80), "{out}");
}

/// Kills a run as soon as it has printed a line that starts with `report`.
fn interrupt(folder: &Path, line: &str, report: &str) {
    let mut child = start(folder, line);
    drop(child.stdin.take());
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let has_reported = lines.any(|line| line.unwrap().starts_with(report));
    child.kill().unwrap();
    assert!(has_reported && !child.wait().unwrap().success());
}

#[test]
fn an_interrupted_run_has_saved_its_work() {
    let folder = folder("interrupted");
    write_digits(&folder, 4);
    interrupt(&folder, "mnist --data . --batch-size 4 --epochs 1000000 --save model", "epoch 9:");
    assert!(output(&folder, "mnist --data . --epochs 0 --load model").contains("100.00%"));

    fs::write(folder.join("text"), text()).unwrap();
    interrupt(&folder, "gpt --text text --steps 10 --length 1000000 --save gpt", "step 1/");
    assert_ne!(checkpoint::metadata(folder.join("gpt")).unwrap()["steps"], "0");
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
    let model = gpt::model::Gpt::new(4, &mut Rng::new(0));
    let saver = Saver::new(model.parameters()).metadata("vocabulary", "\n\rab");
    saver.save(folder.join("model")).unwrap();
    for line in ["--steps 1 --save model", "--steps 0"] {
        let out = output(&folder, &format!("gpt --text text --length 0 --load model {line}"));
        assert!(out.contains("90 characters to train on, 10 held out"), "{out}");
    }
}

#[test]
fn a_save_never_replaces_what_is_trained_on() {
    let folder = folder("save_over_input");
    write_digits(&folder, 4);
    fs::write(folder.join("text"), text()).unwrap();
    let runs = [
        ("gpt --text text", "text"),
        ("mnist --data .", "test-labels"),
        ("mnist --data train-images", "train-labels"),
    ];
    for (command, input) in runs {
        let before = fs::read(folder.join(input)).unwrap();
        let mut spellings = vec![input.to_owned(), format!("../save_over_input/./{input}")];
        #[cfg(unix)]
        {
            let [soft, hard] = [".soft", ".hard"].map(|kind| format!("{kind}-{input}"));
            std::os::unix::fs::symlink(input, folder.join(&soft)).unwrap();
            fs::hard_link(folder.join(input), folder.join(&hard)).unwrap();
            spellings.extend([soft, hard]);
        }
        for save in spellings {
            assert_eq!(
                refused(&folder, &format!("{command} --save {save}"), 2, "would overwrite"),
                ""
            );
        }
        assert_eq!(fs::read(folder.join(input)).unwrap(), before);
    }
}

#[test]
fn an_error_leaves_any_script_as_typed() {
    for (line, status) in
        [("mnist --data", 1), ("gpt --text", 1), ("gpt --load", 1), ("gpt", 2), ("gpt --steps", 2)]
    {
        refused(Path::new("."), &format!("{line} नमस्ते"), status, "नमस्ते");
    }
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
        let flags = mnist::flags::Flags::parse(["--data".into(), folder.into()]).unwrap();
        let digits = mnist::digits::Digits::load(&flags).unwrap();
        assert_eq!(digits.test_images().get(place), 255);
        assert!(digits.test().next().unwrap().0.array().get([1, 0, 0, 1]) > 0.5);
    }
}
