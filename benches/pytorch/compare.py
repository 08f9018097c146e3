#!/usr/bin/env python
"""Time ndgrad and PyTorch back to back, and print ndgrad's time over PyTorch's.

    compare.py [--threads N ...] [--rounds N] [--avx2] [--memory] [WORKLOAD ...]

Run it with a Python that has PyTorch, on a machine that is doing nothing else.
Each round times one workload in PyTorch and straight away in ndgrad, so that both meet
the same noise. A ratio is the median of the rounds' ratios.
The workload `mnist` is the training seconds of the default MNIST run.
With --memory, it compares the peak memory of the workloads in `pytorch_models.py`.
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
MEMORY = ["cargo", "bench", "--manifest-path", "benches/Cargo.toml", "--bench", "memory", "--"]
MNIST = ["cargo", "run", "--release", "--example", "mnist"]
CRITERION = ["--warm-up-time=0.2", "--measurement-time=1", "--sample-size=15", "--nresamples=2000"]
AVX2_ONLY = {
    "NDGRAD_SIMD": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}


def run(command: list[str]) -> str:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def training_time(command: list[str]) -> float:
    return float(re.findall(r"training seconds ([\d.]+)", run(command))[-1]) * 1e6


def time_pytorch(name: str, threads: int) -> float:
    """Microseconds."""
    if name == "mnist":
        return training_time([sys.executable, str(HERE / "pytorch_mnist.py"), "examples/mnist/data"])
    # PyTorch reads its environment as it loads, so it must not load before `main` has set that.
    import pytorch_models
    import pytorch_times
    import torch

    torch.set_num_threads(threads)
    torch.manual_seed(0)
    workloads = pytorch_times.WORKLOADS | pytorch_models.WORKLOADS
    return pytorch_times.median_microseconds(workloads[name]())


def time_ndgrad(name: str) -> float:
    """Microseconds."""
    if name == "mnist":
        return training_time(MNIST)
    with tempfile.TemporaryDirectory() as home:
        os.environ["CRITERION_HOME"] = home
        run([*BENCH, *CRITERION, "--exact", name])
        estimates = json.loads(Path(home, name, "new", "estimates.json").read_text())
    return estimates["median"]["point_estimate"] / 1e3


def table_row(name: str, threads: int, rounds: int) -> str:
    pairs = [(time_pytorch(name, threads), time_ndgrad(name)) for _ in range(rounds)]
    theirs, ours = (median(times) for times in zip(*pairs, strict=True))
    ratios = [b / a for a, b in pairs]
    spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
    return f"| `{name}` | {ours:,.1f} | {theirs:,.1f} | {median(ratios):.2f} | {spread} |"


def print_memory(names: list[str], threads: int) -> None:
    known = run(MEMORY)  # Given no name, it lists them.
    print(f"\nThreads: {threads}\n\n| Workload | ndgrad, MiB | PyTorch, MiB | Ratio |")
    print("|---|--:|--:|--:|")
    peer = [sys.executable, str(HERE / "pytorch_models.py"), f"--threads={threads}", "--memory"]
    for name in (name for name in names if f'"{name}"' in known):
        ours, theirs = (float(run([*command, name]).split()[-1]) for command in (MEMORY, peer))
        ratio = f"{ours / theirs:.2f}" if theirs > 0 else ""
        print(f"| `{name}` | {ours:.1f} | {theirs:.1f} | {ratio} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, action="append", help="default: 1, then 2")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    parser.add_argument("--memory", action="store_true", help="compare peak memory, not time")
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="default: all")
    args = parser.parse_args()
    if min([args.rounds, *(args.threads or [])]) < 1:
        parser.error("--rounds and --threads must be at least 1")
    known = [*re.findall(r"^(\w+): benchmark$", run([*BENCH, "--list"]), re.MULTILINE), "mnist"]
    if unknown := [name for name in args.workloads if name not in known]:
        parser.error(f"no workload is called {unknown[0]!r}; choose from {', '.join(known)}")

    os.environ |= AVX2_ONLY if args.avx2 else {}
    for threads in args.threads or [1, 2]:
        os.environ |= dict.fromkeys(["NDGRAD_THREADS", "OMP_NUM_THREADS"], str(threads))
        if args.memory:
            print_memory(args.workloads or known, threads)
            continue
        print(f"\nThreads: {threads}\n\n| Workload | ndgrad, µs | PyTorch, µs | Ratio | Range |")
        print("|---|--:|--:|--:|--:|")
        for name in args.workloads or known:
            print(table_row(name, threads, args.rounds), flush=True)


if __name__ == "__main__":
    main()
