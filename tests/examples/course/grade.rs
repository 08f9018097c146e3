//! The grader: its stage files, its own answers, and what it says to programs that misbehave.

use std::fs;
use std::path::Path;

use crate::programs::grade::answer::Engine;
use crate::programs::grade::common::Stop;
use crate::programs::grade::flags::{Task, parse};
use crate::programs::grade::stages::{STAGES, Stage, Step, all, command_of, definitions, mistake};
use crate::programs::grade::{digits, random, report, start};
use crate::{folder, words};

#[test]
fn every_mistake_that_a_test_names_is_described() {
    for test in all().flat_map(|stage| stage.tests()) {
        let mut ids =
            Vec::from_iter([test.if_crash, test.if_hang, test.if_wrong].into_iter().flatten());
        for step in &test.steps {
            let Step::Ask(question) = step else { continue };
            for &(id, answer) in &question.known {
                let answer = question.read(answer).unwrap();
                assert!(!question.right().accepts(&answer), "{}: {id} passes", test.title);
                ids.push(id);
            }
        }
        for id in ids {
            assert!(mistake(id).is_some(), "{}: {id}", test.title);
        }
    }
}

#[test]
fn no_stage_uses_a_command_before_it_is_defined() {
    let mut defined = Vec::new();
    for stage in all() {
        let new = definitions().filter(|definition| definition.stage == stage.name);
        defined.extend(new.map(|definition| command_of(definition.usage)));
        for test in stage.tests() {
            assert!(matches!(test.steps.last(), Some(Step::Ask(_))), "{}", test.title);
            for line in test.steps.iter().flat_map(Step::lines) {
                assert!(defined.contains(&command_of(line)), "{}: {line}", stage.name);
            }
        }
    }
    assert_eq!(defined.len(), definitions().count());
}

#[test]
fn ndgrad_gives_pytorchs_answers_to_a_sample_of_the_random_programs() {
    let text = concat!(
        include_str!("../../../examples/course/grade/random/sample.txt"),
        include_str!("../../../examples/course/grade/random/sample_part2.txt"),
    );
    let tests = Stage { text, ..STAGES[0] }.tests();
    assert!(tests.len() > 100);
    for test in tests {
        let mut engine = Engine::default();
        for step in &test.steps {
            let answer = engine.run(step.lines()[0]).unwrap();
            if let Step::Ask(question) = step {
                let answer = question.read(&answer.unwrap()).unwrap();
                assert!(question.right().accepts(&answer), "{}: {}", test.title, question.line);
            }
        }
    }
}

#[test]
fn a_seed_gives_the_same_random_programs_and_another_gives_others() {
    let lines = |seed| {
        let tests = random::tests(Stage::find("matmul").unwrap(), seed);
        Vec::from_iter(tests.iter().flat_map(|test| &test.steps).map(|step| step.lines()[0]))
    };
    assert!(lines(1) == lines(1) && lines(1) != lines(2));
}

#[test]
fn every_chapter_that_a_stage_names_is_in_the_book() {
    let headings = include_str!("../../../NOTES.md").lines().filter(|line| line.starts_with('#'));
    let headings = Vec::from_iter(headings.map(|line| line.trim_start_matches(['#', ' '])));
    for stage in &STAGES {
        assert!(headings.contains(&stage.chapter), "{}", stage.chapter);
    }
}

#[test]
fn a_bad_line_is_explained_and_changes_nothing() {
    let mut engine = Engine::default();
    assert_eq!(engine.run("array x 1 2 3 4"), Ok(None));
    for (line, problem) in [
        ("array x 1 2 5", "a number is missing; the form is `array "),
        ("array x 1 2 5 6 7", "`7` is left over"),
        ("array x 1 two", "`two` is not a size"),
        ("expand x x 3 99999999 99999999 2", "is too big"),
        ("add x x y", "nothing is named `y`"),
        ("scalar_value x", "nothing is named `x`"),
        ("sgd 0.1 1 x", "`x` is not a leaf"),
        ("sum x x 1 0 2", "KEEPDIM is 0 or 1"),
        ("end_no_grad", "no `no_grad` is in force"),
    ] {
        let said = engine.run(line).unwrap_err();
        assert!(said.contains(problem), "{line}: {said}");
    }
    assert_eq!(engine.run("sin y x"), Ok(Some("unknown sin".into())));
    assert_eq!(engine.run(" print  x\r"), Ok(Some("1 2 3 4".into())));
}

