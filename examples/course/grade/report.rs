//! What the grader says. All text from the learner's program passes through [`clip`].

use super::checklist::{Mark, row, section, wrap};
use super::common::terminal::{Colour, Ink, commas, escape};
use super::diagnose::{Finding, likeness};
use super::judge::{Failure, Fault, Learner, Outcome};
use super::leak::Leak;
use super::platform::death;
use super::reply::{Reply, first_difference, misprint};
use super::stages::{self, Definition, Question, Stage, Step, Test, command_of};

const LIKELY: &str = "The likely mistake";
const GUESS: &str = "One thing to check";
/// How many values of an array are shown.
const MOST_VALUES: usize = 12;
/// Most tests stay whole within this, so that they can be pasted into a program.
const LONGEST_COMMAND: usize = 156;
/// How many lines of standard error are shown, for a stage that failed and for one that passed.
const ERROR_LINES: [usize; 2] = [20, 3];

/// The lines for a stage's groups of tests, of which the one at `failed` was the last to run.
pub fn groups(colour: Colour, groups: &[&str], failed: usize) -> Vec<String> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for group in groups.chunk_by(|a, b| a == b) {
        let mark = match failed.checked_sub(start) {
            None => Mark::NotRun,
            Some(passed) if passed < group.len() => Mark::Failed,
            Some(_) => Mark::Passed,
        };
        lines.push(format!("    {}", row(colour, mark, group[0], "")));
        start += group.len();
    }
    if groups.contains(&"") { Vec::new() } else { lines }
}

/// The report on an engine whose memory grows, in rounds of these lines.
pub fn leak(colour: Colour, leak: &Leak) -> String {
    let test = section(colour, &format!("Test: {}", leak.title), &leak.lines);
    format!("{test}\n{}", section(colour, LIKELY, &wrap(&leak.cause, 0)))
}

/// The warning before the real run.
pub fn long_run(stage: &Stage, learner: &Learner) -> String {
    let minutes = learner.limit(stage).as_secs() / 60;
    format!(
        "     The real run takes plain C++ about 20 seconds, and is stopped after {minutes} minutes.\n     --quick leaves it out."
    )
}

/// The note beside a stage that passed.
pub fn passed(stage: &Stage, tests: usize, outcome: &Outcome) -> String {
    if stage.is_long() {
        format!("test accuracy {}", clip(&outcome.last_answer, 20))
    } else {
        format!("{tests} passed")
    }
}

/// The last lines of standard error, to go under a stage that passed.
pub fn chatter(colour: Colour, errors: &str) -> Vec<String> {
    let faint = |line| colour.paint(Ink::Faint, format!("     | {line}"));
    last_lines(errors, ERROR_LINES[1]).into_iter().map(faint).collect()
}

/// The last word, when all of `stages` passed.
pub fn success(stages: &[&Stage]) -> String {
    let (last, is_whole) = (stages[stages.len() - 1], stages.len() > 1);
    let place = |stage: &Stage| format!("\"{}\" in {}", stage.chapter, stage.book());
    let news = match stages::all()
        .find(|next| next.number > last.number && next.part() == last.part())
    {
        Some(next) if next.is_optional() => {
            let built = if last.part() == 1 { "an autograd" } else { "a GPT" };
            let praise = if is_whole { format!(" You have built {built}.") } else { String::new() };
            format!("{praise}\nOne more stage is optional, --stage {}: {}.", next.name, place(next))
        }
        Some(next) => return format!("\nPassed. Next is {}: {}.", next.name, place(next)),
        None => String::new(),
    };
    format!("\nPassed.{news}{}", if last.part() == 1 { ONWARD } else { "" })
}

const ONWARD: &str = "\nPart two goes on to a CNN and a GPT, in your engine. Read\n\
    examples/course/PART2.md, and grade it with --part 2.";

/// The definitions of the commands that `stages` bring in.
pub fn commands(colour: Colour, stages: &[&Stage]) -> String {
    let mut parts = vec![section(colour, "The language", &wrap(LANGUAGE, 0))];
    for stage in stages {
        let mut body = define(colour, stages::definitions().filter(|d| d.stage == stage.name));
        if body.is_empty() {
            body = format!("No new command. See \"{}\" in {}.", stage.chapter, stage.book());
        }
        parts.push(section(colour, &format!("The {} stage", stage.name), &body));
    }
    parts.join("\n").trim_start().into()
}

