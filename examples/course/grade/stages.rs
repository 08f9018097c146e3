//! The stages, and the reading of the files in `stages/`.

/// A group of tests that one chapter of the book prepares for.
#[allow(missing_docs)]
pub struct Stage {
    pub number: usize,
    pub name: &'static str,
    pub chapter: &'static str,
    pub text: &'static str,
}

macro_rules! stages {
    ($($number:literal $file:literal $name:literal $chapter:literal)*) => {[$(Stage {
        number: $number,
        name: $name,
        chapter: $chapter,
        text: include_str!(concat!("stages/", $file, "-", $name, ".txt")),
    }),*]};
}

/// The stages of part one, in order.
pub static STAGES: [Stage; 12] = stages! {
    1 "01" "scalars" "A scalar engine"
    2 "02" "views" "Storage and strides"
    3 "03" "broadcasting" "Broadcasting"
    4 "04" "reductions" "Reductions and indexing"
    5 "05" "matmul" "The matrix product"
    6 "06" "backward" "Step 1: backward functions"
    7 "07" "engine" "Step 8: backprop"
    8 "08" "ops" "Step 9: the other ops"
    9 "09" "training" "Step 11: the parts of a training loop"
    10 "10" "mnist" "Step 12: MNIST"
    11 "11" "mnist-run" "Step 12: MNIST"
    12 "12" "second" "Gradients of gradients"
};

/// The stages of part two, in order.
pub static PART_TWO: [Stage; 7] = stages! {
    13 "13" "speed" "Speed"
    14 "14" "adam" "Momentum and Adam"
    15 "15" "conv" "Convolution"
    16 "16" "cnn-run" "A CNN on MNIST"
    17 "17" "transformer" "Tokens, softmax and layer norm"
    18 "18" "gpt-run" "Training and sampling"
    19 "19" "gpt2" "The real GPT-2"
};

/// The stages of both parts, in order.
pub fn all() -> impl Iterator<Item = &'static Stage> {
    STAGES.iter().chain(&PART_TWO)
}

/// The group of tests whose graphs are too large to experiment on.
pub const LARGE: &str = "step 8: large graphs";

/// A small program, and what it should answer.
#[derive(Default)]
pub struct Test {
    /// What it tests, in plain words.
    pub title: &'static str,
    /// The part of the stage that it belongs to, if the stage has parts.
    pub group: &'static str,
    /// The rule that it was written to check, in words.
    pub rule: Option<&'static str>,
    /// The program.
    pub steps: Vec<Step>,
    /// The likely mistake if the learner's program dies here.
    pub if_crash: Option<&'static str>,
    /// The likely mistake if it takes too long.
    pub if_hang: Option<&'static str>,
    /// A possible mistake, if a wrong answer is none of the known ones.
    pub if_wrong: Option<&'static str>,
}

/// A piece of a test.
pub enum Step {
    /// A command that has no answer.
    Tell(&'static str),
    /// Such commands, sent this many times over.
    Repeat(usize, Vec<&'static str>),
    /// A command that has an answer.
    Ask(Question),
}

/// A command that has an answer.
pub struct Question {
    /// What is sent.
    pub line: &'static str,
    /// The right answer, or `>= BOUND`, or `== ANSWER` if six digits must be right.
    pub expected: &'static str,
    /// Mistakes, each with the answer that it leads to.
    pub known: Vec<(&'static str, &'static str)>,
}

/// What a command means.
#[allow(missing_docs)]
pub struct Definition {
    pub stage: &'static str,
    pub usage: &'static str,
    pub meaning: &'static str,
}

impl Stage {
    /// The stage with this name, or the one in part one with this number.
    pub fn find(word: &str) -> Option<&'static Self> {
        all().find(|stage| {
            stage.name == word || stage.part() == 1 && word.parse() == Ok(stage.number)
        })
    }

    /// Which part of the course it belongs to: 1 or 2.
    pub fn part(&self) -> usize {
        if self.number <= STAGES.len() { 1 } else { 2 }
    }

    /// The text that holds its chapter.
    pub fn book(&self) -> &'static str {
        if self.part() == 1 { "NOTES.md" } else { "examples/course/PART2.md" }
    }

