//! Naming the mistake behind a failure, by experiment.
//!
//! The failing program is shrunk, and run again with every value watched, to find the first command
//! that goes wrong. That command is then tried alone, on many arguments, to see which ones matter.
//!
//! A finding says what was seen, or what must be true of any engine that would show it. Whatever is
//! only the usual cause is a guess or a hint, and the report puts it under another heading.

mod backward;
mod conditions;
mod contrast;
pub mod likeness;
mod locate;
mod part_two;
mod recorded;
mod session;
mod shrink;
mod slips;
mod speed;
mod survey;

use super::digits;
use super::judge::{Failure, Fault, Learner};
use super::random::ops::Kind;
use super::random::program::{Command, length};
use super::random::{self, reference};
use super::reply::{Reply, is_share_of_tests, misprint};
use super::stages::{self, Question, Stage, Step, Test};
use session::Session;

/// A test of more lines than this is too slow to experiment on.
const MOST_LINES: usize = 500;
/// What is known when an answer is one of those that the stage files record.
const MATCHED: &str = "Your answer in the test is the one that this mistake gives. ";
/// Why a program can go wrong only in a process that has run others.
const STATE: &str = "So something outlives `reset`, such as a name, a tape, a mark, a static buffer \
    or the count of no_grads, or else memory is read that was never set, or was freed.";

/// What the grader believes is wrong.
#[derive(Default)]
pub struct Finding {
    /// In words, with a blank line between paragraphs.
    pub text: String,
    /// Whether the evidence only suggests it.
    pub is_guess: bool,
    /// A cause that the evidence allows, and does not show.
    pub hint: Option<&'static str>,
    /// Whether the words are about the small program, so that it must be shown.
    pub cites_example: bool,
    /// Whether there is no mistake, only something that is still to be built.
    pub is_unbuilt: bool,
    /// The command that is at fault, if it is one alone.
    pub op: Option<&'static str>,
    /// What was true whenever it failed.
    conditions: Vec<String>,
    /// Whether ordinary arguments show it, and not only those that a test chose.
    is_common: bool,
    /// A small program that shows it.
    example: Option<Vec<Command>>,
}

impl Finding {
    /// A finding of only these words.
    pub fn of(text: &str, is_guess: bool) -> Self {
        Self { text: text.into(), is_guess, ..Self::default() }
    }

    /// The small program, as a test.
    pub fn example(&self, stage: &Stage) -> Option<Test> {
        let program = self.example.as_ref()?;
        let answers = reference::answers(program, Stage::find(stage.name)?, false)?;
        Some(Test {
            title: "a random program, made as small as it would go",
            ..random::test_of(program, answers)
        })
    }
}

/// The names of commands, once each, as a list in words.
fn names(commands: &[&str]) -> String {
    let once = commands.iter().enumerate().filter(|&(i, name)| !commands[..i].contains(name));
    let quoted = Vec::from_iter(once.map(|(_, name)| format!("`{name}`")));
    match &quoted[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => quoted.concat(),
    }
}

/// The mistake behind `failure` in `test`, if there is anything to say.
pub fn diagnose(
    stage: &Stage,
    test: &Test,
    failure: &Failure,
    learner: &Learner,
    mnist: &str,
) -> Option<Finding> {
    let question = match failure.step.map(|step| &test.steps[step]) {
        Some(Step::Ask(question)) => Some(question),
        _ => None,
    };
    // The mistake that the stage file gives for this, and whether by its very answer.
    let (id, is_matched) = match &failure.fault {
        Fault::Wrong(yours) => {
            question?.mistake_behind(yours).map_or((test.if_wrong, false), |id| (Some(id), true))
        }
        Fault::Rubbish(line, _) => match misprint(line) {
            Some(text) => return Some(Finding::of(text, false)),
            None => (None, false),
        },
        Fault::Ended(status) if !status.success() => (test.if_crash, false),
        // The book has `backprop` stop at a constant, and it may do so with any status.
        Fault::Ended(_) if question.is_some() && stage.has_reached("engine") => (None, false),
        Fault::Hung(_) if question.is_some() => (test.if_hang, false),
        _ => return None,
    };
    if let Fault::Wrong(Reply::Number(share)) = failure.fault
        && stage.is_long()
        && let Some(text) = odd_accuracy(share)
    {
        return Some(Finding::of(text, false));
    }
    let is_wrong = matches!(failure.fault, Fault::Wrong(_));
    let advice = id.and_then(stages::mistake);
    let mut session = Session::new(learner, Stage::find(stage.name)?);
    if let Some(text) = first_file(&mut session, test, mnist) {
        return Some(Finding::of(text, false));
    }

    let steps = &test.steps[..failure.step.map_or(test.steps.len(), |step| step + 1)];
    let is_ordinary = test.group != stages::LARGE
        && question.is_some_and(|question| !question.expected.starts_with("=="));
    let program = program_of(steps).filter(|_| is_ordinary);
    if let (2, Some(program)) = (stage.part(), &program) {
        return part_two::diagnose(&mut session, learner, test, program.clone());
    }
    if program.iter().flatten().any(|command| command.is("gradient"))
        && let Some(finding) = contrast::find(&mut session, contrast::WALK)
    {
        return Some(finding);
    }
    session.restart();
    let finding = program.and_then(|program| experiment(&mut session, program));
    let rule = test.rule.map(|rule| Finding::of(rule, false));
    let Some(mut finding) = finding else {
        let rule = rule.filter(|_| question.is_some());
        let lead = match (is_matched, is_wrong) {
            (true, _) => MATCHED,
            (_, false) => "The tests before this one passed. The usual cause here is this. ",
            _ => "",
        };
        let is_guess = is_wrong && !is_matched && !stage.is_long();
        return advice.map(|text| Finding::of(&format!("{lead}{text}"), is_guess)).or(rule);
    };
    // A busy machine can make a right program late once.
    finding.is_guess |= matches!(failure.fault, Fault::Hung(_)) && finding.example.is_none();
    if finding.is_unbuilt {
        return Some(finding);
    }
    if let (Some(id), Some(advice)) = (id, advice)
        && recorded::stands(&mut session, id, is_matched, &finding)
    {
        if is_matched {
            // The advice is more to the point than the book's words, which follow the evidence.
            let evidence = finding.text.split("\n\n").next().unwrap_or_default();
            finding.text = format!("{evidence}\n\n{MATCHED}{advice}");
        } else {
            finding.hint = Some(advice);
        }
    } else if let Some(rule) = rule.filter(|_| !finding.is_common) {
        // The test was written to show one thing, which says more than a guess can.
        finding = if finding.is_guess {
            rule
        } else {
            Finding { text: format!("{}\n\n{}", finding.text, rule.text), ..finding }
        };
    }
    Some(finding)
}

