"""A right engine for checking the grader, as unlike the C++ solution as it can be.

If you are writing your own, stop here: this is the answer. An array is nested lists of 64-bit
floats, with no strides and no views, and the backward pass is in Kahn's order, with no sort. It
does every stage but the real run, which would be very slow.
"""

import math
import operator
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import product
from pathlib import Path

Array = float | list
Shape = list[int]
Back = Callable[[Array], Array]


def shape_of(x: Array) -> Shape:
    return [len(x), *shape_of(x[0])] if isinstance(x, list) else []


def flatten(x: Array) -> list[float]:
    return [value for row in x for value in flatten(row)] if isinstance(x, list) else [x]


def nest(values: list[float], shape: Shape) -> Array:
    for size in reversed(shape):
        values = [values[i : i + size] for i in range(0, len(values), size)]
    return values[0]


def at(x: Array, index: tuple[int, ...]) -> Array:
    return reduce(operator.getitem, index, x)


def apply(f: Callable, x: Array) -> Array:
    return [apply(f, row) for row in x] if isinstance(x, list) else f(x)


def pair(f: Callable, x: Array, y: Array, core: int = 0) -> Array:
    """f of each pair of blocks with `core` axes. The axes before those broadcast."""
    if not isinstance(x, list) and not isinstance(y, list):
        return f(x, y)

    def descend(x: Array, y: Array, left: int, right: int) -> Array:
        if left == right == core:
            return f(x, y)
        xs, ys = x if left >= right else [x], y if right >= left else [y]
        below = max(left, right) - 1
        left, right = min(left, below), min(right, below)
        size = max(len(xs), len(ys))
        return [descend(xs[i % len(xs)], ys[i % len(ys)], left, right) for i in range(size)]

    return descend(x, y, len(shape_of(x)), len(shape_of(y)))


def plus(x: Array, y: Array) -> Array:
    return pair(operator.add, x, y)


def times(x: Array, y: Array) -> Array:
    return pair(operator.mul, x, y)


def over(x: Array, y: Array) -> Array:
    return pair(operator.truediv, x, y)


def zeros(shape: Shape) -> Array:
    return nest([0.0] * math.prod(shape), shape)


def along(x: Array, axis: int, f: Callable[[list], Array]) -> Array:
    return [along(row, axis - 1, f) for row in x] if axis else f(x)


def fold(f: Callable, x: Array, axes: Shape, keepdim: bool) -> Array:
    def merge(rows: list) -> Array:
        merged = reduce(lambda a, b: pair(f, a, b), rows)
        return [merged] if keepdim else merged

    for axis in sorted((axis % len(shape_of(x)) for axis in axes), reverse=True):
        x = along(x, axis, merge)
    return x


def unbroadcast(grad: Array, shape: Shape) -> Array:
    if shape_of(grad) == shape:
        return grad
    grad = fold(operator.add, grad, list(range(len(shape_of(grad)) - len(shape))), False)
    return fold(operator.add, grad, [i for i, size in enumerate(shape) if size == 1], True)


def permuted(x: Array, axes: Shape) -> Array:
    old = shape_of(x)
    shape, undo = [old[axis] for axis in axes], inverse(axes)
    return nest([at(x, [index[i] for i in undo]) for index in product(*map(range, shape))], shape)


def inverse(axes: Shape) -> Shape:
    return [axes.index(i) for i in range(len(axes))]


def argmax(x: Array, axis: int) -> Array:
    axes = list(range(len(shape_of(x))))
    axes.append(axes.pop(axis))
    return along(permuted(x, axes), len(axes) - 1, lambda row: row.index(max(row)))


def turned(x: Array) -> Array:
    return along(x, len(shape_of(x)) - 2, lambda matrix: list(map(list, zip(*matrix))))


def dots(x: Array, y: Array) -> Array:
    """x · yᵀ, for batches of matrices."""
    return pair(lambda a, b: [[sum(map(operator.mul, r, c)) for c in b] for r in a], x, y, 2)


