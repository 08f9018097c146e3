//! The `gpt2` example, against what transformers computes. `tiny_gpt2/generate.py` made the files.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ndgrad::io::safetensors::{Reader, Writer};
use ndgrad::prelude::*;

use crate::programs::gpt2::common::Stop;
use crate::programs::gpt2::flags::Flags;
use crate::programs::gpt2::folder::load;
use crate::programs::gpt2::model::Cache;
use crate::programs::gpt2::stream::Stream;
use crate::programs::gpt2::tokenizer::Tokenizer;
use crate::programs::gpt2::{draw, run};
use crate::{folder, words};

const PROMPT: &str = "the cat's hat";

fn tiny(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/examples/tiny_gpt2").join(file)
}

fn expected<T: ndgrad::io::Storable>(name: &str) -> Array<T> {
    Reader::open(tiny("expected.safetensors")).unwrap().tensor(name).unwrap()
}

fn flags(model: &Path, prompt: &str, line: &str) -> Flags {
    let given = ["--model".into(), model.into(), format!("--prompt={prompt}").into()];
    Flags::parse(words(line).chain(given)).unwrap()
}

/// The text and the closing note of a run.
fn write(model: &Path, prompt: &str, line: &str) -> Result<(String, String), Stop> {
    let mut out = Vec::new();
    let note = run(&flags(model, prompt, line), &mut out)?;
    Ok((String::from_utf8(out).unwrap(), note.unwrap()))
}

/// A copy of the tiny model, in which `edit` has changed the list of weights.
fn edited(name: &str, edit: impl FnOnce(&mut Vec<(String, Array)>)) -> PathBuf {
    let (folder, file) = (folder(name), Reader::open(tiny("model.safetensors")).unwrap());
    let mut weights = file.names().map(|name| (name.into(), file.tensor(name).unwrap())).collect();
    edit(&mut weights);
    let mut writer = Writer::new();
    for (name, weight) in &weights {
        writer.tensor(name, weight);
    }
    writer.save(folder.join("model.safetensors")).unwrap();
    fs::copy(tiny("merges.txt"), folder.join("merges.txt")).unwrap();
    folder
}

fn weight<'a>(weights: &'a mut [(String, Array)], end: &str) -> &'a mut Array {
    &mut weights.iter_mut().find(|(name, _)| name.ends_with(end)).unwrap().1
}

#[test]
fn the_tokens_are_those_of_transformers_however_the_merges_were_saved() {
    let merges = fs::read_to_string(tiny("merges.txt")).unwrap();
    let bare = merges.split_once('\n').unwrap().1.trim_end();
    for merges in [&merges, &merges.replace('\n', "\r\n"), &format!("\u{feff}{merges}"), bare] {
        let tokenizer = Tokenizer::parse(merges).unwrap();
        assert_eq!(tokenizer.encode(""), []);
        for i in 0..10 {
            let text = String::from_utf8(expected(&format!("text.{i}")).to_vec()).unwrap();
            let tokens = tokenizer.encode(&text);
            assert_eq!(tokens, expected(&format!("tokens.{i}")).to_vec(), "{text:?}");
            let bytes = tokens.iter().flat_map(|&token| tokenizer.decode(token));
            assert!(bytes.eq(text.as_bytes()), "{text:?}");
        }
    }
}

#[test]
fn the_logits_are_those_of_transformers_however_the_text_is_cut_up() {
    let (_, model) = load(&tiny("")).unwrap();
    for size in [32, 5, 1] {
        let (text, mut cache) = (expected("greedy").to_vec(), Cache::new(model.sizes));
        let logits: Vec<_> = text.chunks(size).map(|part| model.read(part, &mut cache)).collect();
        assert!(logits.last().unwrap().allclose(expected::<f32>("logits"), 0.0, 1e-4), "{size}");
    }
}

#[test]
fn greedy_text_is_that_of_transformers_up_to_the_end_of_the_context() {
    let (tokenizer, _) = load(&tiny("")).unwrap();
    let (greedy, mut text) = (expected("greedy"), Vec::new());
    let bytes = greedy.iter().flat_map(|token| tokenizer.decode(token).to_vec());
    Stream::new(&mut text).show(&Vec::from_iter(bytes.chain([b'\n']))).unwrap();
    let length = greedy.len() - expected::<usize>("prompt").len();
    for line in ["--temperature 0", "--top-k 1", "--temperature 1e-40 --top-k 9999"] {
        let (written, _) = write(&tiny(""), PROMPT, &format!("{line} --length {length}")).unwrap();
        assert_eq!(written.as_bytes(), text, "{line}");
    }
    // The 32nd token can still be read, which gives one more.
    let (_, note) = write(&tiny(""), PROMPT, "--temperature 0").unwrap();
    assert!(note.starts_with(&format!("{} tokens", length + 1)) && note.ends_with("is full"));
}

#[test]
fn a_prompt_may_be_empty_or_fill_the_context_but_no_more() {
    let text = |prompt: &str, line| write(&tiny(""), prompt, line).map(|(text, _)| text);
    let after_an_end = text("<|endoftext|>", "--length 5").unwrap();
    assert_eq!(text("", "--length 5").unwrap(), after_an_end["<|endoftext|>".len()..]);
    assert_ne!(text("", "--length 5"), text("", "--length 5 --seed 1"));
    assert_eq!(text("a\x1b[2J", "--length 0").unwrap(), "a\\u{1b}[2J\n");
    // No merge has a tilde.
    assert!(text(&"~".repeat(32), "").is_ok());
    let refusal = "--prompt has 33 tokens; this model reads at most 32";
    assert_eq!(text(&"~".repeat(33), ""), Err(Stop::BadFlag(refusal.into())));
}

