//! What learners on other systems see, and that a graded program never outlives the grader.

use std::path::Path;

use crate::programs::grade::platform::{Platform, Shell};
use crate::programs::grade::start::{STARTERS, cpp_commands};
use crate::programs::lab::exercises::EXERCISES;
use crate::programs::lab::failure::{Failure, exercise_at, lines_of};
use crate::programs::lab::stages::{Stage, array_stages_through};
use crate::programs::{gpt2, grade, lab};
use crate::words;

const GRADE: &str = "cargo run --example grade --";

#[test]
fn a_starter_is_built_and_graded_in_the_platforms_words() {
    let said = |starter: usize, platform| STARTERS[starter].commands(platform, "../my é".as_ref());
    let unix = format!(
        "  c++ -std=c++20 -O2 '../my é/engine.cpp' -o '../my é/engine'\n  {GRADE} '../my é/engine'"
    );
    if cfg!(unix) {
        assert_eq!(said(0, Platform::Unix), unix);
        assert_eq!(said(1, Platform::Unix), format!("  {GRADE} python3 '../my é/engine.py'"));
    }
    for (starter, line) in [
        (0, r#"  c++ -std=c++20 -O2 "..\my é\engine.cpp" -o "..\my é\engine.exe""#),
        (0, r#"  cargo run --example grade -- "..\my é\engine.exe""#),
        (1, r#"  cargo run --example grade -- python "..\my é\engine.py""#),
        (2, r#"  rustc --edition 2024 -O "..\my é\engine.rs" -o "..\my é\engine.exe""#),
        (3, r#"  cargo run --example grade -- node "..\my é\engine.mjs""#),
    ] {
        let said = said(starter, Platform::Windows);
        assert!(said.lines().any(|said| said == line), "{said}");
    }
    let sources = ["d/a.cpp".into(), "d/b.cpp".into()];
    let said = cpp_commands(Platform::Windows, "d".as_ref(), &sources, "--quick");
    let lines = format!(" d\\a.cpp d\\b.cpp -o d\\engine.exe\n  {GRADE} --quick d\\engine.exe\n");
    assert!(said.contains(&lines), "{said}");
}

#[test]
fn a_path_is_one_word_in_each_shell() {
    for (path, expected) in [
        ("-a/b", ["./-a/b", r".\-a\b", r".\-a\b"]),
        ("it's", [r"'it'\''s'", r#""it's""#, r#""it's""#]),
        ("a&b", ["'a&b'", r#""a&b""#, r#""a&b""#]),
        ("$a`", ["'$a`'", r#""$a`""#, r#""`$a``""#]),
        ("a%b", ["'a%b'", r#""a"^%"b""#, r#""a%b""#]),
    ] {
        let shells = [Shell::Sh, Shell::Cmd, Shell::PowerShell];
        assert_eq!(shells.map(|shell| shell.word(path.as_ref())), expected);
    }
    let said = Platform::Windows.commands(|shell| vec![shell.word("$a".as_ref())]);
    assert_eq!(said, "In cmd.exe:\n  \"$a\"\nIn PowerShell:\n  \"`$a\"");
}

#[test]
fn a_crash_reads_as_what_it_is() {
    for (platform, code, start) in [
        (Platform::Windows, -1073741819, "crashed with an access violation"),
        (Platform::Windows, -1073741571, "crashed with a stack overflow (code 0xC00000FD)"),
        (Platform::Windows, -1073740791, "crashed with an abort"),
        (Platform::Windows, -1073741818, "crashed with code 0xC0000006"),
        (Platform::Windows, -1, "exited with code -1"),
        (Platform::Unix, 139, "exited with code 139 (a shell's way to report a crash by SIGSEGV)"),
    ] {
        assert!(platform.exit(code).starts_with(start), "{}", platform.exit(code));
    }
    assert_eq!(Platform::Windows.exit(139), "exited with code 139");
}

#[test]
fn every_printed_command_suits_every_shell() {
    let Err(grade::common::Stop::Help(grader)) = grade::flags::parse(words("--help")) else {
        panic!("the grader has a help")
    };
    let Err(lab::common::Stop::Help(lab)) = lab::parse(words("--help")) else {
        panic!("the lab has a help")
    };
    let download = gpt2::folder::download_command("windows");
    assert!(download.starts_with("curl.exe -"));
    assert!(gpt2::folder::download_command("macos").starts_with("curl -"));

    let mut commands = vec![&download[..]];
    commands.extend(grader.lines().chain(lab.lines()).filter(|line| line.contains("cargo run")));
    for text in [
        include_str!("../../../README.md"),
        include_str!("../../../NOTES.md"),
        include_str!("../../../examples/course/PART2.md"),
    ] {
        let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        commands.extend(blocks.flat_map(str::lines));
        commands.extend(text.split('`').filter(|span| span.starts_with("cargo ")));
    }
    for command in commands {
        let only_sh =
            [" #", "&&", "'", "$", "*", "|", "python3"].iter().any(|s| command.contains(s));
        let sets_variable = command.split(' ').next().unwrap().contains('=');
        assert!(!only_sh && !sets_variable, "{command}");
    }
}

#[test]
fn the_lab_blames_the_same_function_however_rustc_writes_its_path() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    for exercise in EXERCISES {
        let (file, line) = (exercise.file, *lines_of(top, exercise).unwrap().end());
        let back = file.replace('/', r"\");
        for path in [
            format!("tests/../{file}"),
            format!(r"tests\..\{back}"),
            format!(r"tests\../{file}"),
            format!(r"C:\my lab\{back}"),
        ] {
            let output = format!("thread 'a' panicked at {path}:{line}:5:\noh\n");
            let blamed = Failure::read(top, exercise.stage, &output).exercise;
            assert_eq!(blamed.map(|blamed| blamed.function), Some(exercise.function), "{path}");
        }
    }
    assert!(exercise_at(top, r"tests\steps.rs:1:1").is_none());
}

#[test]
fn the_arrays_stages_go_by_name() {
    assert_eq!(
        [Stage::Array(3), Stage::Step(3)].map(|s| s.to_string()),
        ["stage odometer", "step 3"]
    );
    let counts = ["odometer", "3", "0", "8", "matmul"].map(array_stages_through);
    assert_eq!(counts, [Some(3), Some(3), Some(0), None, None]);
}

#[cfg(unix)]
mod processes {
    use std::process::Command;
    use std::sync::mpsc;
    use std::time::Duration;
    use std::{fs, thread};

    use crate::folder;
    use crate::programs::grade::child::{Child, Event};

    /// A time that no test should ever wait for.
    const AMPLE: Duration = Duration::from_secs(60);

    /// Runs `script` up to its first line of output.
    fn started(script: &str) -> (Child, String) {
        let mut child = Child::start(&["sh", "-c", script].map(Into::into), false).unwrap();
        let Event::Line(line) = child.next(AMPLE) else { panic!("{script}: {}", child.finish()) };
        (child, line)
    }

    fn in_time<T: Send + 'static>(what: &str, work: impl FnOnce() -> T + Send + 'static) -> T {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(work()));
        receiver.recv_timeout(AMPLE).expect(what)
    }

    #[test]
    fn a_suspended_program_is_stopped_and_told_why() {
        // A read of the terminal suspends the reader's whole group, just so.
        let (child, id) = started("echo $$; kill -s STOP 0");
        let state = || Command::new("ps").args(["-o", "stat=", "-p", &id]).output().unwrap().stdout;
        while !state().contains(&b'T') {}
        assert!(in_time("the grader hangs", || child.finish()).contains("was suspended"));
    }

    #[test]
    #[cfg_attr(not(target_os = "linux"), ignore = "needs timeout and setsid")]
    fn nothing_outlives_the_grader_by_leaving_its_group() {
        let pipe = folder("outliving").join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        for way in [
            "exec timeout 100 SLEEPER",
            "timeout 100 SLEEPER; true",
            "env -i timeout 100 SLEEPER; true",
            "(setsid SLEEPER &); sleep 100",
        ] {
            // The sleeper holds a named pipe open, so reading that to its end waits for its death.
            let sleeper = format!("sh -c 'exec 3>\"{}\"; echo; exec sleep 100'", pipe.display());
            let path = pipe.clone();
            let reader = thread::spawn(|| fs::read(path));
            drop(started(&way.replace("SLEEPER", &sleeper)));
            in_time(way, || reader.join()).unwrap().unwrap();
        }
    }
}
