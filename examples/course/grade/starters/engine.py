"""Your autograd. The grader sends one command on each line; add a branch for each.

Standard output is for answers only. Print anything else with file=sys.stderr.
"""

import sys


def run(command: str, words: list[str]) -> None:
    """Carries out one command, whose arguments are `words`."""
    if command == "reset":
        pass  # A new test begins: forget every name.
    else:
        print("unknown", command)


def main() -> None:
    sys.stdin.reconfigure(encoding="utf-8")  # For a path with an accent, on Windows too.
    for line in sys.stdin:
        words = line.split()
        if words:
            run(words[0], words[1:])
        sys.stdout.flush()  # The grader waits for each answer before it sends more.


if __name__ == "__main__":
    main()
