"""Checks the grader against the solution: right engines pass, and wrong ones are told why not.

Usage: python3 tests/grade/check.py GRADER [WORD...]

With words, only the checks whose titles hold one of them are run. SEEDS says under how many seeds
the right engines are graded, and PYTHON_SEEDS does so for the slow one, nested.py. Part two's
training runs are left to runs.py.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import edits
from build import Builder, Files

HERE = Path(__file__).resolve().parent
STAGE_FILES = HERE.parents[1] / "examples/course/grade/stages"
ALL_STAGES = [path.stem[3:] for path in sorted(STAGE_FILES.glob("[0-9][0-9]-*.txt"))]
STAGES, PART_TWO = ALL_STAGES[:12], ALL_STAGES[12:]
MISTAKES = dict(
    re.findall(r"^([\w-]+): (.*)", (STAGE_FILES / "mistakes.txt").read_text("utf-8"), re.MULTILINE)
)
EDITS, VARIANTS = edits.read(HERE / "wrong.txt")

WARNINGS = ["-Wall", "-Wextra", "-Werror"]
FAST = ["-O2", *WARNINGS]
SANITIZED = ["-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", *WARNINGS]
F64 = [edits.Replacement("real.hpp", ["Real = float"], ["Real = double"])]

Check = tuple[str, Callable[[], object]]


def expect(holds: object, complaint: str, report: str) -> None:
    if not holds:
        raise AssertionError(f"{complaint}\n{report}")


def failed_at(report: str) -> str | None:
    found = re.search(r"^✗ +(?:\d+ +)?([a-z][a-z\d-]*)", report, re.MULTILINE)
    return found[1] if found else None


def named(report: str) -> list[str]:
    """The mistakes whose advice is in the report, however its lines were wrapped."""
    text = " ".join(report.split())
    return [mistake for mistake, advice in MISTAKES.items() if advice in text]


class Checks:
    """Those of part one."""

    stages = STAGES

    def __init__(self, grader: str, work: Path) -> None:
        self.grader, self.work, self.builder = grader, work, Builder(work)
        self.solutions = {stage: self.solution(stage) for stage in self.stages}
        self.whole = self.solutions[self.stages[-1]]
        self.quick = self.builder.precompile(self.whole)
        self.programs = {"--answer": [grader, "--answer"], "f32": [], "f64": []}
        self.flags = FAST

    def solution(self, stage: str) -> Files:
        folder = self.work / stage
        subprocess.run([self.grader, "--solution", stage, folder], check=True, capture_output=True)
        return {path.name: path.read_text("utf-8") for path in sorted(folder.iterdir())}

    def grade(self, *words: str) -> tuple[bool, str]:
        done = subprocess.run([self.grader, *words], capture_output=True, encoding="utf-8")
        return done.returncode == 0, done.stdout + done.stderr

    def passes(self, *words: str) -> None:
        # A busy machine must not fail a right engine.
        passed, report = self.grade("--patience", "60", *words)
        expect(passed, "a right engine fails", report)

    def passes_all_but_the_run(self, program: list[str], *flags: str) -> None:
        self.passes(*flags, "--quick", *program)
        self.passes(*flags, "--stage", "second", *program)

    def build(self, name: str, files: Files, flags: list[str]) -> None:
        self.programs[name] = [self.builder.build(files, flags)]

    def stage(self, stage: str) -> None:
        """The solution of a stage passes that far, and is then told what to build next."""
        program = self.builder.rebuild(self.whole, FAST, self.solutions[stage], ["-O0", *WARNINGS])
        passed, report = self.grade("--patience", "60", program)
        if stage == "mnist-run":
            expect(passed, "it should pass", report)
            _, report = self.grade("--stage", "second", program)
        self.is_told_what_is_next(stage, report)

    def is_told_what_is_next(self, stage: str, report: str) -> None:
        following = ALL_STAGES[ALL_STAGES.index(stage) + 1]
        expect(failed_at(report) == following, f"it should stop at {following}", report)
        text = " ".join(report.split())
        expect(re.search(r"[Bb]uild .{0,80}next", text), "it should be told what is next", report)
        expect(not named(report) and "crashed" not in text, "it should not be blamed", report)

    def sanitized(self, stage: str) -> None:
        program = self.builder.build(self.solutions[stage], SANITIZED)
        for done in STAGES[: STAGES.index(stage) + 1]:
            if done != "mnist-run":  # It would take minutes.
                self.passes("--stage", done, program)

    def variant(self, variant: edits.Variant) -> None:
        edited = edits.apply(self.whole, [each for name in variant.edits for each in EDITS[name]])
        program = self.builder.rebuild(self.whole, self.flags, edited, self.quick)
        if variant.mistake is None:
            return self.passes("--stage", variant.stage, program)
        # From ops on, the edits are to code that no earlier stage reaches, so those are spared.
        is_late = ALL_STAGES.index(variant.stage) >= STAGES.index("ops")
        _, report = self.grade(*(["--stage", variant.stage] if is_late else ["--quick"]), program)
        expect(failed_at(report) == variant.stage, f"it should fail at {variant.stage}", report)
        finding = " ".join(report.partition("The likely mistake")[2].split())
        for words in variant.says:
            expect(words in finding, f"its likely mistake should say: {words}", report)
        if variant.mistake != "any":
            mistake = variant.mistake.removesuffix("?")
            expect(named(report) == [mistake], f"it should be told {mistake}", report)
            is_sure = "The likely mistake" in report
            expect(is_sure or mistake != variant.mistake, "the grader should be sure", report)

    def variants(self) -> Iterator[Check]:
        for variant in (variant for variant in VARIANTS if variant.stage in self.stages):
            verb = f"caught at {variant.stage}" if variant.mistake else "passes"
            yield f"{verb}: {' '.join(variant.edits)}", partial(self.variant, variant)

    def first(self) -> Iterator[Check]:
        """The builds that later checks draw on."""
        yield "builds in f32", partial(self.build, "f32", self.whole, FAST)
        f64 = edits.apply(self.whole, F64)
        yield "builds in f64", partial(self.build, "f64", f64, ["-O1", *WARNINGS])

    def rest(self) -> Iterator[Check]:
        """The slowest come first, so that no core waits at the end."""
        for seed in range(int(os.environ.get("PYTHON_SEEDS", "1"))):
            python = ["--seed", str(seed), "--quick", sys.executable, str(HERE / "nested.py")]
            yield f"passes: nested.py, seed {seed}", partial(self.passes, *python)
        # Between them, these two hold every line of the source.
        for stage in ("second", "backward"):
            yield f"passes with sanitizers: {stage}", partial(self.sanitized, stage)
        for stage in reversed(STAGES[:-1]):
            yield f"passes that far: the solution of {stage}", partial(self.stage, stage)
        yield from self.variants()
        for seed in range(int(os.environ.get("SEEDS", "20"))):
            for name, program in self.programs.items():
                check = partial(self.passes_all_but_the_run, program, "--seed", str(seed))
                yield f"passes: {name}, seed {seed}", check
        yield "every mistake has an engine that makes it", every_mistake_is_made


class PartTwo(Checks):
    """Nothing here trains for long, so all is built with no optimisation, which is quickest."""

    stages = PART_TWO
    tested = ("speed", "adam", "conv", "transformer", "gpt2")

    def __init__(self, grader: str, work: Path) -> None:
        super().__init__(grader, work)
        self.flags = [*self.quick, *WARNINGS]

    def passes_the_tests(self, program: list[str], *flags: str) -> None:
        for stage in self.tested[:-1]:
            self.passes(*flags, "--stage", stage, *program)
        # With no --model, gpt2 stops once its tests have passed.
        _, report = self.grade("--patience", "60", *flags, "--stage", "gpt2", *program)
        expect("passed; now the run" in report, "a right engine fails", report)

    def stage(self, stage: str) -> None:
        program = self.builder.build(self.solutions[stage], self.flags)
        if stage in self.tested:
            self.passes("--stage", stage, program)
        following = PART_TWO[PART_TWO.index(stage) + 1]
        _, report = self.grade("--patience", "60", "--stage", following, program)
        self.is_told_what_is_next(stage, report)

    def sanitized(self, stage: str) -> None:
        self.passes_the_tests([self.builder.build(self.solutions[stage], SANITIZED)])

    def first(self) -> Iterator[Check]:
        yield "builds part two in f32", partial(self.build, "f32", self.whole, self.flags)
        f64 = edits.apply(self.whole, F64)
        yield "builds part two in f64", partial(self.build, "f64", f64, self.flags)

    def rest(self) -> Iterator[Check]:
        yield "passes with sanitizers: gpt2", partial(self.sanitized, "gpt2")
        for stage in reversed(PART_TWO[:-1]):
            yield f"passes that far: the solution of {stage}", partial(self.stage, stage)
        yield from self.variants()
        yield (
            "part two still passes part one",
            partial(self.passes, "--quick", *self.programs["f32"]),
        )
        for seed in range(int(os.environ.get("SEEDS", "1"))):
            for name, program in self.programs.items():
                check = partial(self.passes_the_tests, program, "--seed", str(seed))
                yield f"passes part two: {name}, seed {seed}", check


def every_mistake_is_made() -> None:
    made = {variant.mistake.removesuffix("?") for variant in VARIANTS if variant.mistake}
    expect(made >= set(MISTAKES), "none makes these:", " ".join(sorted(set(MISTAKES) - made)))


def run(check: Check) -> bool:
    (title, function), start = check, time.monotonic()
    try:
        function()
    except AssertionError as error:
        print(f"grade: FAILED: {title}: {error}", flush=True)
        return False
    print(f"grade: {title} ({time.monotonic() - start:.1f} s)", flush=True)
    return True


def main() -> None:
    grader, *wanted = sys.argv[1:]
    results: list[bool] = []

    def chosen(checks: Checks) -> list[Check]:
        return [check for check in checks.rest() if any(w in check[0] for w in wanted or [""])]

    for part in (Checks, PartTwo):
        with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(2) as pool:
            checks = part(grader, Path(work))
            if chosen(checks) and not all(list(pool.map(run, checks.first()))):
                sys.exit(1)
            results += pool.map(run, chosen(checks))
    if not results or not all(results):
        sys.exit(f"grade: {results.count(False)} of {len(results)} checks failed")


if __name__ == "__main__":
    main()
