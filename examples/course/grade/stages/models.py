"""The grader's language spoken by PyTorch, and a small model of each mistake in mistakes.txt."""

import gzip
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)

MNIST = Path(__file__).parents[3] / "mnist" / "data"
Words = Iterator[str]


def read_list(words: Words) -> list[int]:
    return [int(next(words)) for _ in range(int(next(words)))]


def number(value: float) -> str:
    return f"{value + 0.0:.7g}"  # adding 0 turns -0 into 0


def show(x: Tensor) -> str:
    return " ".join(map(number, [x.dim(), *x.shape, *x.flatten().tolist()]))


class Right:
    """The right answers. A mistake overrides one of the ops, which come after `run`."""

    def __init__(self) -> None:
        self.names: dict[str, Tensor] = {}
        self.paused = 0

    def run(self, line: str) -> str | None:
        command, *rest = line.split()
        with torch.set_grad_enabled(self.paused == 0):
            return self.obey(command, iter(rest))

    def obey(self, command: str, words: Words) -> str | None:
        take = partial(self.take, command, words)
        match command:
            case "print":
                return show(take())
            case "scalar_value":
                return number(take().item())
            case "grad":
                grad = take().grad
                return "none" if grad is None else show(grad)
            case "scalar_grad":
                grad = take().grad
                return number(0 if grad is None else grad.item())
            case "needs_grad":
                return number(take().requires_grad)
            case "requires_grad":
                name = next(words)
                if not self.names[name].requires_grad:
                    self.names[name] = self.names[name].clone().requires_grad_()
            case "backward" | "scalar_backward":
                take().backward(retain_graph=True)
            case "backward_with":
                take().backward(take().clone(), retain_graph=True)
            case "zero_grad" | "scalar_zero":
                take().grad = None
            case "no_grad":
                self.paused += 1
            case "end_no_grad":
                self.end_no_grad()
            case "scalar_step":
                leaf = take()
                self.sgd(float(next(words)), [leaf])
            case "sgd":
                self.sgd(float(next(words)), self.take_list(words))
            case "train_step":
                rate = float(next(words))
                return number(self.train_step(rate, take(), take(), self.take_list(words)))
            case "accuracy":
                images, labels = take(), take()
                guesses = self.network(images, self.take_list(words)).argmax(1)
                return number((guesses == labels).double().mean().item())
            case _:
                name = next(words)
                value = self.make(command.removeprefix("scalar_"), words)
                # In PyTorch a view of a leaf needs a gradient even when it is made in no_grad.
                self.names[name] = value.detach() if self.paused else value
        return None

    def take(self, command: str, words: Words) -> Tensor:
        return self.names[next(words)]

    def take_list(self, words: Words) -> list[Tensor]:
        return [self.names[next(words)] for _ in range(int(next(words)))]

    def make(self, command: str, words: Words) -> Tensor:
        match command:
            case "scalar":
                return torch.tensor(float(next(words)), requires_grad=True)
            case "array":
                shape = read_list(words)
                return torch.tensor([float(word) for word in words]).reshape(shape)
            case "load_idx":
                return self.load_idx(next(words))
        # PyTorch's own function stands in for any op that has no method here.
        op = getattr(self, command, None) or getattr(Tensor, command)
        x = self.take(command, words)
        match command:
            case "reshape" | "permute" | "expand" | "unbroadcast":
                return op(x, read_list(words))
            case "slice" | "argmax":
                return op(x, *map(int, words))
            case "sum" | "mean" | "max":
                return op(x, read_list(words), next(words) == "1")
            case "getitem":
                return op(x, tuple(index.long() for index in self.take_list(words)))
        others = [self.take(command, iter([word])) for word in words]
        if command == "gradient":
            return op(x, *others)
        # A graph must hold the values that it saw, and not the leaf whose data `sgd` replaces.
        return op(*(a.clone() if a.requires_grad else a for a in [x, *others])).contiguous()

    def slice(self, x: Tensor, axis: int, start: int, end: int, step: int) -> Tensor:
        return x.movedim(axis, 0)[start:end:step].movedim(0, axis)

    def max(self, x: Tensor, axes: list[int], keepdim: bool) -> Tensor:
        return x.amax(axes, keepdim)

    def argmax(self, x: Tensor, axis: int) -> Tensor:
        return x.argmax(axis).double()

    def getitem(self, x: Tensor, indices: tuple[Tensor, ...]) -> Tensor:
        return x[indices]

    def unbroadcast(self, grad: Tensor, shape: list[int]) -> Tensor:
        return grad.sum_to_size(shape)

    def log_back(self, grad: Tensor, out: Tensor, x: Tensor) -> Tensor:
        return torch.autograd.functional.vjp(torch.log, x, grad)[1]

    def multiply_back0(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return torch.autograd.functional.vjp(lambda x: x * y, x, grad)[1]

    def multiply_back1(self, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return self.multiply_back0(grad, out, y, x)

    def linear(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return F.linear(x, weight, bias)

    def cross_entropy(self, logits: Tensor, labels: Tensor) -> Tensor:
        return F.cross_entropy(logits, labels.long(), reduction="none")

    def gradient(self, y: Tensor, x: Tensor) -> Tensor:
        if not y.requires_grad:
            return torch.zeros_like(x)
        (grad,) = torch.autograd.grad(y, x, create_graph=True, allow_unused=True)
        return torch.zeros_like(x) if grad is None else grad

    def end_no_grad(self) -> None:
        self.paused -= 1

    def sgd(self, rate: float, leaves: list[Tensor]) -> None:
        for leaf in leaves:
            if leaf.grad is not None:
                leaf.data = leaf.data - rate * leaf.grad

    def network(self, x: Tensor, leaves: list[Tensor]) -> Tensor:
        for i in range(0, len(leaves), 2):
            x = self.linear(x.relu() if i else x, leaves[i], leaves[i + 1])
        return x

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        return self.cross_entropy(logits, labels).mean()

    def zero(self, leaves: list[Tensor]) -> None:
        for leaf in leaves:
            leaf.grad = None

    def train_step(self, rate: float, x: Tensor, labels: Tensor, leaves: list[Tensor]) -> float:
        loss = self.loss(self.network(x, leaves), labels)
        self.zero(leaves)
        loss.backward()
        self.sgd(rate, leaves)
        return loss.item()

    def load_idx(self, path: str) -> Tensor:
        data = gzip.decompress((MNIST / f"{Path(path).name}.gz").read_bytes())
        start = 4 + 4 * data[3]
        shape = [int.from_bytes(data[i : i + 4], "big") for i in range(4, start, 4)]
        return torch.frombuffer(bytearray(data[start:]), dtype=torch.uint8).double().reshape(shape)


# Mistakes in one op. Each is `Right` with a method replaced.

MODELS: dict[str, list[Callable]] = defaultdict(list)
"""For each mistake, the engines that have it: there is often more than one way to make it."""


def mistake(name: str, **methods: Callable) -> None:
    MODELS[name].append(type(name, (Right,), methods))


def with_back(out: Tensor, x: Tensor, back: Callable[[Tensor], Tensor]) -> Tensor:
    """The values of `out`, with `back` as the backward function for x."""

    class Op(torch.autograd.Function):
        forward = staticmethod(lambda _, x: out.detach().clone())
        backward = staticmethod(lambda _, grad: back(grad))

    return Op.apply(x)


def take_as_dense(self: Right, command: str, words: Words) -> Tensor:
    x = self.names[next(words)]
    if command in ("permute", "slice", "expand"):
        return x
    return x.as_strided(x.shape, torch.empty(x.shape).stride())


def slice_from(self: Right, x: Tensor, axis: int, start: int, *rest: int, own: bool) -> Tensor:
    y = Right.slice(self, x, axis, start, *rest)
    return y.as_strided(y.shape, y.stride(), start * x.stride(axis) if own else 0)


def slice_short(self: Right, x: Tensor, axis: int, start: int, end: int, step: int) -> Tensor:
    return Right.slice(self, x, axis, start, end - (end - start) % step, step)


def add_from_left(self: Right, x: Tensor, y: Tensor) -> Tensor:
    ndim = max(x.dim(), y.dim())
    x, y = (a.reshape(*a.shape, *[1] * (ndim - a.dim())) for a in (x, y))
    return x + y


mistake("view-as-dense", take=take_as_dense)
mistake("offset-lost", slice=lambda *args: slice_from(*args, own=False))
mistake("offset-lost", slice=lambda *args: slice_from(*args, own=True))
mistake("slice-length", slice=slice_short)
mistake("permute-backwards", permute=lambda _, x, axes: x.movedim(list(range(x.dim())), axes))
mistake("aligned-left", add=add_from_left)
mistake("max-from-zero", max=lambda _, x, axes, keep: x.amax(axes, keep).relu())
mistake("last-tie", argmax=lambda _, x, axis: x.shape[axis] - 1.0 - x.flip(axis).argmax(axis))
mistake("mean-count", mean=lambda _, x, axes, keep: x.sum(axes, keep) / x.numel())


def make_without_unbroadcast(self: Right, command: str, words: Words) -> Tensor:
    """Stretching the leaves themselves leaves their gradients in the shape of the result."""
    names = list(words)
    if command in ("add", "sub", "mul", "div", "maximum"):
        stretched = torch.broadcast_tensors(*(self.names[name] for name in names))
        for name, x in zip(names, stretched):
            self.names[name] = x.detach().clone().requires_grad_(x.requires_grad)
    return Right.make(self, command, iter(names))


def unbroadcast_leading(self: Right, grad: Tensor, shape: list[int]) -> Tensor:
    return grad.sum_to_size(grad.shape[grad.dim() - len(shape) :])


def unbroadcast_dropping(self: Right, grad: Tensor, shape: list[int]) -> Tensor:
    return grad.sum_to_size(shape).squeeze()


def early(self: Right, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return grad.sum_to_size(x.shape) * y


def early_on_both(self: Right, grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return grad.sum_to_size(x.shape) * y.expand(grad.shape).sum_to_size(x.shape)


def mul_if_all(self: Right, x: Tensor, y: Tensor) -> Tensor:
    return x * y if x.requires_grad and y.requires_grad else (x * y).detach()


mistake("missing-unbroadcast", multiply_back0=lambda _, grad, out, x, y: grad * y)
mistake("missing-unbroadcast", make=make_without_unbroadcast)
mistake("stretched-axis", unbroadcast=unbroadcast_leading)
mistake("early-unbroadcast", multiply_back0=early)
mistake("early-unbroadcast", multiply_back0=early_on_both)
mistake("no-chain-rule", add=lambda _, x, y: with_back(x + y.data, x, torch.ones_like))
mistake("all-arguments", mul=mul_if_all)


def sum_back_dropping(self: Right, x: Tensor, axes: list[int], keepdim: bool) -> Tensor:
    return with_back(x.sum(axes, keepdim), x, lambda grad: grad.expand(x.shape))


def permute_back_again(self: Right, x: Tensor, axes: list[int]) -> Tensor:
    return with_back(x.permute(axes), x, lambda grad: grad.permute(axes))


def getitem_back_assigning(self: Right, x: Tensor, indices: tuple[Tensor, ...]) -> Tensor:
    return with_back(x[indices], x, lambda grad: torch.zeros(x.shape).index_put(indices, grad))


def matmul_back_untransposed(self: Right, x: Tensor, y: Tensor) -> Tensor:
    half = x @ y / 2
    return with_back(half, x, lambda grad: grad @ y) + with_back(half, y, lambda grad: x @ grad)


mistake("keepdim", sum=lambda _, x, axes, keep: x.sum(axes))
mistake("keepdim", unbroadcast=unbroadcast_dropping)
mistake("keepdim", sum=sum_back_dropping)
mistake("relu-at-zero", relu=lambda _, x: x * (x >= 0))
mistake("relu-at-zero", relu=lambda _, x: x.maximum(torch.zeros(())))
mistake("maximum-tie", maximum=lambda _, x, y: x.where(x >= y, y))
mistake("maximum-tie", maximum=lambda _, x, y: x.where(x > y, y))
mistake("maximum-tie", maximum=lambda _, x, y: x * (x >= y) + y * (y >= x) - (x * (x == y)).data)
mistake("maximum-tie", maximum=lambda _, x, y: x * (x > y) + y * (y > x) + (x * (x == y)).data)
mistake("permutation-not-inverted", permute=permute_back_again)
mistake("getitem-assigns", getitem=getitem_back_assigning)
mistake("matmul-transpose", matmul=matmul_back_untransposed)


def loss_mistake(name: str, shift: Callable, log_softmax: Callable) -> None:
    def cross_entropy(self: Right, logits: Tensor, labels: Tensor) -> Tensor:
        return F.nll_loss(log_softmax(logits - shift(logits)), labels.long(), reduction="none")

    mistake(name, cross_entropy=cross_entropy)


def row_max(x: Tensor) -> Tensor:
    return x.amax(1, True)


def minus_log_sum(x: Tensor) -> Tensor:
    return x - x.exp().sum(1, True).log()


def log_of_ratio(x: Tensor) -> Tensor:
    return (x.exp() / x.exp().sum(1, True)).log()


def load_signed(self: Right, path: str) -> Tensor:
    return (Right.load_idx(self, path) + 128) % 256 - 128


def run_always_recording(self: Right, line: str) -> str | None:
    self.paused = 0
    return Right.run(self, line)


loss_mistake("keepdim", row_max, lambda x: x - x.exp().sum(1).log())
loss_mistake("softmax-overflow", torch.zeros_like, minus_log_sum)
loss_mistake("softmax-overflow", torch.zeros_like, log_of_ratio)
loss_mistake("one-max-for-all", torch.max, minus_log_sum)
loss_mistake("one-max-for-all", torch.max, log_of_ratio)
loss_mistake("log-of-softmax", row_max, log_of_ratio)
mistake("weight-transpose", linear=lambda _, x, weight, bias: x @ weight + bias)
mistake("no-grad-ignored", run=run_always_recording)
mistake("no-grad-nesting", end_no_grad=lambda self: setattr(self, "paused", 0))
mistake("uphill", sgd=lambda self, rate, leaves: Right.sgd(self, -rate, leaves))
mistake("summed-loss", loss=lambda self, x, labels: self.cross_entropy(x, labels).sum())
mistake("last-relu", network=lambda *args: Right.network(*args).relu())
mistake("not-zeroed", zero=lambda self, leaves: None)
mistake("signed-bytes", load_idx=load_signed)


def gradient_storing(self: Right, y: Tensor, x: Tensor) -> Tensor:
    y.backward(retain_graph=True)
    return Right.gradient(self, y, x)


def exp_saving_an_array(self: Right, x: Tensor) -> Tensor:
    return with_back(x.exp(), x, lambda grad: grad * x.detach().exp())


mistake("gradient-stored", gradient=gradient_storing)
mistake("rule-on-arrays", gradient=lambda *args: Right.gradient(*args).detach())
mistake("rule-on-arrays", exp=exp_saving_an_array)


# Mistakes in the backward pass. PyTorch cannot be made to walk a graph wrongly, so these use a
# little engine for sums and products of single numbers.


@dataclass(eq=False)
class Node:
    value: float
    needs_grad: bool
    edges: list[tuple["Node", float]] = field(default_factory=list)  # (parent, slope)
    grad: float = 0


Parents = Callable[[Node], list[Node]]


def topological(root: Node, parents: Parents) -> list[Node]:
    def after_parents(node: Node) -> list[Node]:
        return [above for parent in parents(node) for above in after_parents(parent)] + [node]

    return list(dict.fromkeys(after_parents(root)))[::-1]


def every_path(root: Node, parents: Parents) -> list[Node]:
    return [root] + [node for parent in parents(root) for node in every_path(parent, parents)]


def unmarked_sort(root: Node, parents: Parents) -> list[Node]:
    """Every path, for an engine that keeps each node's parents in a set."""
    return every_path(root, lambda node: list(dict.fromkeys(parents(node))))


def parents_last(root: Node, parents: Parents) -> list[Node]:
    return list(dict.fromkeys(every_path(root, parents)))


def breadth_first(root: Node, parents: Parents, again: bool = False) -> list[Node]:
    """With `again`, a node that has left the queue may join it once more."""
    order = [root]
    for done, node in enumerate(order):
        for parent in parents(node):
            if parent not in order[done if again else 0 :]:
                order.append(parent)
    return order


def marked_on_push(root: Node, parents: Parents) -> list[Node]:
    order, seen, stack = [], {root}, [(root, False)]
    while stack:
        node, leaving = stack.pop()
        if leaving:
            order.append(node)
            continue
        stack.append((node, True))
        for parent in parents(node):
            if parent not in seen:
                seen.add(parent)
                stack.append((parent, False))
    return order[::-1]


@dataclass
class Walk:
    direction: int  # 1 to take a node's parents from the left, and -1 from the right
    pending: bool  # whether gradients wait in a table and are taken out, or stay on the nodes
    order: Callable[[Node, Parents], list[Node]] = topological
    combine: Callable[[float, float], float] = lambda old, new: old + new
    clears: Callable[[Node], bool] = lambda node: bool(node.edges)
    adds_seed: bool = False
    names: dict[str, Node] = field(default_factory=dict)

    def run(self, line: str) -> str | None:
        match line.removeprefix("scalar_").split():
            case ["scalar", name, value]:
                self.names[name] = Node(float(value), True)
            case ["array", name, "0", value]:
                self.names[name] = Node(float(value), False)
            case ["requires_grad", name]:
                self.names[name].needs_grad = True
            case ["add" | "mul" as op, name, left, right]:
                x, y = self.names[left], self.names[right]
                value = x.value + y.value if op == "add" else x.value * y.value
                slopes = (1, 1) if op == "add" else (y.value, x.value)
                edges = [edge for edge in zip((x, y), slopes) if edge[0].needs_grad]
                self.names[name] = Node(value, bool(edges), edges[:: self.direction])
            case ["backward", name]:
                self.backward(self.names[name])
            case ["grad", name]:
                return ("" if line.startswith("scalar_") else "0 ") + number(self.names[name].grad)
            case _:
                raise NotImplementedError(line)
        return None

    def backward(self, root: Node) -> None:
        order = self.order(root, lambda node: [parent for parent, _ in node.edges])
        for node in filter(self.clears, order):
            node.grad = 0
        root.grad = root.grad + 1 if self.adds_seed else 1
        table = {root: root.grad}
        for node in order:
            grad = table.pop(node, 0) if self.pending else node.grad
            if self.pending and not node.edges:
                node.grad += grad
            for parent, slope in node.edges:
                if self.pending:
                    table[parent] = self.combine(table.get(parent, 0), grad * slope)
                else:
                    parent.grad = self.combine(parent.grad, grad * slope)


def walk_mistake(name: str, **settings: object) -> None:
    for direction, pending in product((1, -1), (True, False)):
        MODELS[name].append(partial(Walk, direction, pending, **settings))


walk_mistake("overwritten", combine=lambda old, new: new)
walk_mistake("overwritten", combine=lambda old, new: old or new)
walk_mistake("counted-twice", order=every_path)
walk_mistake("counted-twice", order=unmarked_sort)
walk_mistake("parents-last", order=parents_last)
walk_mistake("breadth-first", order=breadth_first)
walk_mistake("breadth-first", order=partial(breadth_first, again=True))
walk_mistake("marked-on-push", order=marked_on_push)
walk_mistake("leaf-cleared", clears=lambda node: True)
walk_mistake("stale-gradients", clears=lambda node: False)
walk_mistake("stale-gradients", clears=lambda node: False, adds_seed=True)
