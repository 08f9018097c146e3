#!/usr/bin/env python
"""Record how NumPy 2.5 prints some arrays: numpy_prints.py [RANDOM_CASES] > numpy_prints.txt

Each case is a line `case DTYPE DIGITS SHAPE VALUE...`, then the printed text. The values repeat
until the shape is full. DIGITS is `-`, or the precision in a Rust format such as `{:.2}`.
"""

import sys
from collections.abc import Sequence

import numpy as np

NAN, INF = float("nan"), float("inf")
FLOATS = [
    [1, 2, 3], [0.1, -0.25, 10], [0, -0.0], [1 / 3, 2 / 3], [123456.789, 1000], [1, 1000],
    [1, 1001], [1e-4, 1e-3], [9e-5, 1e-3], [999999, 5e5], [1e6, 5e5], [99999990, 5e7], [1e8, 5e7],
    [1.5e-10, -2e20, 0], [NAN, 1.5, -INF], [NAN, INF], [INF, 1e-9], [0.999999999, 2],
]  # fmt: skip


def case(
    dtype: str, shape: Sequence[int], values: Sequence[float], digits: int | None = None
) -> None:
    row = np.array(values, dtype)
    array = np.resize(row, shape)
    sizes = ",".join(map(str, shape))
    print("case", dtype, "-" if digits is None else digits, f"[{sizes}]", *row)
    if digits is None:
        print(array)
    else:
        print(np.array2string(array, precision=digits, floatmode="fixed", suppress_small=True))


def main() -> None:
    for dtype in ("float32", "float64"):
        for values in FLOATS:
            case(dtype, [len(values)], values)
        for value in (3, 0.1, -0.0, 1e-5, 1234567, 1.5e20, NAN, -INF):
            case(dtype, [], [value])
    case("float64", [2], [1e-100, 1.5])
    for shape in ([0], [2, 0], [2, 3], [2, 2, 2], [2, 1, 2, 2], [40], [2, 30], [1001], [40, 40]):
        case("float32", shape, [0.5, -1.25, 30, 4, 0.125])
        case("int64", shape, [1, -20, 300])
    case("float64", [7, 2, 100], [1 / 7, 2 / 7, -3 / 7])
    case("int64", [], [-7])
    for values in ([1, 2.5], [0.004, -12.345, 100], [1e-7, 5000], [NAN, 0.5], [1e9, 1]):
        case("float32", [2, len(values)], values, digits=2)
    case("float32", [], [1 / 3], digits=3)

    rng = np.random.default_rng(0)
    for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 20):
        shape = rng.integers(1, 4, rng.integers(3)).tolist()
        values = rng.normal(size=5).round(rng.integers(10)) * 10.0 ** rng.integers(-5, 9)
        case(str(rng.choice(["float32", "float64"])), [*shape, int(rng.integers(1, 9))], values)


if __name__ == "__main__":
    main()