const LANGUAGE: &str = "Each line is a command and its arguments, with a space between words. A \
    command that makes a value gives it the name in its second word, and names may be reused. A \
    command that answers prints exactly one line and flushes it; the others print nothing. To a \
    command that you have not built, answer `unknown COMMAND`. A SHAPE is the number of axes and \
    then each size, so `2 2 3` is a 2×3 matrix and `0` is a single number. A LIST is a count and \
    then the items. An ARRAY is a SHAPE and then the values in row-major order, to 6 or more \
    significant digits. Exit when the input ends.";

/// The steps of `test` as far as its failure, and the question that failed, if one did.
fn up_to<'a>(test: &'a Test, failure: &Failure) -> (&'a [Step], Option<&'a Question>) {
    let steps = &test.steps[..failure.step.map_or(test.steps.len(), |step| step + 1)];
    match failure.step.map(|step| &steps[step]) {
        Some(Step::Ask(question)) => (steps, Some(question)),
        _ => (steps, None),
    }
}

/// A second failing program, and what went wrong in it.
pub fn example(colour: Colour, test: &Test, failure: &Failure) -> String {
    let (steps, question) = up_to(test, failure);
    let happened = what_happened(colour, question, &failure.fault);
    format!("{}\n\n{happened}", program(colour, steps, question.is_some()))
}

/// The chapter to read. Some stages cover several of the book's steps.
fn chapter(stage: &Stage, test: &Test, culprit: Option<&str>) -> &'static str {
    match (stage.name, culprit, test.group.split(':').next()) {
        ("training", Some("linear"), _) | ("training", _, Some("step 10")) => {
            "Step 10: parameters and modules"
        }
        ("engine", _, Some("step 5")) => "Step 5: the tensor",
        ("engine", _, Some("steps 6 and 7")) => "Step 7: one wrapper for every op",
        ("transformer", Some("attention"), _) | ("transformer", None, Some("attention")) => {
            "Attention"
        }
        ("transformer", Some("block" | "gpt" | "gpt_step"), _)
        | ("transformer", None, Some("block" | "gpt" | "gpt_step")) => "A GPT",
        _ => stage.chapter,
    }
}

/// The failing test, what went wrong in it, and where to look. `example` may be empty.
pub fn failure(
    colour: Colour,
    stage: &Stage,
    test: &Test,
    failure: &Failure,
    finding: Option<&Finding>,
    example: &str,
    errors: &str,
) -> String {
    let (steps, question) = up_to(test, failure);
    let heading = match finding {
        Some(Finding { is_unbuilt: true, .. }) => "What to build next",
        Some(Finding { is_guess: true, .. }) => GUESS,
        _ => LIKELY,
    };
    let paragraphs = finding.iter().flat_map(|finding| finding.text.split("\n\n"));
    let paragraphs = paragraphs.map(str::trim).filter(|text| !text.is_empty());
    let mut paragraphs = Vec::from_iter(paragraphs.map(|text| wrap(text, 0)));
    let mut hint = finding.and_then(|finding| finding.hint).map(|text| wrap(text, 0));
    paragraphs.extend(hint.take_if(|_| heading == GUESS));
    let is_unbuilt = finding.is_some_and(|finding| finding.is_unbuilt);
    let happened =
        if is_unbuilt { String::new() } else { what_happened(colour, question, &failure.fault) };
    // A signal, or on Windows a code below 0, is the system's doing and not the program's.
    let is_crash =
        matches!(failure.fault, Fault::Ended(status) if status.code().is_none_or(|code| code < 0));
    let culprit = finding.and_then(|finding| finding.op);
    let is_culprit = |definition: &Definition| Some(command_of(definition.usage)) == culprit;
    let definitions = match stages::definitions().find(is_culprit) {
        Some(definition) => vec![definition],
        None => involved(stage, steps, &failure.fault),
    };
    let sections = [
        (&*format!("Test: {}", test.title), program(colour, steps, question.is_some())),
        ("What happened", happened),
        ("Your program's standard error", last_lines(errors, ERROR_LINES[0]).join("\n")),
        ("A small program that shows it", if is_unbuilt { String::new() } else { example.into() }),
        (heading, paragraphs.join("\n\n")),
        (GUESS, hint.unwrap_or_default()),
        (
            "To find the line",
            if is_crash && !is_unbuilt { wrap(SANITIZERS, 0) } else { String::new() },
        ),
        ("Definitions", define(colour, definitions.into_iter())),
        ("Read", format!("\"{}\" in {}", chapter(stage, test, culprit), stage.book())),
    ];
    let filled = sections.iter().filter(|(_, body)| !body.is_empty());
    filled.map(|(heading, body)| section(colour, heading, body)).collect::<Vec<_>>().join("\n")
}