#[test]
fn the_words_from_the_command_on_are_the_learners() {
    let Ok(Task::Grade(stages, learner)) = parse(words("--stage 7 ./engine --stage 2 --help"))
    else {
        panic!("this asks for grading")
    };
    assert_eq!(Vec::from_iter(stages.iter().map(|stage| stage.name)), ["engine"]);
    assert_eq!(learner.command, ["./engine", "--stage", "2", "--help"]);

    let Ok(Task::Grade(stages, learner)) = parse(words("--quick grade --answer")) else {
        panic!("this asks for grading")
    };
    assert_eq!(stages.last().unwrap().name, "mnist");
    assert_eq!(learner.command[0], std::env::current_exe().unwrap());

    for line in ["", "--stage 13 a", "--stage", "--start go a", "--start cpp", "--answer a", "-x a"]
    {
        assert!(matches!(parse(words(line)), Err(Stop::BadFlag(_))), "{line}");
    }
}

#[test]
fn the_optional_stage_runs_only_when_asked_for_and_is_told_of() {
    let stages = |line| match parse(words(line)) {
        Ok(Task::Grade(stages, _) | Task::Commands(stages)) => stages,
        _ => panic!("{line} names no stages"),
    };
    for (line, last) in
        [("a", "mnist-run"), ("--stage second a", "second"), ("--commands", "second")]
    {
        assert_eq!(stages(line).last().unwrap().name, last, "{line}");
    }
    let said = report::success(&stages("a"));
    assert!(
        said.contains("You have built an autograd") && said.contains("--stage second"),
        "{said}"
    );
}

#[test]
fn a_starter_never_overwrites() {
    let dir = folder("starter").join("my engine");
    let advice = start::STARTERS[0].write(&dir).unwrap();
    assert!(advice.contains("cargo run --example grade -- "), "{advice}");
    fs::write(dir.join("engine.cpp"), "mine").unwrap();
    assert!(matches!(start::STARTERS[0].write(&dir), Err(Stop::Failed(_))));
    assert_eq!(fs::read_to_string(dir.join("engine.cpp")).unwrap(), "mine");
}

#[test]
fn digits_are_unpacked_whole_or_not_at_all() {
    let dir = folder("unpacking");
    let packed = Path::new("examples/mnist/data/t10k-labels-idx1-ubyte.gz");
    let (cut, to) = (dir.join("cut.gz"), dir.join("out/labels"));
    let Err(Stop::Failed(message)) = digits::unpack(&cut, &to) else { panic!("it is absent") };
    assert!(message.contains("published package"), "{message}");

    fs::write(&cut, &fs::read(packed).unwrap()[..2000]).unwrap();
    assert!(digits::unpack(&cut, &to).is_err());
    assert_eq!(fs::read_dir(dir.join("out")).unwrap().count(), 0);

    digits::unpack(packed, &to).unwrap();
    assert_eq!(fs::read(&to).unwrap()[..11], [0, 0, 8, 1, 0, 0, 0x27, 0x10, 7, 2, 1]);
}

/// Programs to grade, as shell scripts.
#[cfg(unix)]
mod programs {
    use std::time::Duration;
    use std::{env, io, process};

    use super::*;
    use crate::programs::grade::common::terminal::Colour;
    use crate::programs::grade::judge::Learner;
    use crate::programs::grade::{answer, grade};

    /// Seconds that no test should ever wait for.
    const AMPLE: u64 = 60;

