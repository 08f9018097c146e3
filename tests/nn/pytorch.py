"""Write pytorch.safetensors: what PyTorch's layers hold, give and pass back.

    python tests/nn/pytorch.py

Under each case's name are `state.*`, the layer's state dict; `input.N`; `out`, all the results
flattened and joined; `grad_out`, which is sent back; and `grad.*`, for inputs and parameters.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

Run = Callable[..., Sequence[Tensor]]
IS_PADDING = torch.tensor([[False, False, False, False], [False, False, True, True]])
IS_LATER = torch.ones(3, 3, dtype=torch.bool).triu(1)


def forward(layer: nn.Module, x: Tensor) -> list[Tensor]:
    return [layer(x)]


def from_zeros(layer: nn.Module, x: Tensor) -> list[Tensor]:
    return [layer(x)[0]]


def lstm(layer: nn.Module, x: Tensor, h: Tensor, c: Tensor) -> list[Tensor]:
    out, state = layer(x, (h, c))
    return [out, *state]


def gru(layer: nn.Module, x: Tensor, h: Tensor) -> list[Tensor]:
    return list(layer(x, h))


def self_attention(layer: nn.Module, x: Tensor) -> list[Tensor]:
    return [layer(x, x, x)[0], layer(x, x, x, attn_mask=IS_LATER)[0]]


def cross_attention(layer: nn.Module, query: Tensor, key: Tensor, value: Tensor) -> list[Tensor]:
    return [layer(query, key, value, key_padding_mask=IS_PADDING)[0]]


def record(layer: nn.Module, run: Run, *shapes: tuple[int, ...]) -> dict[str, Tensor]:
    """Run in f64, on weights that f32 holds exactly and that are never just ones or zeros."""
    for parameter in layer.parameters():
        nn.init.uniform_(parameter, -1, 1)
    state = {f"state.{name}": value.clone() for name, value in layer.state_dict().items()}
    inputs = {
        f"input.{i}": torch.randn(shape).double().requires_grad_() for i, shape in enumerate(shapes)
    }
    out = torch.cat([result.flatten() for result in run(layer.double(), *inputs.values())])
    grad_out = torch.randn(out.shape)
    out.backward(grad_out.double())
    leaves = inputs | dict(layer.named_parameters())
    grads = {f"grad.{name}": leaf.grad for name, leaf in leaves.items()}
    return state | inputs | grads | {"out": out, "grad_out": grad_out}


def main() -> None:
    torch.manual_seed(0)
    sequence, state, tokens, memory = (3, 4, 3), (2, 3, 2), (2, 3, 6), (2, 4, 6)
    cases = {
        "lstm": (nn.LSTM(3, 2, 2, batch_first=True), lstm, sequence, state, state),
        "lstm_from_zeros": (nn.LSTM(3, 2, batch_first=True), from_zeros, sequence),
        "gru": (nn.GRU(3, 2, 2, batch_first=True), gru, sequence, state),
        "gru_from_zeros": (nn.GRU(3, 2, batch_first=True), from_zeros, sequence),
        "rms_norm": (nn.RMSNorm([2, 3], eps=0.01), forward, (2, 2, 3)),
        "group_norm": (nn.GroupNorm(2, 6), forward, (2, 6, 3)),
        "self": (nn.MultiheadAttention(6, 2, batch_first=True), self_attention, tokens),
        "cross": (
            nn.MultiheadAttention(6, 3, batch_first=True),
            cross_attention,
            tokens,
            memory,
            memory,
        ),
        "conv1d": (nn.Conv1d(2, 3, 3, stride=2, padding=1), forward, (2, 2, 7)),
        "conv2d": (
            nn.Conv2d(4, 6, (2, 3), padding=(0, 1), dilation=2, groups=2),
            forward,
            (1, 4, 4, 5),
        ),
        "conv_transpose2d": (
            nn.ConvTranspose2d(2, 3, (3, 2), stride=2, padding=1, output_padding=(1, 0)),
            forward,
            (2, 2, 2, 3),
        ),
    }
    tensors = {
        f"{case}.{name}": value.detach().contiguous()
        for case, arguments in cases.items()
        for name, value in record(*arguments).items()
    }
    save_file(tensors, Path(__file__).parent / "pytorch.safetensors")


if __name__ == "__main__":
    main()