class Tensor:
    paused = 0

    def __init__(self, array: Array, *edges: tuple["Tensor", Back]) -> None:
        self.array = array
        self.edges = [edge for edge in edges if edge[0].needs_grad and not Tensor.paused]
        self.needs_grad = bool(self.edges)
        self.grad: Array | None = None

    @property
    def shape(self) -> Shape:
        return shape_of(self.array)

    def backward(self, grad: Array) -> None:
        """A tensor is ready when it has heard from all its users."""
        users, todo = Counter(), [self]
        for tensor in todo:
            for parent, _ in tensor.edges:
                users[parent] += 1
                if users[parent] == 1:
                    todo.append(parent)
        pending, ready = {self: grad}, [self]
        for tensor in ready:
            grad = pending.pop(tensor)
            if not tensor.edges:
                tensor.grad = grad if tensor.grad is None else plus(tensor.grad, grad)
            for parent, back in tensor.edges:
                piece = unbroadcast(back(grad), parent.shape)
                pending[parent] = plus(pending[parent], piece) if parent in pending else piece
                users[parent] -= 1
                if not users[parent]:
                    ready.append(parent)


# Each function, then its slope for each argument.
UNARY = {
    "neg": (operator.neg, lambda a: -1),
    "exp": (math.exp, math.exp),
    "log": (math.log, lambda a: 1 / a),
    "relu": (lambda a: max(a, 0), lambda a: a > 0),
}
BINARY = {
    "add": (operator.add, lambda a, b: 1, lambda a, b: 1),
    "sub": (operator.sub, lambda a, b: 1, lambda a, b: -1),
    "mul": (operator.mul, lambda a, b: b, lambda a, b: a),
    "div": (operator.truediv, lambda a, b: 1 / b, lambda a, b: -a / b**2),
    "maximum": (max, lambda a, b: (a > b) + (a == b) / 2, lambda a, b: (a < b) + (a == b) / 2),
}


def unary(op: str, x: Tensor) -> Tensor:
    (f, slope), a = UNARY[op], x.array
    return Tensor(apply(f, a), (x, lambda g: times(g, apply(slope, a))))


def binary(op: str, x: Tensor, y: Tensor) -> Tensor:
    (f, left, right), a, b = BINARY[op], x.array, y.array
    return Tensor(
        pair(f, a, b),
        (x, lambda g: times(g, pair(left, a, b))),
        (y, lambda g: times(g, pair(right, a, b))),
    )


def rearrange(x: Tensor, move: Callable[[Array], Array]) -> Tensor:
    """An op that only moves elements. Moving their positions shows where each gradient goes."""

    def back(grad: Array) -> Array:
        totals = [0.0] * math.prod(x.shape)
        positions = move(nest(list(range(len(totals))), x.shape))
        for position, piece in zip(flatten(positions), flatten(grad)):
            totals[position] += piece
        return nest(totals, x.shape)

    return Tensor(move(x.array), (x, back))