    /// Whether the script passes, and the report, with its lines joined by single spaces.
    fn graded(stages: &[&Stage], script: &str, seconds: u64) -> (bool, String) {
        let mut command = Vec::from(["sh", "-c", script].map(Into::into));
        command.push(env::current_exe().unwrap().into());
        let learner = Learner::new(command, Duration::from_secs(seconds), 0);
        let mut report = String::new();
        let passed = grade(stages, &learner, Colour(false), |text| report += &(text + "\n"));
        (passed.unwrap(), report.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn the_graders_own_answers_pass_every_quick_stage() {
        // This test starts itself again as the program. The harness has standard output, so the
        // answers go to standard error, and the shell puts them right.
        if env::var_os("NDGRAD_TEST_ANSWER").is_some() {
            process::exit(i32::from(!answer::serve(io::stdin().lock(), io::stderr())));
        }
        let script =
            "NDGRAD_TEST_ANSWER=1 exec \"$0\" --nocapture own_answers_pass 2>&1 >/dev/null";
        let quick = Vec::from_iter(STAGES.iter().filter(|stage| !stage.is_long()));
        let (passed, report) = graded(&quick, script, AMPLE);
        assert!(passed && report.matches('✓').count() == 11, "{report}");
    }

    /// The report on ndgrad's own engine, when a `case` of the shell tampers with each command `c`.
    fn tampered(stage: &str, cases: &str) -> String {
        let script = format!(
            "while read c rest; do case $c in {cases} esac; echo $c $rest; done | \
             NDGRAD_TEST_ANSWER=1 \"$0\" --nocapture own_answers_pass 2>&1 >/dev/null"
        );
        let (passed, report) = graded(&[Stage::find(stage).unwrap()], &script, AMPLE);
        assert!(!passed, "{report}");
        report
    }

    #[test]
    fn a_mistake_that_no_test_lists_is_caught_shrunk_and_named() {
        // A mean of three axes at once, with keepdim, becomes a sum.
        let report =
            tampered("reductions", "mean) case $rest in *' '*' 3 '*' '*' '*' 1') c=sum;; esac;;");
        for part in [
            "✓ getitem ✓ more axes ✗ random programs",
            "made as small as it would go",
            "The likely mistake The forward value of `mean` is wrong.",
            "KEEPDIM is 1",
            "as if not divided by a count",
        ] {
            assert!(report.contains(part), "{part}: {report}");
        }
    }

    #[test]
    fn an_op_with_no_gradient_yet_is_what_to_build_next() {
        let constant = "neg) echo neg $rest; set -- $rest; c=detach; rest=\"$1 $1\"; \
             cut=1;; reset) cut=;; backward_with) [ $cut ] && exit;;";
        let report = tampered("ops", constant);
        assert!(report.contains("What to build next `neg` gives a constant"), "{report}");
        assert!(!report.contains("What happened"), "{report}");
    }

    #[test]
    fn a_misprinted_number_is_not_taken_for_debugging_output() {
        for (answer, advice) in [("1 2 3,0000 4,0000", "with a comma"), ("1 2 3-4", "run together")]
        {
            let report = fails_with(&on_print(&format!("echo {answer}")), AMPLE, advice);
            assert!(!report.contains("Debugging"), "{report}");
        }
    }

    const SMALL: Stage = Stage {
        number: 2,
        name: "views",
        chapter: "Storage and strides",
        text: "test first\nrepeat 3\narray x 1 2 3 4\nend\nprint x\n= 1 2 3 4\n\
               test second\nprint x\n= 1 2 3 4\n",
    };

    /// A script that runs `action` for each `print`.
    fn on_print(action: &str) -> String {
        format!("while read c rest; do if [ $c = print ]; then {action}; fi; done")
    }

    #[track_caller]
    fn fails_with(script: &str, seconds: u64, expected: &str) -> String {
        let (passed, report) = graded(&[&SMALL], script, seconds);
        assert!(!passed && report.contains(expected), "{report}");
        report
    }

    #[test]
    fn rounding_passes_and_debugging_output_is_shown() {
        let (passed, report) =
            graded(&[&SMALL], &on_print("echo hm >&2; echo 1 2 3.00001 4e0"), AMPLE);
        assert!(passed && report.starts_with("✓ views 2 passed | hm"), "{report}");
    }

    #[test]
    fn a_wrong_answer_is_shown_with_its_program_and_chapter() {
        let shown = "expected shape [2], values 3 4 yours shape [2], values 3 4.1 ^ \
                     The first difference is at index [1].";
        let report = fails_with(&on_print("echo 1 2 3 4.1"), AMPLE, shown);
        for part in
            ["Test: first (3 times:) array x 1 2 3 4 print x ← here", "\"Storage and strides\""]
        {
            assert!(report.contains(part), "{report}");
        }
        fails_with(&on_print("echo 2 1 2 3 4"), AMPLE, "The shapes differ.");
        fails_with(&on_print("echo 1 2 3 nan"), AMPLE, "values 3 NaN");
    }

    #[test]
    fn a_known_wrong_answer_names_its_mistake() {
        let id = STAGES.iter().flat_map(Stage::tests).find_map(|test| test.if_wrong).unwrap();
        let text = format!("test t\nprint x\n= 0 1\n! {id} 0 2\n!crash {id}\n? {id}\n").leak();
        let stage = Stage { text, ..SMALL };
        for (action, heading) in [
            ("echo 0 2", "The likely mistake"),
            ("exit 3", "The likely mistake"),
            ("echo 0 3", "One thing to check"),
        ] {
            let (_, report) = graded(&[&stage], &on_print(action), AMPLE);
            let (_, advice) = report.split_once(heading).expect(&report);
            assert!(advice.contains(mistake(id).unwrap()), "{report}");
        }
    }

    #[test]
    fn a_missing_program_is_named() {
        let learner = Learner::new(vec!["./no-such-engine".into()], Duration::ZERO, 0);
        let outcome = grade(&[&SMALL], &learner, Colour(false), drop);
        let Err(Stop::Failed(message)) = outcome else { panic!("{outcome:?}") };
        assert!(message.starts_with("cannot start ./no-such-engine: there is no such program"));
    }

    #[test]
    fn a_program_that_ends_too_soon_is_told_how() {
        fails_with("kill -s KILL $$", AMPLE, "crashed with signal 9 (SIGKILL) before it answered");
        fails_with("true", AMPLE, "exited before it answered");
        let report = fails_with(r"printf 'oh\033[2J' >&2; exit 3", AMPLE, "exited with code 3");
        assert!(report.contains(r"standard error oh\u{1b}[2J"), "{report}");
    }

    #[test]
    fn a_crash_while_freeing_is_laid_to_the_test_before() {
        let script = "while read c rest; do case $c$used in print) echo 1 2 3 4; used=1;; \
                      reset1) exit 3;; esac; done";
        let report = fails_with(script, AMPLE, "at the `reset` that frees");
        assert!(report.contains("Test: first"), "{report}");
    }

    #[test]
    fn a_hang_is_stopped_with_its_children_though_it_reads_nothing() {
        // The child holds a named pipe open, so reading that to its end waits for the child's death.
        let pipe = folder("hang").join("pipe");
        assert!(process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let script = format!("sleep 600 >'{}' & wait", pipe.display());
        let reader = std::thread::spawn(|| fs::read(pipe));
        let text = "test t\nrepeat 10000\narray x 1 2 3 4\nend\nprint x\n= 1 2 3 4\n";
        let (passed, report) = graded(&[&Stage { text, ..SMALL }], &script, 1);
        assert!(!passed && report.contains("gave no answer in"), "{report}");
        reader.join().unwrap().unwrap();
    }

    #[test]
    fn an_answer_held_back_is_told_from_a_hang() {
        fails_with("cat >/dev/null; echo 1 2 3 4", 1, "only when its input was closed");
    }

    #[test]
    fn a_flood_is_stopped() {
        fails_with("yes", AMPLE, "flooded its standard output");
        fails_with("yes 1 2 3 4", AMPLE, "flooded its standard output");
        fails_with("cat /dev/zero", AMPLE, "flooded its standard output");
        fails_with("yes >&2", AMPLE, "flooded its standard error");
    }

    #[test]
    fn rubbish_and_extra_lines_are_quoted_safely() {
        fails_with(
            &on_print(r"printf '\033[2J\377\n'"),
            AMPLE,
            "yours \\u{1b}[2J\u{fffd} That is not",
        );
        fails_with(&on_print("echo 1 2 3"), AMPLE, "calls for 2 value(s), and it gives 1");
        fails_with(&on_print("echo 3 4"), AMPLE, "does not start with a shape");
        fails_with(&on_print("echo here; echo 1 2 3 4"), AMPLE, "2 line(s) where one was due");
        fails_with(&on_print("echo 1 2 3 4; echo 1 2 3 4"), AMPLE, "where none was due");
    }

    #[test]
    fn an_unknown_command_is_defined() {
        let usage = definitions().find(|d| command_of(d.usage) == "permute").unwrap().usage;
        let expected = format!("does not know `permute` yet. Build it next. Definitions {usage}");
        fails_with(&on_print("echo unknown permute"), AMPLE, &expected);
    }
}
