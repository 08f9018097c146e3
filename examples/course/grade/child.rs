//! The learner's program as a process. Whatever it does, nothing here waits or grows without end.
//!
//! Each of its three pipes has a thread, so a full pipe never holds up the grader.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::common::terminal::escape_lines;

const LONGEST_LINE: usize = 1 << 20;
/// The bytes of standard error that make a flood: enough for a remark on each node of a deep graph.
const MOST_ERRORS: usize = 64 << 20;
/// The same, when they go straight to the terminal.
const MOST_LIVE_ERRORS: usize = 1 << 20;
/// How much of the end of standard error is kept.
const KEPT_ERRORS: usize = 8 << 10;
const TICK: Duration = Duration::from_millis(2);
/// The system suspends a program that reads the terminal while another, the grader, has it.
const SUSPENDED: &str = "
(From the grader: your program was suspended, as happens when it uses the
terminal. To use a debugger, run it by itself, and paste in the test.)";

/// What the program did next.
pub enum Event {
    /// It printed this line.
    Line(String),
    /// It ended, and all that it printed has been read.
    Ended(ExitStatus),
    /// It printed far too much on the stream of this name.
    Flood(&'static str),
    /// Nothing, in the time allowed.
    Silence,
}

/// A running program. Dropping this stops it.
pub struct Child {
    process: process::Child,
    warden: Option<process::Child>,
    was_suspended: bool,
    input: Option<Sender<String>>,
    output: Receiver<Event>,
    errors: Arc<Mutex<Vec<u8>>>,
    error_reader: JoinHandle<()>,
}

impl Child {
    /// Starts `words`. Its standard error is passed on at once if `is_live`, and else kept.
    pub fn start(words: &[OsString], is_live: bool) -> io::Result<Self> {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        Self::spawn(command, is_live)
    }

    /// The same, for a command with settings of its own.
    pub fn spawn(mut command: Command, is_live: bool) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut warden = warden(&mut command)?;
        let spawned = command.spawn();
        match (&spawned, &mut warden) {
            (Ok(process), Some(process::Child { stdin: Some(input), .. })) => {
                _ = writeln!(input, "{}", process.id());
            }
            (Err(_), Some(warden)) => _ = warden.wait(),
            _ => {}
        }
        let mut process = spawned?;
        let mut stdin = process.stdin.take().expect("it is piped");
        let stdout = process.stdout.take().expect("it is piped");
        let stderr = process.stderr.take().expect("it is piped");

        let (input, texts) = mpsc::channel::<String>();
        thread::spawn(move || texts.iter().try_for_each(|text| stdin.write_all(text.as_bytes())));
        let (events, output) = mpsc::sync_channel(16);
        let errors = Arc::new(Mutex::new(Vec::new()));
        let (floods, kept) = (events.clone(), errors.clone());
        thread::spawn(move || read_lines(stdout, &events));
        let error_reader = thread::spawn(move || read_errors(stderr, is_live, &kept, &floods));
        let input = Some(input);
        Ok(Self { process, warden, was_suspended: false, input, output, errors, error_reader })
    }

    /// The system's number for the process.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Queues `text` for the program's input. If it has died, [`next`](Self::next) will say so.
    pub fn send(&self, text: String) {
        if let Some(input) = &self.input {
            _ = input.send(text);
        }
    }

    /// Ends the program's input, after all that is queued.
    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Waits at most `limit` for the program to do something.
    pub fn next(&mut self, limit: Duration) -> Event {
        let deadline = Instant::now() + limit;
        loop {
            let status = self.process.try_wait().ok().flatten();
            if status.is_some() {
                self.stop(); // Something that it started may still hold the pipes open.
            }
            match (self.output.recv_timeout(TICK), status) {
                (Ok(event), _) => return event,
                (Err(RecvTimeoutError::Disconnected), Some(status)) => return Event::Ended(status),
                _ if Instant::now() >= deadline => {
                    return status.map_or(Event::Silence, Event::Ended);
                }
                (Err(RecvTimeoutError::Disconnected), None) => thread::sleep(TICK),
                (Err(RecvTimeoutError::Timeout), _) => {}
            }
        }
    }

    /// Stops the program, and gives the end of what it wrote to standard error.
    pub fn finish(mut self) -> String {
        self.stop();
        let deadline = Instant::now() + Duration::from_secs(1);
        while !self.error_reader.is_finished() && Instant::now() < deadline {
            _ = self.output.recv_timeout(TICK);
        }
        let errors = String::from_utf8_lossy(&self.errors.lock().unwrap()).into_owned();
        if self.was_suspended { errors + SUSPENDED } else { errors }
    }

    fn stop(&mut self) {
        if let Some(mut warden) = self.warden.take() {
            // Waiting closes its input.
            self.was_suspended = warden.wait().is_ok_and(|status| status.code() == Some(3));
        }
        if cfg!(windows) && matches!(self.process.try_wait(), Ok(None)) {
            // With /T, it stops the program's children too.
            let id = self.process.id().to_string();
            _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id]).output();
        }
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Starts `warden.sh`, and marks `command` for it. Each gets a process group of its own, so that
/// neither Ctrl-C nor a signal to the program's group can reach the warden.
#[cfg(unix)]
fn warden(command: &mut Command) -> io::Result<Option<process::Child>> {
    use std::os::unix::process::CommandExt;
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", include_str!("warden.sh")]).process_group(0);
    let shell = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    command.env(format!("NDGRAD_WARDEN_{}", shell.id()), "1").process_group(0);
    Ok(Some(shell))
}

#[cfg(not(unix))]
fn warden(_: &mut Command) -> io::Result<Option<process::Child>> {
    Ok(None)
}

fn read_lines(stdout: impl Read, events: &SyncSender<Event>) {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut line = Vec::new();
        let event = match stdout.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut line) {
            Ok(0) | Err(_) => return,
            Ok(LONGEST_LINE) => Event::Flood("standard output"),
            Ok(_) => Event::Line(String::from_utf8_lossy(&line).trim_end().into()),
        };
        if events.send(event).is_err() {
            return;
        }
    }
}

fn read_errors(
    mut stderr: impl Read,
    is_live: bool,
    kept: &Mutex<Vec<u8>>,
    events: &SyncSender<Event>,
) {
    let (mut buffer, mut total) = (vec![0; 1 << 16], 0);
    while let Ok(count @ 1..) = stderr.read(&mut buffer) {
        let mut kept = kept.lock().unwrap();
        kept.extend_from_slice(&buffer[..count]);
        if is_live && let Some(end) = kept.iter().rposition(|byte| b"\r\n".contains(byte)) {
            let lines: Vec<u8> = kept.drain(..=end).collect();
            let lines = String::from_utf8_lossy(&lines).replace('\r', "\n");
            for line in escape_lines(&lines).lines().filter(|line| !line.is_empty()) {
                _ = writeln!(io::stderr(), "     | {line}");
            }
        }
        let excess = kept.len().saturating_sub(KEPT_ERRORS);
        kept.drain(..excess);
        drop(kept);
        total += count;
        if total > if is_live { MOST_LIVE_ERRORS } else { MOST_ERRORS } {
            _ = events.send(Event::Flood("standard error"));
            // Closing the pipe now would kill the program, which would look like a crash.
            _ = io::copy(&mut stderr, &mut io::sink());
        }
    }
}