fn program(colour: Colour, steps: &[Step], ends_in_failure: bool) -> String {
    let mut lines = Vec::new();
    for (position, step) in steps.iter().enumerate() {
        match step {
            Step::Tell(line) => lines.push(clip(line, LONGEST_COMMAND)),
            Step::Repeat(times, body) => {
                lines.push(colour.paint(Ink::Faint, format!("({} times:)", commas(*times))));
                lines.extend(body.iter().map(|line| format!("    {}", clip(line, 72))));
            }
            Step::Ask(question) => {
                let note = if ends_in_failure && position + 1 == steps.len() {
                    colour.paint(Ink::Red, "← here")
                } else {
                    colour.paint(Ink::Green, format!("✓ {}", clip(question.expected, 40)))
                };
                lines.push(format!("{:24}  {note}", clip(question.line, 76)));
            }
        }
    }
    lines.join("\n")
}

/// A fault, in words. `question` is what was being asked.
pub fn what_happened(colour: Colour, question: Option<&Question>, fault: &Fault) -> String {
    let quote = |lines: &[String]| -> String {
        lines.iter().take(6).map(|line| format!("\n  | {}", clip(line, 72))).collect()
    };
    let say = |text: String| wrap(&text, 0);
    match (fault, question) {
        (Fault::Wrong(yours), _) => {
            let right = question.expect("only a question has an answer").right();
            let is_of_values = question.is_some_and(|q| command_of(q.line) != "needs_grad");
            let how = likeness::between(&right, yours).into_iter().next();
            let is_telling = |how: &String| !how.contains("all 0") && how != likeness::WHOLE;
            let how = how.filter(|how| is_of_values && how.contains("values") && is_telling(how));
            compare(colour, &right, yours)
                + &how.map_or(String::new(), |how| format!("\n{}", say(format!("Here {how}."))))
        }
        (Fault::Rubbish(line, why), _) => {
            let expected = question.map_or("", |question| question.expected);
            let lines = format!("expected  {}\nyours     {}", clip(expected, 66), clip(line, 66));
            let has_words = line.split_whitespace().any(|word| word.parse::<f64>().is_err());
            let hint = if has_words && misprint(line).is_none() { DEBUGGING } else { "" };
            format!("{lines}\n{}", say(format!("That is not an answer. {why} {hint}")))
        }
        (Fault::Unknown(command), _) => {
            say(format!("Your program does not know `{}` yet. Build it next.", clip(command, 40)))
        }
        (Fault::Extra(lines), _) => {
            let due = if question.is_some() { "one was" } else { "none was" };
            let rule = "Only a command that answers may print, and then just one line.";
            let count = lines.len();
            say(format!("Your program printed {count} line(s) where {due} due. {rule} {DEBUGGING}"))
                + &quote(lines)
        }
        (Fault::Flood(stream), _) => say(format!(
            "Your program flooded its {stream}, and was stopped. Look for a loop that prints and \
             never ends, even when the input does."
        )),
        (Fault::Ended(status), Some(_)) if status.success() => say(
            "Your program exited before it answered. It must keep reading until its input ends."
                .into(),
        ),
        (Fault::Ended(status), Some(_)) => say(format!(
            "Your program {} before it answered. The fault may be in any command since its last answer.",
            death(*status)
        )),
        (Fault::Ended(status), None) => say(format!(
            "The answers were right, but then your program {}: at the `reset` that frees this \
             test's values, or at the end of its input.",
            death(*status)
        )),
        (Fault::Hung(limit), Some(_)) => say(format!(
            "Your program gave no answer in {} seconds, and was stopped. It is stuck, or it prints \
             nothing for this command. If it is only slow, raise --patience.",
            limit.as_secs()
        )),
        (Fault::Hung(_), None) => {
            say("The answers were right, but your program did not exit when its input ended."
                .into())
        }
        (Fault::Unflushed(limit), _) => say(format!(
            "Your program was silent for {} seconds, and answered only when its input was closed. \
             End each answer with a newline and flush it: std::endl in C++, fflush(stdout) in C, \
             flush=True in Python. Answer each line before you read the next.",
            limit.as_secs()
        )),
    }
}

const SANITIZERS: &str = "Give your program this test's lines in a debugger. In C or C++, build \
    it with -g -fsanitize=address,undefined, and it will name the line.";
const DEBUGGING: &str = "Debugging output belongs on standard error.";

