#!/usr/bin/env python
"""Time ndgrad and PyTorch back to back, and print ndgrad's time over PyTorch's.

    compare.py [--threads N ...] [--rounds N] [--avx2] [WORKLOAD ...]

Run it with a Python that has PyTorch, on a machine that is doing nothing else.
Each round times PyTorch and then ndgrad. A ratio is the median of the rounds' ratios.
The workload `mnist` is the training seconds of the default MNIST run.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BENCH = ["cargo", "bench", "--manifest-path", "benches/Cargo.toml", "--bench", "workloads", "--"]
MNIST = ["cargo", "run", "--release", "--example", "mnist"]
CRITERION = ["--warm-up-time=0.2", "--measurement-time=1", "--sample-size=15", "--nresamples=2000"]
AVX2_ONLY = {
    "NDGRAD_SIMD": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}

Times = dict[str, float]  # Microseconds, by workload.


def run(command: list[str], env: dict[str, str]) -> str:
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | env, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def training_time(output: str) -> float:
    return float(re.findall(r"training seconds ([\d.]+)", output)[-1]) * 1e6


def time_pytorch(names: list[str], env: dict[str, str]) -> Times:
    script = [sys.executable, str(HERE / "pytorch_times.py"), "--threads", env["NDGRAD_THREADS"]]
    return {name: float(time) for name, time in map(str.split, run(script + names, env).splitlines())}


def time_ndgrad(names: list[str], env: dict[str, str]) -> Times:
    with tempfile.TemporaryDirectory() as home:
        run([*BENCH, *CRITERION, f"^({'|'.join(names)})$"], env | {"CRITERION_HOME": home})
        files = {name: Path(home, name, "new", "estimates.json") for name in names}
        estimates = {name: json.loads(file.read_text()) for name, file in files.items()}
    return {name: found["median"]["point_estimate"] / 1e3 for name, found in estimates.items()}


def one_round(names: list[str], env: dict[str, str]) -> tuple[Times, Times]:
    """ndgrad's times and PyTorch's."""
    ours: Times = {}
    theirs: Times = {}
    if benches := [name for name in names if name != "mnist"]:
        theirs, ours = time_pytorch(benches, env), time_ndgrad(benches, env)
    if "mnist" in names:
        script = [sys.executable, str(HERE / "pytorch_mnist.py"), "examples/mnist/data"]
        theirs["mnist"] = training_time(run(script, env))
        ours["mnist"] = training_time(run(MNIST, env))
    return ours, theirs


def print_table(threads: int, names: list[str], rounds: list[tuple[Times, Times]]) -> None:
    print(f"\nThreads: {threads}\n\n| Workload | ndgrad, µs | PyTorch, µs | Ratio | Range |")
    print("|---|--:|--:|--:|--:|")
    for name in names:
        ours, theirs = ([pair[side][name] for pair in rounds] for side in (0, 1))
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        times = f"{median(ours):,.1f} | {median(theirs):,.1f}"
        spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
        print(f"| `{name}` | {times} | {median(ratios):.2f} | {spread} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, action="append", help="default: 1, then 2")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="default: all")
    args = parser.parse_args()
    if min([args.rounds, *(args.threads or [])]) < 1:
        parser.error("--rounds and --threads must be at least 1")
    known = [*re.findall(r"^(\w+): benchmark$", run([*BENCH, "--list"], {}), re.MULTILINE), "mnist"]
    if unknown := [name for name in args.workloads if name not in known]:
        parser.error(f"no workload is called {unknown[0]!r}; choose from {', '.join(known)}")

    names = args.workloads or known
    for threads in args.threads or [1, 2]:
        env = dict.fromkeys(["NDGRAD_THREADS", "OMP_NUM_THREADS"], str(threads))
        env |= AVX2_ONLY if args.avx2 else {}
        print_table(threads, names, [one_round(names, env) for _ in range(args.rounds)])


if __name__ == "__main__":
    main()
