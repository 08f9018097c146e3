"""Run the PyTorch column of the tables in src/guide/pytorch.md, and write answers.txt.

    python tests/docs/record.py

A line of answers.txt is a cell of that column, a tab, and the numbers that its code gave.
It needs transformers too.
table.rs and recipes.rs start from the same values, and look at each result in the same way.
"""

import math
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import torch.nn.functional as F
from torch import nn, optim
from torch.nn.utils import clip_grad_norm_
from torch.optim.lr_scheduler import CosineAnnealingLR
from torch.utils.data import DataLoader, TensorDataset
from transformers.models.llama import modeling_llama as llama

FOLDER = Path(__file__).parent


def wave(shape: Iterable[int], phase: int) -> torch.Tensor:
    """sin(1.7i + phase), in row-major order."""
    shape = list(shape)
    return torch.tensor([math.sin(1.7 * i + phase) for i in range(math.prod(shape))]).view(shape)


def waved(layer: nn.Module, phase: int = 0) -> nn.Module:
    for k, parameter in enumerate(layer.parameters()):
        parameter.data = wave(parameter.shape, phase + k)
    return layer


def output(layer: nn.Module, *shape: int) -> torch.Tensor:
    x = wave(shape, 9)
    out = waved(layer)(*[x] * (3 if isinstance(layer, nn.MultiheadAttention) else 1))
    return out[0] if isinstance(out, tuple) else out


def descend(model: nn.Module, optimizer: optim.Optimizer) -> list[nn.Parameter]:
    for _ in range(2):
        optimizer.zero_grad()
        (model(wave([3, 3], 9)) ** 2).mean().backward()
        optimizer.step()
    return list(model.parameters())


def with_gradients(out: torch.Tensor, *inputs: torch.Tensor) -> list[torch.Tensor]:
    return [out, *torch.autograd.grad(out, inputs, wave(out.shape, 5))]


def rotation() -> tuple[torch.Tensor, torch.Tensor]:
    """Llama's cosines and sines for a head of width 4, at positions 5, 6 and 7."""
    config = llama.LlamaConfig(hidden_size=16, num_attention_heads=4)
    return llama.LlamaRotaryEmbedding(config)(torch.zeros(1), torch.tensor([[5, 6, 7]]))


def numbers(value: Any) -> list[float]:
    """A tensor gives its shape and then its values, and a name gives its bytes."""
    if isinstance(value, torch.Tensor):
        return [*value.shape, *value.flatten().tolist()]
    if isinstance(value, str):
        return list(value.encode())
    if isinstance(value, Iterable):
        return [number for item in value for number in numbers(item)]
    return [value]


def start(path: Path) -> dict[str, Any]:
    """What the names in the table stand for. Every row starts afresh."""
    names = globals() | {"n": 3, "path": path}
    for phase, name in enumerate("xyqkv"):
        names[name] = (2 * wave([3, 3], phase)).requires_grad_()
    for phase, name in enumerate(["model", "layer", "target", "a", "b"]):
        names[name] = waved(nn.Linear(3, 3), phase)
    for phase, (name, heads) in enumerate([("queries", 4), ("keys", 2), ("values", 2)]):
        names[name] = wave([1, heads, 3, 4], phase).requires_grad_()
    names["cos"], names["sin"] = rotation()
    w = nn.Parameter(torch.tensor(3.0))
    (w * w).backward()
    return names | {
        "w": w,
        "g": wave([3, 3], 5),
        "array": wave([3, 3], 6),
        "images": wave([1, 1, 2, 3], 7).requires_grad_(),
        "lists": [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]],
        "apply_rotary_pos_emb": llama.apply_rotary_pos_emb,
        "mask": wave([3, 3], 8) > 0,
        "p": torch.tensor([[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]),
        "rows": torch.tensor([2, 0, 2]),
        "columns": torch.tensor([1, 2, 0]),
        "labels": torch.tensor([1, 0, 2]),
        "sgd": optim.SGD(names["model"].parameters(), 0.1),
        "data": TensorDataset(torch.zeros(150, 1), torch.arange(150)),
        "CosineAnnealingLR": CosineAnnealingLR,
        "clip_grad_norm_": clip_grad_norm_,
        "DataLoader": DataLoader,
        "F": F,
        "safetensors": safetensors,
    }


