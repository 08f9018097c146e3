// Your autograd. The grader sends one command on each line; add a branch for each.
// Standard output is for answers only. Print anything else with console.error.

import { stdin } from "node:process";
import { createInterface } from "node:readline";

// Carries out one command. Its words are strings, and "3" + "4" is "34", so use Number(words[2]).
function run(line) {
  const words = line.trim().split(" ");
  const command = words[0];
  if (command === "reset") {
    // A new test begins: forget every name.
  } else if (command !== "") {
    answer("unknown", command);
  }
}

// Prints one line, with a space between the words. Node flushes it.
function answer(...words) {
  console.log(words.join(" "));
}

// The input is read as UTF-8 on every system, so a path may hold any letter.
createInterface({ input: stdin, crlfDelay: Infinity }).on("line", run);
