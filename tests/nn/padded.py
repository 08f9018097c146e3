"""Write padded.safetensors: PyTorch's packed and bidirectional layers, and its padding masks.

    python tests/nn/padded.py

The file has the form that pytorch.py describes.
"""

from pathlib import Path

import torch
from pytorch import Run, record
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

LENGTHS = [3, 6, 1, 3, 4]


def recurrent(lengths: list[int] | None) -> Run:
    """Give the outputs, and the last state too if there is a first one."""

    def run(layer: nn.Module, x: Tensor, *first: Tensor) -> list[Tensor]:
        state = first[0] if len(first) == 1 else first or None
        if lengths:
            packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
            out, last = layer(packed, state)
            out, _ = pad_packed_sequence(out, batch_first=True, total_length=x.size(1))
        else:
            out, last = layer(x, state)
        return [out, *(last if isinstance(last, tuple) else [last])] if first else [out]

    return run


def padding(layer: nn.Module, query: Tensor, key: Tensor) -> list[Tensor]:
    is_padding = torch.tensor([[0, 0, 0], [0, 1, 1], [0, 1, 0]]).bool()
    is_later = torch.ones(3, 3).triu(1).bool()
    example, row, column = torch.meshgrid(*[torch.arange(3)] * 3, indexing="ij")
    by_example = ((column > 0) & ((example + row + column) % 3 == 0)).repeat_interleave(3, 0)
    queries, keys = query.view(3, 3, 3, 2), key.view(3, 3, 3, 2)
    return [
        layer(query, key, key, is_padding)[0],
        layer(query, key, key, is_padding, attn_mask=is_later)[0],
        layer(query, key, key, is_padding, attn_mask=by_example)[0],
        layer(query, key, key, is_padding[1].expand(3, 3))[0],
        layer(query[0], key[0], key[0], is_padding[2])[0],
        scaled_dot_product_attention(query, key, key, ~is_padding[:, None]),
        scaled_dot_product_attention(queries, keys, keys, ~is_padding[:, None, None]),
    ]


def main() -> None:
    torch.manual_seed(0)
    sequence, tokens = (5, 6, 3), (3, 3, 6)
    cases = {"padding": (nn.MultiheadAttention(6, 3, batch_first=True), padding, tokens, tokens)}
    for name, kind, parts in [("lstm", nn.LSTM, 2), ("gru", nn.GRU, 1)]:
        for case, both_ways, lengths in [
            ("packed", False, LENGTHS),
            ("both_ways", True, None),
            ("packed_both_ways", True, LENGTHS),
            ("short_both_ways", True, [2, 4, 4, 1, 2]),
        ]:
            layer = kind(3, 2, 3, batch_first=True, bidirectional=both_ways)
            state = [(6 if both_ways else 3, 5, 2)] * parts
            cases[f"{name}_{case}"] = (layer, recurrent(lengths), sequence, *state)
        layer = kind(3, 2, batch_first=True, bidirectional=True)
        cases[f"{name}_packed_from_zeros"] = (layer, recurrent(LENGTHS), sequence)
    tensors = {
        f"{case}.{name}": value.detach().contiguous()
        for case, arguments in cases.items()
        for name, value in record(*arguments).items()
    }
    save_file(tensors, Path(__file__).parent / "padded.safetensors")


if __name__ == "__main__":
    main()
