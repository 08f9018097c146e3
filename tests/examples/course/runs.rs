//! The stages that the grader drives itself. `tests/grade/runs.py` puts the C++ through them.

use std::path::Path;

use crate::programs::grade::answer::Engine;
use crate::programs::grade::common::Stop;
use crate::programs::grade::flags::{Task, parse};
use crate::programs::grade::runs::speed::{Speeds, rungs};
use crate::programs::grade::runs::talk::{self, Trouble};
use crate::programs::grade::runs::{gpt2, sampling, sorting};
use crate::words;

const TINY: &str = "tests/examples/tiny_gpt2";

/// What happened and the advice, or nothing if all was well.
fn complaint<T>(outcome: talk::Result<T>) -> String {
    match outcome {
        Ok(_) => String::new(),
        Err(Trouble::Wrong(happened, advice)) => format!("{happened} {advice}"),
        Err(_) => panic!("the engine broke down"),
    }
}

#[test]
fn each_rung_of_the_ladder_is_told_the_next() {
    let (odometer, dense) = ([3.0, 5.0, 5.0, 5.0], [0.1, 0.2, 0.3, 1.0]);
    for (matmul, elementwise, next) in [
        (0.03, [200.0; 4], Some("compiled loops")),
        (0.8, odometer, Some("compiler flags and loop order")),
        (3.0, odometer, Some("compiler flags")),
        (24.0, odometer, Some("a dense path")),
        (24.0, [0.1, 0.2, 5.0, 5.0], Some("a plain loop along each row")),
        (24.0, dense, Some("a register tile")),
        (61.0, dense, None),
    ] {
        let left = rungs(&Speeds { side: 256, matmul, elementwise }, 90.0);
        assert_eq!(left.first().map(|rung| rung.0), next, "{matmul} GFLOP/s");
    }
}

/// Every pair of tokens, as often as independent draws with these odds would give it.
fn pairs(odds: [usize; 3]) -> Vec<Vec<usize>> {
    let tokens = Vec::from_iter((0..3).flat_map(|token| vec![token; odds[token]]));
    let all = tokens.iter().flat_map(|&a| tokens.iter().map(move |&b| vec![a, b]));
    all.cycle().take(tokens.len().pow(2) * 4000usize.div_ceil(tokens.len().pow(2))).collect()
}

#[test]
fn draws_are_held_to_the_softmax_at_their_temperature() {
    // At temperature ½ the odds 1 : 6 : 3 are squared. At 2 they are rooted, to about 4 : 10 : 7.
    for (odds, temperature) in [([1, 6, 3], 1.0), ([1, 36, 9], 0.5), ([4, 10, 7], 2.0)] {
        assert_eq!(complaint(sampling::check(&pairs(odds), temperature, 0.0)), "");
    }
    let twins = Vec::from_iter(pairs([1, 6, 3]).iter().map(|pair| vec![pair[0]; 2]));
    for (pairs, temperature, advice) in [
        (pairs([0, 1, 0]), 1.0, "Every row got the same token"),
        (pairs([1, 6, 3]), 0.5, "the shares for temperature 1"),
        (pairs([4, 10, 7]), 0.5, "multiplied by the temperature"),
        (pairs([1, 1, 1]), 1.0, "running total"),
        (pairs([1, 5, 4]), 1.0, "compared with u by itself"),
        (pairs([2, 8, 0]), 0.5, "probabilities are divided"),
        (twins, 1.0, "depend on each other"),
    ] {
        let said = complaint(sampling::check(&pairs, temperature, 0.02));
        assert!(said.contains(advice), "{advice}: {said}");
    }
    assert_eq!(complaint(sampling::check_greedy(&pairs([0, 1, 0]))), "");
    assert!(complaint(sampling::check_greedy(&pairs([1, 6, 3]))).contains("take the argmax"));
}

#[test]
fn a_failed_sort_is_explained_by_its_loss_and_its_rows() {
    let prompts = [[3, 1, 4, 1, 5, 9], [2, 7, 2, 8, 2, 8]];
    for (loss, written, advice) in [
        (0.1, [[1; 6], [2; 6]], "causal mask"),
        (2.3, [[1; 6], [2; 6]], "hardly fallen"),
        (1.5, [[1; 6], [2; 6]], "not far enough"),
        (1.06, [[7; 6], [7; 6]], "ignores the prompt"),
        (1.06, [[1; 6], [2; 6]], "the first token that it writes is right"),
        (1.06, [[9; 6], [8; 6]], "even the first token"),
    ] {
        let said = sorting::explain(loss, &prompts, &written.map(Vec::from));
        assert!(said.contains(advice), "{advice}: {said}");
    }
}

