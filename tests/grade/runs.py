"""Checks the stages that the grader drives itself, with the C++ solution and some wrong engines.

Usage: python3 tests/grade/runs.py GRADER
"""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from build import Builder
from edits import Replacement, apply

TINY = Path(__file__).resolve().parents[1] / "examples/tiny_gpt2"
FAST = ["-O3", "-march=native"]
# The files that hold the loops. The rest only call them, and compile far sooner unoptimised.
HOT = ["matmul", "speed", "broadcasting", "reductions", "views", "conv", "ops", "tokens"]


@dataclass
class Case:
    stage: str
    advice: str  # What the report must hold.
    edit: Replacement | None = None  # A right engine has none.


def edit(file: str, old: str, new: str) -> Replacement:
    return Replacement(file, [old], [new])


CASES = [
    Case("cnn-run", "✓ cnn-run"),
    Case(
        "cnn-run",
        "uses the trained weights and not new ones",
        edit(
            "cnn.cpp",
            "Values digits;",
            "Values digits; std::mt19937 fresh; for (auto& w : const_cast<CnnRun&>(*this).tensors)"
            " w = random_parameter(w.array.shape, 25, fresh);",
        ),
    ),
    Case("cnn-run", "without a shuffle", edit("cnn.cpp", "std::ranges::shuffle(unseen, random);", "")),
    Case("gpt-run", "✓ gpt-run"),
    Case("gpt-run", "Look at the causal mask", edit("attention.cpp", "scores + mask", "scores")),
    Case(
        "gpt-run",
        "give the model its last CONTEXT tokens",
        edit("sampling.cpp", "std::max(0, length - context), length,", "0, std::min(length, context),"),
    ),
    Case("speed", "✓ speed"),
    Case("gpt2", "20 tokens agree"),
    # These two go wrong only at a width that no small test has.
    Case(
        "gpt2",
        "The first layer whose output is wrong is block 1 of 2",
        edit(
            "gpt.cpp",
            "return x + linear3(hidden,",
            "if (x.array.shape[2] >= 128) hidden = relu(hidden); return x + linear3(hidden,",
        ),
    ),
    Case(
        "gpt2",
        "It was right while the cache was empty",
        edit(
            "gpt2.cpp",
            "kept = kept.buffer ?",
            "if (kept.buffer && kept.shape[2] >= 128 && latest.array.shape[1] == 1)"
            " return constant(concatenate(kept, latest.array)); kept = kept.buffer ?",
        ),
    ),
]


def main() -> None:
    grader = sys.argv[1]
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(2) as pool:
        builder, folder = Builder(Path(work)), Path(work, "solution")
        subprocess.run([grader, "--solution", "gpt2", folder], check=True, capture_output=True)
        whole = {path.name: path.read_text("utf-8") for path in folder.iterdir()}
        sources = [name for name in whole if name.endswith(".cpp")]
        quick = builder.precompile(whole)

        def compile_one(files: dict[str, str], name: str) -> Path:
            return builder.compile(files, name, FAST if Path(name).stem in HOT else quick)

        def holds(case: Case) -> bool:
            files = apply(whole, [case.edit] if case.edit else [])
            # The linker keeps the first copy of an inline function, so the optimised ones go first.
            names = sorted(sources, key=lambda name: Path(name).stem not in HOT)
            program = builder.link([compile_one(files, name) for name in names], [])
            model = ["--model", str(TINY), "--prompt", "the cat's hat"] * (case.stage == "gpt2")
            words = [grader, "--patience", "60", "--stage", case.stage, *model, program]
            done = subprocess.run(words, capture_output=True, encoding="utf-8", check=False)
            report = done.stdout + done.stderr
            is_told = case.advice in " ".join(report.split())
            if is_told and (done.returncode == 0) == (case.edit is None):
                print(f"grade: {case.stage} says: {case.advice}", flush=True)
                return True
            print(f"grade: FAILED: {case.stage} should say: {case.advice}\n{report}", flush=True)
            return False

        list(pool.map(lambda name: compile_one(whole, name), sources))
        if not all(list(pool.map(holds, CASES))):
            sys.exit(1)


if __name__ == "__main__":
    main()
