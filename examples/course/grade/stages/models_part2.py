"""The commands of part two, spoken by PyTorch."""

import math
import struct

import torch
import torch.nn.functional as F
from models import Right, Words, number, read_list
from torch import Tensor

# The files that digits.rs writes: each has a shape, and bits that are repeated to fill it.
FLOATS = {
    "one-float.idx": ([1], "3FC00000"),
    "six-floats.idx": ([2, 3], "3F9E0652 C2F6E979 390173F8 00000000 47F12080"),
    "blank-floats.idx": ([3], "400D0A20 411A0900 3F200A0D"),
    "floats with spaces.idx": ([1], "3FC00000"),
    "many-floats.idx": ([200, 1, 401], "3F800000 40000000 C0400000"),
}


def load_floats(path: str) -> Tensor:
    shape, bits = FLOATS[path.removeprefix("{mnist}/")]
    values = torch.tensor([value for (value,) in struct.iter_unpack(">f", bytes.fromhex(bits))])
    return values[torch.arange(math.prod(shape)) % len(values)].reshape(shape)


def pattern(shape: list[int], seed: int) -> Tensor:
    j = torch.arange(math.prod(shape)).reshape(shape) % 1009
    return ((j * j + seed * (j + 1)) % 1009 % 17 - 8) / 8


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return F.layer_norm(x, weight.shape, weight, bias)


def attention(q: Tensor, k: Tensor, v: Tensor, heads: int) -> Tensor:
    q, k, v = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (q, k, v))
    return F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)


def block(x: Tensor, heads: int, w: list[Tensor]) -> Tensor:
    q, k, v = F.linear(layer_norm(x, *w[0:2]), *w[2:4]).chunk(3, -1)
    x = x + F.linear(attention(q, k, v, heads), *w[4:6])
    hidden = F.gelu(F.linear(layer_norm(x, *w[6:8]), *w[8:10]), approximate="tanh")
    return x + F.linear(hidden, *w[10:12])


def gpt(tokens: Tensor, heads: int, w: list[Tensor]) -> Tensor:
    x = F.embedding(tokens.long(), w[0]) + w[1][: tokens.shape[1]]
    for first in range(2, len(w) - 2, 12):
        x = block(x, heads, w[first : first + 12])
    return F.linear(layer_norm(x, *w[-2:]), w[0])


OPS = {
    "sqrt": torch.sqrt,
    "unfold": lambda x, size, stride, padding: F.unfold(x, size, 1, padding, stride),
    "fold": lambda x, h, w, size, stride, padding: F.fold(x, (h, w), size, 1, padding, stride),
    "conv2d": F.conv2d,
    "max_pool": lambda x, size, stride: F.max_pool2d(x.contiguous(), size, stride),
    "tanh": torch.tanh,
    "gelu": lambda x: F.gelu(x, approximate="tanh"),
    "softmax": lambda x: x.softmax(-1),
    "embedding": lambda table, tokens: F.embedding(tokens.long(), table),
    "layer_norm": layer_norm,
    "attention": attention,
}


class PartTwo(Right):
    """The right answers. Each leaf has one of PyTorch's optimizers to itself."""

    def __init__(self) -> None:
        super().__init__()
        self.optimizers: dict[Tensor, torch.optim.Optimizer] = {}
        self.text = torch.zeros(1, 0)

    def obey(self, command: str, words: Words) -> str | None:
        match command:
            case "momentum":
                rate, keep = float(next(words)), float(next(words))
                self.step(torch.optim.SGD, self.take_list(words), lr=rate, momentum=keep)
            case "adam" | "adamw":
                settings = [float(next(words)) for _ in range(4 if command == "adam" else 5)]
                self.adam(self.take_list(words), *settings)
            case "gpt_step":
                rate, tokens, heads = float(next(words)), self.names[next(words)], int(next(words))
                leaves = self.take_list(words)
                logits = gpt(tokens[:, :-1], heads, leaves)
                loss = F.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten().long())
                self.zero(leaves)
                loss.backward()
                self.adam(leaves, rate, 0.9, 0.999, 1e-8)
                return number(loss.item())
            case _:
                return super().obey(command, words)
        return None

    def adam(
        self, leaves: list[Tensor], rate: float, b1: float, b2: float, eps: float, decay: float = 0
    ) -> None:
        self.step(torch.optim.AdamW, leaves, lr=rate, betas=(b1, b2), eps=eps, weight_decay=decay)

    def step(self, kind: type, leaves: list[Tensor], **settings: object) -> None:
        for leaf in leaves:
            optimizer = self.optimizers.setdefault(leaf, kind([leaf]))
            optimizer.param_groups[0].update(settings)
            leaf.data = leaf.data.clone()  # PyTorch steps in place, and views must not see that.
            optimizer.step()

    def make(self, command: str, words: Words) -> Tensor:
        match command:
            case "pattern":
                return pattern(read_list(words), int(next(words)))
            case "load_floats":
                return load_floats(" ".join(words))
            case "block" | "gpt" | "gpt_next" | "gpt_cached":
                x, heads = self.names[next(words)].clone(), int(next(words))
                weights = [weight.clone() for weight in self.take_list(words)]
                if command == "gpt_cached":
                    x = self.text = torch.cat([self.text, x], 1)
                y = (block if command == "block" else gpt)(x, heads, weights)
                return y if command in ("block", "gpt") else y[0, -1].detach()
            case _ if command in OPS:
                args = (int(w) if w.isdigit() else self.names[w].clone() for w in words)
                return OPS[command](*args).clone()
        return super().make(command, words)