#[test]
fn the_end_token_ends_the_text_unseen() {
    // The last norm now gives the same vector always, and the last token lies far along it.
    let folder = edited("gpt2_ends", |weights| {
        weight(weights, "ln_f.weight").fill_(0.0);
        weight(weights, "ln_f.bias").fill_(1.0);
        weight(weights, "wte.weight").set([-1, 0], 100.0);
    });
    let (text, note) = write(&folder, "a", "").unwrap();
    assert!(text == "a\n" && note.ends_with("ended its text"), "{text} {note}");
}

#[test]
fn a_draw_follows_the_temperature_among_the_top_k() {
    // At temperature ½ the odds are squared: 3² to 1², or 9 in 10. The third best is cut off.
    let (logits, mut rng) = (Array::new([1.0, 0.9, 3.0]).log(), Rng::new(0));
    let mut counts = [0; 3];
    (0..2000).for_each(|_| counts[draw(&logits, 0.5, 2, &mut rng)] += 1);
    assert!(counts[1] == 0 && (1750..1850).contains(&counts[2]), "{counts:?}");
}

#[test]
fn a_stream_shows_whole_characters_as_soon_as_it_can() {
    let shown = |parts: &[&[u8]]| {
        let mut out = Vec::new();
        let mut stream = Stream::new(&mut out);
        parts.iter().for_each(|part| stream.show(part).unwrap());
        String::from_utf8(out).unwrap()
    };
    assert_eq!(shown(&[b"a\xf0\x9f", b"\xa6"]), "a");
    assert_eq!(shown(&[b"a\xf0\x9f", b"\xa6", b"\x80"]), "a🦀");
    assert_eq!(shown(&[b"\xf0\x9f", b"a\xff"]), "�a�");
    assert_eq!(shown(&[b"\n\t\r\x07\xc2", b"\x9b"]), "\n\t\\r\\u{7}\\u{9b}");
}

#[test]
fn a_closed_pipe_is_no_error_but_a_full_disk_is() {
    struct Closed;
    impl Write for Closed {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::ErrorKind::BrokenPipe.into())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let flags = flags(&tiny(""), PROMPT, "");
    assert_eq!(run(&flags, Closed), Ok(None));
    let full = run(&flags, &mut [0; 15][..]);
    assert!(matches!(full, Err(Stop::Failed(text)) if text.starts_with("cannot write")));
}

#[test]
fn older_files_have_no_prefix_and_store_masks_and_the_head() {
    let folder = edited("gpt2_older", |weights| {
        weights.iter_mut().for_each(|(name, _)| *name = name.replace("transformer.", ""));
        let head = weight(weights, "wte.weight").clone();
        weights.push(("lm_head.weight".into(), head));
        weights.push(("h.0.attn.bias".into(), Array::ones([1, 1, 32, 32]).tril(0)));
        weights.push(("h.0.attn.masked_bias".into(), Array::scalar(-1e4)));
    });
    assert_eq!(write(&folder, PROMPT, "").unwrap().0, write(&tiny(""), PROMPT, "").unwrap().0);
}

#[test]
fn a_wrong_folder_is_told_what_to_download() {
    let refused = |folder: &Path, cause: &str| {
        let Err(Stop::Failed(text)) = write(folder, "a", "") else { panic!("{cause}") };
        assert!(text.contains(cause) && text.contains("download them with: curl"), "{text}");
    };
    refused(Path::new("nowhere"), "merges.txt: ");
    refused(&edited("gpt2_wrong", Vec::clear), "not the weights of a GPT-2");
    let narrow = |weights: &mut Vec<_>| *weight(weights, "wte.weight") = Array::zeros([300, 32]);
    refused(&edited("gpt2_wrong", narrow), "not the weights of a GPT-2");
    refused(&edited("gpt2_wrong", |all| all.retain(|w| !w.0.contains("ln_f"))), "ln_f.bias");

    let folder = edited("gpt2_wrong", |_| ());
    for (file, text, cause) in [
        ("merges.txt", "<!doctype html>", "merges.txt: line 1 is not a pair"),
        ("merges.txt", "a b\nab c", "merges.txt: it makes 259 tokens"),
        ("model.safetensors", "not found", "model.safetensors: "),
    ] {
        fs::write(folder.join(file), text).unwrap();
        refused(&folder, cause);
    }
}

#[test]
fn ruined_weights_are_an_error() {
    let folder = edited("gpt2_ruined", |weights| weight(weights, "ln_f.bias").fill_(f32::NAN));
    assert!(matches!(write(&folder, "a", ""), Err(Stop::Failed(text)) if text.contains("finite")));
}

#[test]
fn bad_flags_are_refused_and_help_fits_the_terminal() {
    for (line, start) in [
        ("", "--model is needed"),
        ("--temperature -1", "--temperature must be"),
        ("--temperature nan", "--temperature must be"),
        ("--top-k 0", "--top-k must be"),
    ] {
        let result = Flags::parse(words(line));
        assert!(matches!(&result, Err(Stop::BadFlag(text)) if text.starts_with(start)), "{line}");
    }
    let Err(Stop::Help(help)) = Flags::parse(words("--help")) else { panic!("no help") };
    // The command is one line, since no way of breaking it suits every shell.
    assert!(help.lines().all(|line| line.len() <= 80 || line.starts_with("  curl")), "{help}");
}