    /// Whether this trains a model, so that `--quick` leaves it out.
    pub fn is_run(&self) -> bool {
        self.name.ends_with("-run")
    }

    /// Whether this is the stage of that name, or a later one.
    pub fn has_reached(&self, name: &str) -> bool {
        Self::find(name).is_some_and(|stage| stage.number <= self.number)
    }

    /// Whether this is part one's training run.
    pub fn is_long(&self) -> bool {
        self.name == "mnist-run"
    }

    /// Whether this runs only when it is asked for by name or number.
    pub fn is_optional(&self) -> bool {
        matches!(self.name, "second" | "gpt2")
    }

    /// The tests, smallest first. Panics if the file, which is compiled in, is malformed.
    pub fn tests(&self) -> Vec<Test> {
        let mut tests: Vec<Test> = Vec::new();
        let (mut lines, mut group) = (content(self.text), "");
        while let Some(line) = lines.next() {
            if let Some(name) = line.strip_prefix("group ") {
                group = name;
            } else if let Some(title) = line.strip_prefix("test ") {
                tests.push(Test { title, group, ..Test::default() });
            } else if tests.last_mut().and_then(|test| test.read(line, &mut lines)).is_none() {
                panic!("stage {}: this line is out of place: {line}", self.name);
            }
        }
        tests
    }
}

impl Test {
    /// The lines of its steps, once each.
    pub fn lines(&self) -> impl Iterator<Item = &'static str> {
        self.steps.iter().flat_map(Step::lines).copied()
    }

    fn read(
        &mut self,
        line: &'static str,
        later: impl Iterator<Item = &'static str>,
    ) -> Option<()> {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("!crash", id) => self.if_crash = Some(id),
            ("!hang", id) => self.if_hang = Some(id),
            ("!rule", text) => self.rule = Some(text),
            ("?", id) => self.if_wrong = Some(id),
            ("repeat", times) => {
                let body = later.take_while(|&line| line != "end").collect();
                self.steps.push(Step::Repeat(times.parse().ok()?, body));
            }
            (sign @ ("=" | ">=" | "=="), rest) => {
                let expected = if sign == "=" { rest } else { line };
                let Step::Tell(line) = self.steps.pop()? else { return None };
                self.steps.push(Step::Ask(Question::new(line, expected)));
            }
            ("!", rest) => {
                let Step::Ask(question) = self.steps.last_mut()? else { return None };
                question.known.push(rest.split_once(' ')?);
            }
            _ => self.steps.push(Step::Tell(line)),
        }
        Some(())
    }
}

impl Question {
    /// A question with no known wrong answers.
    pub fn new(line: &'static str, expected: &'static str) -> Self {
        Self { line, expected, known: Vec::new() }
    }
}

impl Step {
    /// The lines of this step, once each.
    pub fn lines(&self) -> &[&'static str] {
        match self {
            Self::Tell(line) | Self::Ask(Question { line, .. }) => std::slice::from_ref(line),
            Self::Repeat(_, body) => body,
        }
    }
}

/// The first word of a line.
pub fn command_of(line: &str) -> &str {
    line.split(' ').next().unwrap_or(line)
}

/// Every command's definition, in the order of the stages.
pub fn definitions() -> impl Iterator<Item = Definition> {
    content(include_str!("stages/commands.txt")).map(|line| {
        let mut fields = line.splitn(3, " | ");
        let mut field = || fields.next().expect("a definition has three fields");
        Definition { stage: field(), usage: field(), meaning: field() }
    })
}

/// What the mistake with this id is, and how to mend it.
pub fn mistake(id: &str) -> Option<&'static str> {
    content(include_str!("stages/mistakes.txt"))
        .find_map(|line| line.strip_prefix(id)?.strip_prefix(": "))
}

fn content(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}