#[test]
fn a_model_and_a_prompt_go_with_the_gpt2_stage_alone() {
    let Ok(Task::Grade(_, learner)) = parse(words("--stage gpt2 --model m --prompt -hi a")) else {
        panic!("this asks for grading")
    };
    assert_eq!((learner.model.as_deref(), &*learner.prompt), (Some(Path::new("m")), "-hi"));
    for line in ["--model m a", "--part 2 --prompt hi a", "--stage conv --model m a"] {
        assert!(matches!(parse(words(line)), Err(Stop::BadFlag(_))), "{line}");
    }
    let long = "x".repeat(33);
    for (folder, prompt, cause) in
        [(None, "", "curl"), (Some("nowhere"), "", "curl"), (Some(TINY), &*long, "at most 32")]
    {
        let outcome = gpt2::Task::load(folder.map(Path::new), prompt);
        let Err(Stop::BadFlag(said) | Stop::Failed(said)) = outcome else { panic!("{cause}") };
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_bad_line_of_a_run_is_explained() {
    let mut engine = Engine::default();
    engine.run("array tokens 2 2 1 0 1").unwrap();
    for (line, problem) in [
        ("cnn_train 1 0.1", "`cnn_start` must come first"),
        ("cnn_start nowhere", "train-images"),
        ("gpt_write y tokens 1 0", "`gpt_start` must come first"),
        ("gpt_start 3 2 8 3 1", "HEADS must divide WIDTH"),
        ("gpt_start 3 2 60000 1 60000", "too big"),
        ("gpt_next y tokens 1 0", "one row"),
        ("load_floats x nowhere", "nowhere"),
    ] {
        let said = engine.run(line).unwrap_err();
        assert!(said.contains(problem), "{line}: {said}");
    }
}

/// Runs of the grader's own engine, as `grade.rs` starts it.
#[cfg(unix)]
mod programs {
    use std::env;
    use std::time::Duration;

    use ndgrad::io::safetensors::Reader;

    use super::*;
    use crate::programs::grade::child::Child;
    use crate::programs::grade::common::terminal::Colour;
    use crate::programs::grade::runs::example::{folder, stream::Stream};
    use crate::programs::grade::runs::talk::Talk;
    use crate::programs::grade::runs::{Screen, speed};

    /// The complaint and the screen of `run`, when a `case` of the shell tampers with each command `c`.
    fn tampered(
        cases: &str,
        run: impl FnOnce(&mut Talk, &mut Screen) -> talk::Result<String>,
    ) -> (String, String) {
        let script = format!(
            "while read c rest; do case $c in {cases} esac; echo $c $rest; done | \
             NDGRAD_TEST_ANSWER=1 \"$0\" --nocapture own_answers_pass 2>&1 >/dev/null"
        );
        let mut command = Vec::from(["sh", "-c", &script].map(Into::into));
        command.push(env::current_exe().unwrap().into());
        let mut talk = Talk::new(Child::start(&command, false).unwrap(), Duration::from_secs(60));
        let mut shown = String::new();
        let show = &mut |line: String| shown += &(line + "\n");
        (complaint(run(&mut talk, &mut Screen { colour: Colour(false), show })), shown)
    }

    #[test]
    fn the_tiny_gpt2_writes_transformers_tokens_and_a_wrong_layer_or_cache_is_named() {
        let task = gpt2::Task::load(Some(Path::new(TINY)), "the cat's hat").unwrap();
        let mut text = Vec::new();
        assert_eq!(tampered("", |talk, screen| task.run(talk, screen, &mut text)).0, "");

        let expected = Reader::open(Path::new(TINY).join("expected.safetensors")).unwrap();
        let [prompt, greedy] =
            ["prompt", "greedy"].map(|name| expected.tensor::<usize>(name).unwrap());
        let (tokenizer, _) = folder::load(Path::new(TINY)).unwrap();
        let tokens = greedy.to_vec().into_iter().take(prompt.len() + 20);
        let bytes = Vec::from_iter(tokens.flat_map(|token| tokenizer.decode(token).to_vec()));
        // The margins and escapes are the screen's, so only the words' letters are compared.
        let letters = |bytes: &[u8]| {
            let mut shown = Vec::new();
            Stream::new(&mut shown).show(bytes).unwrap();
            String::from_iter(shown.into_iter().filter(u8::is_ascii_alphanumeric).map(char::from))
        };
        assert_eq!(letters(&text), letters(&bytes));

        for (cases, advice) in [
            ("add) c=sub;;", "wrong is the embedding"),
            ("block) case $rest in *w14*) echo neg x x;; esac;;", "wrong is block 2 of 2"),
            ("layer_norm) echo neg x x;;", "wrong is the last norm"),
            ("gpt_next) c=gpt_cached;;", "keeps nothing from one call to the next"),
            ("gpt_cached) c=gpt_next;;", "right while the cache was empty"),
        ] {
            let (said, _) = tampered(cases, |talk, screen| task.run(talk, screen, Vec::new()));
            assert!(said.contains(advice), "{cases}: {said}");
        }
    }

    #[test]
    fn speed_fails_a_wrong_product_and_scores_a_slow_one() {
        let (said, _) = tampered("matmul) c=mul;;", speed::run);
        assert!(said.contains("`matmul z x y`, done several times"), "{said}");
        let (said, shown) = tampered("matmul) sleep 0.2;;", speed::run);
        assert!(said.is_empty() && shown.contains("matmul of 16 × 16"), "{said}{shown}");
        assert!(shown.contains("Next rung: compiled loops"), "{shown}");
        assert_eq!(shown.contains("--release"), cfg!(debug_assertions), "{shown}");
    }
}
