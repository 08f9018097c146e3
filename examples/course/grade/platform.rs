//! What differs between systems: how a command is typed, and how a crash is told.
//!
//! Each is a function of a [`Platform`], so that any system can test what the others would see.

use std::path::Path;
use std::process::ExitStatus;

use super::common::terminal::escape;

/// A family of systems.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Platform {
    Unix,
    Windows,
}

/// A program that reads typed commands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
#[allow(clippy::enum_variant_names, reason = "PowerShell is its name")]
pub enum Shell {
    Sh,
    Cmd,
    PowerShell,
}

impl Platform {
    /// The one that the grader runs on.
    pub const HERE: Self = if cfg!(windows) { Self::Windows } else { Self::Unix };

    /// The commands that `spell` gives for this platform's shells, indented, and one to a line,
    /// since PowerShell 5 has no `&&`. They are shown twice only if no one spelling serves.
    pub fn commands(self, spell: impl Fn(Shell) -> Vec<String>) -> String {
        let lines = |shell| format!("  {}", spell(shell).join("\n  "));
        let (cmd, power) = (lines(Shell::Cmd), lines(Shell::PowerShell));
        match self {
            Self::Unix => lines(Shell::Sh),
            Self::Windows if cmd == power => cmd,
            Self::Windows => format!("In cmd.exe:\n{cmd}\nIn PowerShell:\n{power}"),
        }
    }

    /// What an exit code means, in words that follow "Your program".
    pub fn exit(self, code: i32) -> String {
        let cause = match self {
            Self::Windows => windows_crash(code as u32),
            // A shell or `cargo run` between us and the program gives 128 + the signal.
            Self::Unix => match code {
                134 => Some("SIGABRT"),
                136 => Some("SIGFPE"),
                137 => Some("SIGKILL"),
                139 => Some("SIGSEGV"),
                _ => None,
            },
        };
        match (self, cause) {
            (Self::Windows, Some(cause)) => format!("crashed with {cause} (code {code:#X})"),
            (Self::Windows, None) if code as u32 >> 28 == 0xC => {
                format!("crashed with code {code:#X}")
            }
            (Self::Unix, Some(signal)) => {
                format!("exited with code {code} (a shell's way to report a crash by {signal})")
            }
            (_, None) => format!("exited with code {code}"),
        }
    }
}

/// Windows has no signals. A crash is an exit, with one of these codes.
fn windows_crash(code: u32) -> Option<&'static str> {
    Some(match code {
        0x8000_0003 => "a breakpoint or a failed check",
        0xC000_0005 => "an access violation, a read or write of memory that is not its own",
        0xC000_0017 => "no memory left",
        0xC000_001D => "an illegal instruction",
        0xC000_007B | 0xC000_0135 | 0xC000_0139 => {
            "a missing or wrong DLL, which linking with -static avoids"
        }
        0xC000_0094 => "a whole number divided by zero",
        0xC000_00FD => "a stack overflow",
        0xC000_0374 => "a corrupted heap, as from a write past the end of a buffer",
        0xC000_0409 | 0x4000_0015 => {
            "an abort, as from a failed assertion or an uncaught exception"
        }
        0xE06D_7363 => "an uncaught C++ exception",
        _ => return None,
    })
}

/// How a program ended, in words that follow "Your program".
pub fn death(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => Platform::HERE.exit(code),
        // On Unix this reads like `signal: 11 (SIGSEGV)`.
        None => format!("crashed with {}", status.to_string().replace(':', "")),
    }
}

impl Shell {
    /// A path as one word of a command, which no program will take for a flag.
    pub fn word(self, path: &Path) -> String {
        let mut text = escape(&path.display().to_string());
        if text.starts_with(['-', '@']) {
            text.insert_str(0, "./");
        }
        let plain = if self == Self::Sh { "/._-" } else { r"\._-:" };
        if self != Self::Sh {
            text = text.replace('/', r"\");
        }
        if text.chars().all(|c| c.is_alphanumeric() || plain.contains(c)) {
            return text;
        }
        match self {
            Self::Sh => format!("'{}'", text.replace('\'', r"'\''")),
            // Quotes do not stop %NAME% from being replaced, and ^ works only outside them.
            Self::Cmd => format!("\"{}\"", text.replace('%', "\"^%\"")),
            Self::PowerShell => {
                let special = ['`', '$', '“', '”', '„'];
                let marked =
                    special.iter().fold(text, |text, &c| text.replace(c, &format!("`{c}")));
                format!("\"{marked}\"")
            }
        }
    }
}
