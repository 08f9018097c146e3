"""How training.safetensors.gz was made. It is pinned: never write it again.

    python tests/examples/saved_gpt/generate.py GPT

GPT is the `gpt` example as commit 793fedd builds it. That program wrote every byte of the
checkpoint, after three steps. With Adam's state it takes 10 MB, so it started from weights that
are zero outside four channels. All the other channels then stay alike, and gzip packs them away.

The script prints what that program reaches in two more steps, which tests/examples/gpt.rs expects.
"""

import gzip
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

TEXT = "a cab, a bad cad, a dab, a dad, a baa, " * 3 + "add a cab, a dab"


def thin(weight: np.ndarray) -> np.ndarray:
    """Keep the first four of every 128 channels, and make the matrices larger."""
    for axis, size in enumerate(weight.shape):
        if size % 128 == 0:
            np.moveaxis(weight, axis, 0)[np.arange(size) % 128 >= 4] = 0
    return weight * 4 if weight.ndim == 2 else weight


def main() -> None:
    with TemporaryDirectory() as name:
        text, model = Path(name, "text"), Path(name, "model")
        text.write_text(TEXT)
        gpt = [sys.argv[1], "--text", text, "--length", "0", "--save", model]
        subprocess.run([*gpt, "--steps", "0"], check=True)
        with safe_open(model, "np") as file:
            # Past the warm-up, the steps are large enough to show in the loss.
            metadata = file.metadata() | {"steps": "100"}
        save_file({name: thin(value) for name, value in load_file(model).items()}, model, metadata)

        subprocess.run([*gpt, "--load", model, "--steps", "3"], check=True)
        packed = gzip.compress(model.read_bytes(), mtime=0)
        Path(__file__).with_name("training.safetensors.gz").write_bytes(packed)

        subprocess.run([*gpt, "--load", model, "--steps", "2"], check=True)
        print("head.bias", *load_file(model)["head.bias"])


if __name__ == "__main__":
    main()