/// "expected" over "yours", with the values in columns and the first difference marked.
fn compare(colour: Colour, expected: &Reply, yours: &Reply) -> String {
    if let Reply::Precisely(right) = expected {
        return compare(colour, right, yours) + "\nHere six significant digits must be right.";
    }
    let difference = match (expected, yours) {
        (Reply::Array(shape, a), Reply::Array(other, b)) if shape == other => {
            first_difference(a, b).map(|position| (shape, position))
        }
        _ => None,
    };
    let position = difference.map_or(0, |(_, position)| position);
    let mut count = MOST_VALUES;
    let (rows, widths, first) = loop {
        let first = if position < count { 0 } else { position - count / 2 };
        let rows = [expected, yours].map(|reply| cells(reply, first, count));
        let width = |column: usize| {
            rows.iter().filter_map(|row| row.get(column)).map(|cell| length(cell)).max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        if count == 1 || widths.iter().map(|width| width + 1).sum::<usize>() <= 68 {
            break (rows, widths, first);
        }
        count -= 1;
    };
    let [expected_row, your_row] = rows.map(|row| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$} "));
        cells.collect::<String>().trim_end().to_owned()
    });
    let (top, bottom) = (colour.paint(Ink::Green, expected_row), colour.paint(Ink::Red, your_row));
    let text = format!("expected  {top}\nyours     {bottom}");
    match (difference, expected, yours) {
        (Some((shape, _)), ..) if !shape.is_empty() => {
            let column = 1 + usize::from(first > 0) + position - first;
            let indent = 10 + widths[..column].iter().map(|width| width + 1).sum::<usize>();
            let index = index_of(position, shape);
            format!("{text}\n{:indent$}^\nThe first difference is at index {index:?}.", "")
        }
        (None, Reply::Array(shape, _), Reply::Array(other, _)) if shape != other => {
            text + "\nThe shapes differ."
        }
        (_, Reply::AtLeast(_), Reply::Number(yours)) if *yours > 1.0 => {
            text + "\nAn accuracy is a share, from 0 to 1."
        }
        _ => text,
    }
}

fn length(text: &str) -> usize {
    text.chars().count()
}

/// The words of a reply, with at most `count` of an array's values, from position `first` on.
fn cells(reply: &Reply, first: usize, count: usize) -> Vec<String> {
    match reply {
        Reply::None => vec!["none".into()],
        Reply::Number(value) => vec![number(*value)],
        Reply::Precisely(reply) => cells(reply, first, count),
        Reply::AtLeast(bound) => vec![format!("at least {bound}")],
        Reply::Array(shape, values) => {
            let mut cells = vec![format!("shape {}, values", clip(&format!("{shape:?}"), 30))];
            cells.extend((first > 0).then(|| "…".into()));
            cells.extend(values.iter().skip(first).take(count).map(|&value| number(value)));
            cells.extend((values.len() > first + count).then(|| "…".into()));
            cells
        }
    }
}

/// To six significant digits.
fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    let is_plain = rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs());
    if is_plain { rounded.to_string() } else { format!("{rounded:e}") }
}

fn index_of(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (axis, size) in shape.iter().enumerate().rev() {
        (position, index[axis]) = (position / size, position % size);
    }
    index
}

/// The commands to define: the unknown one, or else the test's new ones, or else all that it uses.
fn involved(stage: &Stage, steps: &[Step], fault: &Fault) -> Vec<Definition> {
    let used: Vec<&str> = match fault {
        Fault::Unknown(command) => vec![command],
        Fault::Flood(_) | Fault::Unflushed(_) => vec![],
        _ => steps.iter().flat_map(Step::lines).map(|line| command_of(line)).collect(),
    };
    let (new, old): (Vec<_>, Vec<_>) = stages::definitions()
        .filter(|definition| used.contains(&command_of(definition.usage)))
        .partition(|definition| definition.stage == stage.name);
    if new.is_empty() { old } else { new }
}

/// Each command with its meaning.
pub fn define(colour: Colour, definitions: impl Iterator<Item = Definition>) -> String {
    let entry =
        |d: Definition| format!("{}\n{}\n", colour.paint(Ink::Cyan, d.usage), wrap(d.meaning, 4));
    definitions.map(entry).collect()
}

/// The last `count` lines of `text`, made safe for a terminal.
pub fn last_lines(text: &str, count: usize) -> Vec<String> {
    let lines: Vec<&str> = text.trim_end().lines().collect();
    let skipped = lines.len().saturating_sub(count);
    let shown = lines[skipped..].iter().map(|line| clip(&line.replace('\t', "    "), 300));
    (skipped > 0).then(|| "…".into()).into_iter().chain(shown).collect()
}

/// `text` made safe for a terminal, and cut to `most` characters.
pub fn clip(text: &str, most: usize) -> String {
    let text = escape(&text.chars().take(most + 1).collect::<String>());
    if length(&text) <= most { text } else { text.chars().take(most - 1).chain(['…']).collect() }
}
