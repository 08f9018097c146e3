//! Building the student's copy, and running its tests. Each test gets a process of its own, so
//! that a crash or an endless loop is pinned on the test that caused it.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use super::stages::Stage;

/// How many bytes are kept, from the end of what a test prints.
const KEPT: usize = 1 << 16;

/// How a test ended.
pub enum Outcome {
    /// All is well.
    Passed,
    /// It panicked or crashed, and printed this.
    Failed(String),
    /// It was stopped after this long.
    Hung(Duration),
}

/// The compiled tests of a lab.
pub struct Tests {
    program: PathBuf,
    names: Vec<String>,
    source: String,
}

/// Compiles the lab in `dir`. The inner error is the compiler's first.
pub fn build(dir: &Path) -> io::Result<Result<Tests, String>> {
    let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["test", "--test", "steps", "--no-run", "--color", "never"])
        .args(["--message-format", "json-render-diagnostics"])
        .current_dir(dir)
        .output()?;
    let messages = String::from_utf8_lossy(&output.stdout);
    let program =
        messages.rsplit_once(r#""executable":""#).and_then(|(_, rest)| rest.split_once("\","));
    let Some((program, _)) = program.filter(|_| output.status.success()) else {
        return Ok(Err(first_error(&String::from_utf8_lossy(&output.stderr))));
    };
    let program = PathBuf::from(program.replace("\\\"", "\"").replace("\\\\", "\\"));
    let list = Command::new(&program).arg("--list").output()?.stdout;
    let list = String::from_utf8_lossy(&list);
    let names =
        list.lines().filter_map(|line| line.strip_suffix(": test")).map(Into::into).collect();
    Ok(Ok(Tests { program, names, source: fs::read_to_string(dir.join("tests/steps.rs"))? }))
}

/// The first error in what cargo printed, without the warnings before it or the errors after.
pub fn first_error(output: &str) -> String {
    let mut lines = output.lines().skip_while(|line| !line.starts_with("error"));
    let Some(first) = lines.next() else { return output.into() };
    let rest = lines.take_while(|line| !line.is_empty() && !line.starts_with("error"));
    Vec::from_iter([first].into_iter().chain(rest)).join("\n")
}

impl Tests {
    /// The tests of `stage`, in the order in which they are written: the simplest first.
    pub fn of(&self, stage: Stage) -> Vec<&str> {
        let module = stage.module();
        let source = self.source.split_once(&format!("mod {module} ")).unwrap_or_default().1;
        let prefix = module + "::";
        let names = self.names.iter().map(String::as_str);
        let mut names = Vec::from_iter(names.filter(|name| name.starts_with(&prefix)));
        names.sort_by_key(|name| source.find(&format!("fn {}()", &name[prefix.len()..])));
        names
    }

    /// A file that a test has left in cargo's folder for such files.
    pub fn left_behind(&self, name: &str) -> Option<PathBuf> {
        Some(self.program.ancestors().nth(3)?.join("tmp").join(name)).filter(|path| path.exists())
    }

    /// Runs one test, for at most `limit`.
    pub fn run(&self, name: &str, limit: Duration) -> io::Result<Outcome> {
        let (reader, writer) = io::pipe()?;
        let mut child = with_capped_memory(&self.program)
            .args([name, "--exact", "--nocapture", "--quiet"])
            .env("RUST_BACKTRACE", "0")
            .env_remove("NDGRAD_KERNELS")
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let output = thread::spawn(|| read_the_end(reader));
        let deadline = Instant::now() + limit;
        loop {
            match child.try_wait()? {
                Some(status) if status.success() => return Ok(Outcome::Passed),
                Some(_) => return Ok(Outcome::Failed(output.join().unwrap_or_default())),
                None if Instant::now() < deadline => thread::sleep(Duration::from_millis(1)),
                None => {
                    child.kill()?;
                    child.wait()?;
                    return Ok(Outcome::Hung(limit));
                }
            }
        }
    }
}

/// An endless loop that fills a `Vec` gets 2 GB, where the system enforces that, and no core dump.
fn with_capped_memory(program: &Path) -> Command {
    if !cfg!(unix) {
        return Command::new(program);
    }
    let mut shell = Command::new("/bin/sh");
    let script = r#"{ ulimit -d 2000000; ulimit -c 0; } 2>/dev/null; exec "$0" "$@""#;
    shell.args(["-c", script]).arg(program);
    shell
}

fn read_the_end(mut reader: impl Read) -> String {
    let (mut kept, mut buffer) = (Vec::new(), vec![0; KEPT]);
    while let Ok(count @ 1..) = reader.read(&mut buffer) {
        kept.extend_from_slice(&buffer[..count]);
        kept.drain(..kept.len().saturating_sub(KEPT));
    }
    String::from_utf8_lossy(&kept).into_owned()
}
