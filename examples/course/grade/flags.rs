//! The command line.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::common::Stop;
use super::common::args::Args;
use super::judge::Learner;
use super::stages::{self, STAGES, Stage};
use super::start::{STARTERS, Starter};

const HELP: &str = "\
Grades an autograd that you wrote, in any language. NOTES.md is the course.

Usage: cargo run --example grade -- [FLAGS] COMMAND [ARG...]
       cargo run --example grade -- --start LANGUAGE DIR
       cargo run --example grade -- --solution S DIR
       cargo run --example grade -- --commands [--part N] [--stage S]
       cargo run --example grade -- --answer

  COMMAND        starts your program, which reads one command from each line of
                 its input; the command `grade` is the grader itself
  --part N       1 (the default), or 2, whose text is examples/course/PART2.md
  --stage S      only this stage, by its name: scalars, views,
                 broadcasting, reductions, matmul, backward, engine, ops,
                 training, mnist, mnist-run, second; and in part two speed,
                 adam, conv, cnn-run, transformer, gpt-run, gpt2
  --quick        leave out the stages that end in -run, which train for minutes
  --patience N   wait N seconds for a small answer, and longer in proportion for
                 a big one (the default is 4)
  --seed N       draw other random programs (the default is 0)
  --model DIR    for --stage gpt2: a folder with a GPT-2's model.safetensors and
                 merges.txt; without it, the stage says how to download one
  --prompt TEXT  for --stage gpt2: the text for your engine to go on from
  --start        write a program that holds only the reading loop into DIR, in
                 cpp, python, rust or javascript
  --solution     write our C++ engine, as it stands after stage S, into DIR
  --commands     print the definition of each command
  --answer       answer the commands on standard input, using ndgrad

The stages run in order, until one fails. The status is 0 if all that ran passed.
The last of each part, second and gpt2, is optional, and runs only with --stage.";

/// The flags that take a value.
const NAMES: [&str; 6] = ["--part", "--stage", "--patience", "--seed", "--model", "--prompt"];

/// What the command line asks for.
#[allow(missing_docs)]
pub enum Task {
    Grade(Vec<&'static Stage>, Learner),
    Answer,
    Commands(Vec<&'static Stage>),
    Start(&'static Starter, PathBuf),
    Solution(&'static Stage, PathBuf),
}

/// Reads the words after the program's name. Those from COMMAND on are the learner's own.
pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Task, Stop> {
    let mut words = words.into_iter().peekable();
    let (mut switches, mut pairs) = (Vec::new(), Vec::new());
    while let Some(word) = words.next_if(|word| word.as_encoded_bytes().starts_with(b"-")) {
        match word.to_str() {
            Some("--") => break,
            Some(name @ ("--quick" | "--answer" | "--commands" | "--start" | "--solution")) => {
                switches.push(name.to_owned());
            }
            Some(name) if NAMES.contains(&name) => {
                pairs.extend([word].into_iter().chain(words.next()))
            }
            _ => pairs.push(word),
        }
    }
    let rest: Vec<OsString> = words.collect();
    let has_pairs = !pairs.is_empty();
    let args = Args::parse(pairs, &NAMES, HELP)?;
    let wanted = format!("a stage's name or a number from 1 to {}", STAGES.len());
    let stage = args.value("--stage", &wanted, Stage::find)?;
    let part = args.whole("--part", 1..=2)?.unwrap_or(1);
    let all_or_one = |keep: fn(&&Stage) -> bool| {
        let of_part = stages::all().filter(|stage| stage.part() == part);
        stage.map_or_else(|| of_part.filter(keep).collect(), |stage| vec![stage])
    };
    let patience = Duration::from_secs(args.whole("--patience", 1..=3600)?.unwrap_or(4));
    let seed = args.whole("--seed", 0..=u64::MAX)?.unwrap_or(0);
    let (model, prompt) =
        (args.path("--model")?, args.value("--prompt", "UTF-8", |text| Some(text.to_owned()))?);

    let bad = |message: &str| Err(Stop::BadFlag(message.into()));
    if (model.is_some() || prompt.is_some()) && stage.is_none_or(|stage| stage.name != "gpt2") {
        return bad("--model and --prompt go with --stage gpt2");
    }
    match (&switches.iter().map(String::as_str).collect::<Vec<_>>()[..], &rest[..]) {
        (["--answer"], []) if !has_pairs => Ok(Task::Answer),
        (["--answer"], _) => bad("--answer takes nothing else"),
        (["--commands"], []) => Ok(Task::Commands(all_or_one(|_| true))),
        (["--commands"], _) => bad("--commands takes only --stage and --part"),
        (["--start"], [language, dir]) if !has_pairs && !dir.is_empty() => {
            match STARTERS.iter().find(|starter| language == starter.language) {
                Some(starter) => Ok(Task::Start(starter, dir.into())),
                None => bad(&format!(
                    "the starters are cpp, python, rust and javascript, not {language:?}"
                )),
            }
        }
        (["--start"], _) => bad("--start takes a language (such as cpp) and a folder"),
        (["--solution"], [name, dir]) if !has_pairs && !dir.is_empty() => {
            match name.to_str().and_then(Stage::find) {
                Some(stage) => Ok(Task::Solution(stage, dir.into())),
                None => bad(&format!("--solution takes {wanted}, not {name:?}")),
            }
        }
        (["--solution"], _) => bad("--solution takes a stage (such as views) and a folder"),
        ([] | ["--quick"], []) => bad("give the command that starts your program"),
        ([], _) => {
            let plain = learner(rest, patience, seed)?;
            let learner = Learner { model, prompt: prompt.unwrap_or(plain.prompt), ..plain };
            Ok(Task::Grade(all_or_one(|stage| !stage.is_optional()), learner))
        }
        (["--quick"], _) if stage.is_some() => bad("give either --quick or --stage"),
        (["--quick"], _) => {
            let quick = all_or_one(|stage| !stage.is_run() && !stage.is_optional());
            Ok(Task::Grade(quick, learner(rest, patience, seed)?))
        }
        (switches, _) => bad(&format!("{} do not go together", switches.join(" and "))),
    }
}

fn learner(mut command: Vec<OsString>, patience: Duration, seed: u64) -> Result<Learner, Stop> {
    if command[0] == "grade" {
        let failed = |error| Stop::Failed(format!("cannot find the grader's own file: {error}"));
        command[0] = env::current_exe().map_err(failed)?.into();
    }
    Ok(Learner::new(command, patience, seed))
}