def reshape(x: Tensor, shape: Shape) -> Tensor:
    shape = [math.prod(x.shape) // -math.prod(shape) if size < 0 else size for size in shape]
    return rearrange(x, lambda a: nest(flatten(a), shape))


def getitem(x: Tensor, indices: list[Array]) -> Tensor:
    places = ()
    for index in indices:
        places = pair(lambda place, i: (*place, int(i)), places, index)
    return rearrange(x, lambda a: apply(lambda place: at(a, place), places))


def total(x: Tensor, axes: Shape, keepdim: bool) -> Tensor:
    kept = shape_of(fold(operator.add, x.array, axes, True))
    out = fold(operator.add, x.array, axes, keepdim)
    return Tensor(out, (x, lambda g: plus(zeros(x.shape), nest(flatten(g), kept))))


def mean(x: Tensor, axes: Shape, keepdim: bool) -> Tensor:
    terms = math.prod(x.shape[axis] for axis in axes)
    return binary("div", total(x, axes, keepdim), Tensor(terms))


def matmul(x: Tensor, y: Tensor) -> Tensor:
    if len(y.shape) == 1:
        return total(binary("mul", x, y), [-1], False)
    if len(x.shape) == 1:
        return total(matmul(reshape(x, [1, -1]), y), [-2], False)
    a, b = x.array, y.array
    return Tensor(
        dots(a, turned(b)), (x, lambda g: dots(g, b)), (y, lambda g: dots(turned(a), turned(g)))
    )


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return binary("add", matmul(x, Tensor(turned(weight.array), (weight, turned))), bias)


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    shifted = binary("sub", logits, Tensor(fold(max, logits.array, [1], True)))
    picked = getitem(shifted, [list(range(len(labels.array))), labels.array])
    return binary("sub", unary("log", total(unary("exp", shifted), [1], False)), picked)


def sgd(rate: float, leaves: list[Tensor]) -> None:
    for leaf in leaves:
        if leaf.grad is not None:
            leaf.array = pair(lambda value, grad: value - rate * grad, leaf.array, leaf.grad)


def network(x: Tensor, leaves: list[Tensor]) -> Tensor:
    x = linear(x, *leaves[:2])
    return network(unary("relu", x), leaves[2:]) if leaves[2:] else x


def load_idx(path: str) -> Array:
    data = Path(path).read_bytes()
    shape = [int.from_bytes(data[4 * i + 4 : 4 * i + 8], "big") for i in range(data[3])]
    return nest(list(data[4 + 4 * len(shape) :]), shape)


def show(x: Array) -> str:
    return " ".join(f"{number:.9g}" for number in [len(shape_of(x)), *shape_of(x), *flatten(x)])


names: dict[str, Tensor] = {}


def read_list(words: Iterator[str], read: Callable = int) -> list:
    return [read(next(words)) for _ in range(int(next(words)))]


def make(op: str, words: Iterator[str]) -> Tensor:
    if op == "scalar":
        leaf = Tensor(float(next(words)))
        leaf.needs_grad = True
        return leaf
    if op == "array":
        shape = read_list(words)
        return Tensor(nest(list(map(float, words)), shape))
    if op == "load_idx":
        return Tensor(load_idx(" ".join(words)))
    tensors = map(names.get, words)
    x = next(tensors)
    match op:
        case _ if op in UNARY:
            return unary(op, x)
        case _ if op in BINARY:
            return binary(op, x, *tensors)
        case "reshape":
            return reshape(x, read_list(words))
        case "permute":
            axes = read_list(words)
            return rearrange(x, lambda a: permuted(a, axes))
        case "slice":
            axis, *span = map(int, words)
            return rearrange(x, lambda a: along(a, axis % len(x.shape), lambda r: r[slice(*span)]))
        case "expand":
            return binary("add", x, Tensor(zeros(read_list(words))))
        case "sum":
            return total(x, read_list(words), next(words) == "1")
        case "mean":
            return mean(x, read_list(words), next(words) == "1")
        case "max":
            return Tensor(fold(max, x.array, read_list(words), next(words) == "1"))
        case "argmax":
            return Tensor(argmax(x.array, int(next(words))))
        case "getitem":
            return getitem(x, [index.array for index in read_list(words, names.get)])
        case "unbroadcast":
            return Tensor(unbroadcast(x.array, read_list(words)))
        case "log_back":
            _, argument = tensors
            return Tensor(over(x.array, argument.array))
        case "multiply_back0" | "multiply_back1":
            _, *arguments = tensors
            own = arguments.pop(int(op[-1]))
            return Tensor(unbroadcast(times(x.array, arguments[0].array), own.shape))
        case "detach":
            return Tensor(x.array)
    return {"matmul": matmul, "linear": linear, "cross_entropy": cross_entropy}[op](x, *tensors)


def run(command: str, words: Iterator[str]) -> str | float | None:
    tensors = map(names.get, words)
    match command:
        case "reset":
            names.clear()
        case "print":
            return show(next(tensors).array)
        case "scalar_value":
            return next(tensors).array
        case "grad":
            grad = next(tensors).grad
            return "none" if grad is None else show(grad)
        case "scalar_grad":
            return next(tensors).grad or 0
        case "needs_grad":
            return int(next(tensors).needs_grad)
        case "requires_grad":
            next(tensors).needs_grad = True
        case "zero_grad" | "scalar_zero":
            next(tensors).grad = None
        case "backward" | "scalar_backward":
            next(tensors).backward(1.0)
        case "backward_with":
            next(tensors).backward(next(tensors).array)
        case "no_grad" | "end_no_grad":
            Tensor.paused += 1 if command == "no_grad" else -1
        case "scalar_step":
            leaf = next(tensors)
            sgd(float(next(words)), [leaf])
        case "sgd":
            sgd(float(next(words)), read_list(words, names.get))
        case "train_step":
            rate, x, labels = float(next(words)), next(tensors), next(tensors)
            leaves = read_list(words, names.get)
            loss = mean(cross_entropy(network(x, leaves), labels), [0], False)
            for leaf in leaves:
                leaf.grad = None
            loss.backward(1.0)
            sgd(rate, leaves)
            return loss.array
        case "accuracy":
            x, labels = next(tensors), next(tensors).array
            guesses = argmax(network(x, read_list(words, names.get)).array, 1)
            return sum(map(operator.eq, guesses, labels)) / len(labels)
        case _:
            name = next(words)
            names[name] = make(command.removeprefix("scalar_"), words)
    return None


for line in sys.stdin:
    command, *rest = line.rstrip("\n").split(" ")
    if (answer := run(command, iter(rest))) is not None:
        print(answer, flush=True)
