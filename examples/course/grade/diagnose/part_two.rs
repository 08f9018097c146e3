//! Naming a mistake in a stage of part two.

use super::super::judge::Learner;
use super::super::random::case::Case;
use super::super::random::layers::window_of;
use super::super::random::ops::{self, Kind};
use super::super::random::program::Command;
use super::super::stages::Test;
use super::session::Session;
use super::{Finding, experiment, slips, speed};

/// The mistake behind the failure of `test`, whose lines up to the failure are `program`.
pub fn diagnose(
    session: &mut Session,
    learner: &Learner,
    test: &Test,
    program: Vec<Command>,
) -> Option<Finding> {
    session.allow(1.0);
    let is_right_at_first = session.passes(&program);
    session.restart();
    if session.stage.name == "speed"
        && let Some(finding) = speed::examine(session, &program)
    {
        return Some(finding);
    }
    let finding = experiment(session, program.clone());
    if finding.as_ref().is_some_and(|finding| finding.is_unbuilt) {
        return finding;
    }
    // The command to model is the one that the experiments blame, or else the last that is new.
    let blamed = finding.as_ref().and_then(|finding| ops::find(finding.op?));
    let example = finding.as_ref().and_then(|finding| finding.example.clone());
    let used = example.as_ref().unwrap_or(&program).iter().map(|command| command.op);
    let newest = used.rev().find(|op| op.stage().part() == 2 && op.kind != Kind::Source);
    if let Some(op) = blamed.or(newest).filter(|op| op.stage().part() == 2) {
        let failed = Vec::from_iter([program].into_iter().chain(example.clone()));
        let goes_back = op.computes() && failed.iter().flatten().any(Command::is_backward);
        if let Some(text) = slips::find(learner, session.stage, op, &failed, goes_back) {
            return Some(Finding { text, op: Some(op.name), example, ..Finding::default() });
        }
    }
    if is_right_at_first {
        let finding = finding?;
        let state = match session.stage.name {
            "gpt2" => " `reset` must empty the KV cache, and put its count of tokens back to 0.",
            "adam" | "transformer" => " An optimizer's state must go with its leaf.",
            _ => "",
        };
        return Some(Finding { text: finding.text + state, ..finding });
    }
    // A rule speaks of one command, and says what the tests before it have shown.
    let rule =
        test.rule.filter(|rule| blamed.is_none_or(|op| rule.contains(&format!("`{}`", op.name))));
    match (finding, rule) {
        (Some(finding), Some(rule)) if finding.op.is_some() && !finding.is_guess => {
            Some(Finding { text: format!("{rule}\n\n{}", finding.text), ..finding })
        }
        (_, Some(rule)) => Some(Finding::of(rule, false)),
        (finding, None) => finding,
    }
}

/// What is true of `case`, and only a command of part two could have.
pub fn conditions(case: &Case) -> Vec<String> {
    let args = Vec::from_iter(case.inputs.iter().map(|input| input.array.clone()));
    let (name, settings, x) = (case.op.name, &case.settings[..], args[0].shape());
    let mut said = Vec::new();
    let mut note = |is_true: bool, text: &str| said.extend(is_true.then(|| text.to_owned()));
    if let Some(patches) = window_of(name, &args, settings) {
        let ([n, channels, height, width], [down, across]) = (patches.images, patches.stops);
        let (size, stride, padding) = (patches.size, patches.stride, patches.padding);
        note(padding > 0, "there is padding");
        note(padding > 1, "PADDING is more than 1");
        note(stride > 1, "STRIDE is more than 1");
        note(stride != size, "STRIDE is not the window's size");
        note(stride < size && down * across > 1, "the windows overlap");
        note(stride > size, "STRIDE is more than the window's size");
        let is_ragged = [height, width].iter().any(|side| (side + 2 * padding - size) % stride > 0);
        note(
            is_ragged,
            "the stride leaves pixels over, so that the count of stops is rounded down",
        );
        note(height != width, "the height and the width differ");
        note(height > width, "the height is more than the width");
        note(height < width, "the width is more than the height");
        note(channels > 1, "there are several channels");
        note(n > 1, "there are several images");
        note(size > 1, "the window is more than one pixel");
        note(size > 2, "the window's size is more than 2");
        note(size == 1, "the window is one pixel");
        note(down > 1, "the window stops more than once going down");
        note(across > 1, "the window stops more than once going across");
        note(name == "conv2d" && args[2].len() > 1, "there are several filters");
    }
    match name {
        "momentum" | "adam" | "adamw" => {
            note(args.len() > 1, "the list has several leaves");
            note(case.has_grad.contains(&false), "a leaf has no gradient at the first step");
            note(settings.get(4) > Some(&0.0), "DECAY is not 0");
        }
        "softmax" | "layer_norm" => note(args[0].len() > x[x.len() - 1], "there are several rows"),
        "embedding" => {
            let tokens = args[1].to_vec();
            note(
                (1..tokens.len()).any(|i| tokens[..i].contains(&tokens[i])),
                "a token occurs twice",
            );
        }
        "attention" | "block" | "gpt" | "gpt_step" | "gpt_next" | "gpt_cached" => {
            let heads = settings[settings.len() - 1] as usize;
            let width = if x.len() == 3 { x[2] } else { args[1].size(1) };
            let length = x[1] - usize::from(name == "gpt_step");
            note(x[0] > 1, "the batch has several texts");
            note(length > 1, "there are several positions");
            note(length > 2, "there are three positions or more");
            note(heads > 1, "there are several heads");
            note(heads < width, "a head is wider than 1");
            note(heads * heads != width, "HEADS differs from a head's width");
            if x.len() == 2 {
                note(args.len() > 5, "there is a block");
                note(args.len() > 17, "there are several blocks");
                note(args[2].size(0) > length, "the context is longer than the text");
            }
            for (place, weight) in args.iter().enumerate().skip(1).filter(|_| name != "attention") {
                let label = case.name(place);
                let label = label.trim_end_matches(char::is_numeric);
                let (idle, word) = if label.starts_with("norm") && label.ends_with('w') {
                    (1.0, "ones")
                } else {
                    (0.0, "zeros")
                };
                note(
                    weight.iter().any(|value| value != idle),
                    &format!("{label} is not all {word}"),
                );
                note(label == "up_b" && weight.len() != 4 * width, "hidden is not 4·width");
                note(label == "up_b" && weight.len() != width, "hidden is not the width");
            }
        }
        _ => {}
    }
    said
}
