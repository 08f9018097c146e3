//! Your autograd. The grader sends one command on each line; add an arm for each.
//! Standard output is for answers only. Print anything else with `eprintln!`.

use std::io::{self, Write};

/// Carries out one command. An arm such as `["scalar", name, value]` names its arguments.
fn run(words: &[&str]) {
    match words {
        [] => {}
        ["reset"] => {
            // A new test begins: forget every name.
        }
        [command, ..] => println!("unknown {command}"),
    }
}

fn main() -> io::Result<()> {
    for line in io::stdin().lines() {
        run(&line?.split_whitespace().collect::<Vec<_>>());
        io::stdout().flush()?; // The grader waits for each answer before it sends more.
    }
    Ok(())
}