fn program_of(steps: &[Step]) -> Option<Vec<Command>> {
    let times = |step: &Step| if let Step::Repeat(times, _) = step { *times } else { 1 };
    let lines = steps
        .iter()
        .flat_map(|step| step.lines().iter().cycle().take(times(step) * step.lines().len()));
    let lines = Vec::from_iter(lines.take(MOST_LINES + 1));
    (lines.len() <= MOST_LINES)
        .then(|| lines.into_iter().map(|line| Command::parse(line)).collect())?
}

fn experiment(session: &mut Session, program: Vec<Command>) -> Option<Finding> {
    session.allow(1.0);
    let Err(miss) = session.run(&program)? else {
        let is_fickle = (0..20).any(|_| session.fails(&program));
        let mut text =
            format!("This test passes in a new process, and fails after others. {STATE}");
        if is_fickle && let Some(site) = locate::locate(session, &program) {
            let name = program[site.at].op.name;
            text += &format!(" When the test is repeated, `{name}` is the first to go wrong.");
        }
        return Some(Finding::of(&text, !is_fickle && !session.has_time()));
    };
    if miss.is_fatal
        && let Some(finding) = unknown(session, &program)
    {
        return Some(finding);
    }
    session.allow(0.8);
    let small = shrink::shrink(session, program[..=miss.at].to_vec());
    // What an experiment left behind in the process must not pass for this program's fault.
    session.restart();
    session.allow(1.0);
    let (small, site) = match locate::locate(session, &small) {
        Some(site) => (small, site),
        None => (program.clone(), locate::locate(session, &program)?),
    };
    session.restart();
    let mut finding = locate::explain(session, &small, &site)?;
    if finding.cites_example {
        return Some(finding);
    }
    if finding.example.is_none() {
        let mut example = small[..=site.at].to_vec();
        example.extend((site.question.op.kind == Kind::Question).then_some(site.question));
        let example = Some(if session.fails(&example) { example } else { small });
        return Some(Finding { example, cites_example: true, ..finding });
    }
    let example = match finding.example.take().filter(|other| length(other) < length(&small)) {
        Some(other) => {
            session.allow(0.3);
            shrink::shrink(session, other)
        }
        None => small,
    };
    Some(Finding { example: Some(example), ..finding })
}

/// A program may die for want of a name, before the `unknown` that it printed has left its buffer.
fn unknown(session: &mut Session, program: &[Command]) -> Option<Finding> {
    let stage = session.stage.name;
    let first = program.iter().position(|command| command.op.stage().name == stage)?;
    let lines = Vec::from_iter(program[..=first].iter().map(Command::to_string));
    let name = program[first].op.name;
    (session.first_line(lines.join("\n"))? == format!("unknown {name}")).then_some(())?;
    let text = format!("Your program does not know `{name}` yet. Build it next.");
    Some(Finding { text, op: Some(name), is_unbuilt: true, ..Finding::default() })
}

/// When the simplest IDX file fails, files whose headers cannot be misread tell why.
fn first_file(session: &mut Session, test: &Test, mnist: &str) -> Option<&'static str> {
    test.steps.first()?.lines()[0].ends_with(digits::SAMPLES[0].0).then_some(())?;
    let mut reads = |name: &str, then: &str, expected| {
        let line = session.first_line(format!("load_idx x {mnist}/{name}\n{then}print x"));
        session::is_right(&Question::new("print x", expected), line)
    };
    if reads("either-way.idx", "slice x x 0 0 2 1\n", "1 2 1 2") {
        stages::mistake("idx-header")
    } else if reads("no-axes.idx", "", "0 7") {
        Some(
            "`load_idx` reads a file with no axes, so it opens the file, but it misreads the \
                sizes or the values after them. Each size takes 4 bytes, the most significant \
                first, and each value 1.",
        )
    } else {
        Some(
            "`load_idx` fails on even the simplest files. Check first that the file opened: the \
                path is the rest of the line, without the space before it or the line's end. \
                Then check that the fourth byte is taken for the number of axes, that the values \
                start 4 bytes an axis after it, and that they are kept as they are.",
        )
    }
}

/// Why no run could end with this accuracy, however well or badly it learnt.
fn odd_accuracy(share: f64) -> Option<&'static str> {
    if share > 1.0 {
        Some(
            "`train_mnist` must answer with a share, from 0 to 1, and not a count or a percentage.",
        )
    } else if !is_share_of_tests(share) {
        Some(
            "`train_mnist` answered with a number that no count of the 10,000 test images gives. \
                Measure on the t10k files and not the training ones, count every image once, and \
                do not average the accuracies of batches.",
        )
    } else {
        None
    }
}
