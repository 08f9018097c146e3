"""Run the PyTorch column of the table in src/guide/pytorch.md, and write answers.txt.

    python tests/docs/record.py

A line of answers.txt is a cell of that column, a tab, and the numbers that its code gave.
table.rs starts from the same values, and looks at each result in the same way.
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
    w = nn.Parameter(torch.tensor(3.0))
    (w * w).backward()
    return names | {
        "w": w,
        "g": wave([3, 3], 5),
        "array": wave([3, 3], 6),
        "images": wave([1, 1, 2, 3], 7),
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
    table = guide.split("| PyTorch | ndgrad |\n|---|---|\n")[1].split("\n\n")[0]
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for row in table.splitlines():
            cell, names = row.removeprefix("| ").split(" | ")[0], start(Path(folder) / "model")
            answer = [x for code in re.findall("`(.*?)`", cell) for x in run(code, names)]
            lines.append(f"{cell}\t{' '.join(f'{float(x):.8g}' for x in answer)}\n")
    (FOLDER / "answers.txt").write_text("".join(lines))