# How to look at code whose value is random, or is not numbers, by how the code starts.
# `$` stands for the code, and the last line gives the answer.
LOOKS = {
    "torch.tensor(lists": "$",
    "x.square": "with_gradients($, x)",
    "x.exp().r": "with_gradients($, x)",
    "x.repeat_interleave": "with_gradients($, x)",
    "x.cumprod": "with_gradients($, x)",
    "F.normalize": "with_gradients($, x)",
    "F.adaptive": "with_gradients($, images)",
    "nn.Sequential(layer": "output($, 2, 3)",
    "apply_rotary": "with_gradients(torch.cat($, 1), queries, keys)",
    "F.scaled_dot_product_attention(queries": "with_gradients($, queries, keys, values)",
    "torch.tensor(": "it = $\nit, it.requires_grad, it.element_size()",
    "torch.manual_seed": "$\nfirst = torch.rand(9)\n$\nfirst.equal(torch.rand(9))",
    "torch.randn": "$.shape",
    "torch.randperm": "$.sort().values",
    "x.detach().numpy": "torch.from_numpy($)",
    "x.grad_fn": "$ is None",
    "x.grad": "(x * y).sum().backward()\n$",
    "y.backward": "$\ny.grad",
    "torch.autograd.grad": "(it,) = $\nit, it.requires_grad",
    "with torch.no_grad": "$ it = model(x)\nit, it.requires_grad",
    "array[": "$\narray.clone()",
    "nn.Linear": "output($, 2, 3)",
    "nn.Conv2d": "output($, 1, 1, 2, 3)",
    "nn.Conv1d": "output($, 1, 4, 5)",
    "nn.ConvTranspose2d": "output($, 1, 1, 2, 2)",
    "nn.BatchNorm1d": "output($, 3, 6)",
    "nn.BatchNorm2d": "output($, 2, 6, 1, 2)",
    "nn.GroupNorm": "output($, 2, 4, 3)",
    "nn.RMSNorm": "output($, 2, 3)",
    "nn.LSTM": "output($, 2, 5, 3)",
    "nn.GRU": "output($, 2, 5, 3)",
    "nn.MultiheadAttention": "output($, 2, 3, 4)",
    "nn.Sequential": "output($, 2, 1, 3)",
    "target.load_state_dict": "$\ntarget(x)",
    "model.requires_grad_": "$\n[it.requires_grad for it in model.parameters()]",
    "w -=": "with torch.no_grad(): $\nw",
    "Parameter": "[]",
    "optim.SGD": "descend(model, $)",
    "CosineAnnealingLR": "it = $\nsgd.step()\n[]",
    "step()": "for _ in range(30): it.$\nsgd.param_groups[0]['lr']",
    "clip_grad_norm_": "model(x).sum().backward()\n$, model.weight.grad",
    "DataLoader": "it = [labels for _, labels in $]\nseen = torch.cat(it)\n"
    "map(len, it), seen.equal(torch.arange(150)), seen.sort().values",
    "safetensors": "$\nsorted(safetensors.torch.load_file(path).items())",
}


def run(code: str, names: dict[str, Any]) -> list[float]:
    look = next((look for start, look in LOOKS.items() if code.startswith(start)), "$")
    *statements, last = look.replace("$", code).split("\n")
    exec("\n".join(statements), names)
    return numbers(eval(last, names))


if __name__ == "__main__":
    guide = (FOLDER / "../../src/guide/pytorch.md").read_text()
    headers = ["| PyTorch | ndgrad |", "| In PyTorch | Write |"]
    table = "\n".join(guide.split(f"{h}\n|---|---|\n")[1].split("\n\n")[0] for h in headers)
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for row in table.splitlines():
            cell, names = row.removeprefix("| ").split(" | ")[0], start(Path(folder) / "model")
            answer = [x for code in re.findall("`(.*?)`", cell) for x in run(code, names)]
            lines.append(f"{cell}\t{' '.join(f'{float(x):.8g}' for x in answer)}\n")
    (FOLDER / "answers.txt").write_text("".join(lines))
