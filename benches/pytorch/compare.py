#!/usr/bin/env python
"""Time ndgrad and PyTorch back to back, and print ndgrad's time over PyTorch's.

    compare.py [--threads N ...] [--rounds N] [--avx2] [WORKLOAD ...]

Run it with a Python that has PyTorch, on a machine that is doing nothing else.
Each round times one workload in PyTorch and straight away in ndgrad, so that both meet
the same noise. A ratio is the median of the rounds' ratios.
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
    import pytorch_times
    import torch

    torch.set_num_threads(threads)
    torch.manual_seed(0)
    return pytorch_times.median_microseconds(pytorch_times.WORKLOADS[name]())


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, action="append", help="default: 1, then 2")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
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
        print(f"\nThreads: {threads}\n\n| Workload | ndgrad, µs | PyTorch, µs | Ratio | Range |")
        print("|---|--:|--:|--:|--:|")
        for name in args.workloads or known:
            print(table_row(name, threads, args.rounds), flush=True)


if __name__ == "__main__":
    main()
