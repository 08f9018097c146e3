"""Write the files in fixtures/ with NumPy, safetensors, PyTorch and zlib themselves.

    python tests/files/make_fixtures.py

The checkpoints named format-*.safetensors are not made here. Each pins a form that ndgrad has
written, and must never be replaced.
"""

import io
import struct
import zipfile
import zlib
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

FOLDER = Path(__file__).parent / "fixtures"
INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


def extremes(code: str) -> np.ndarray:
    """Six values of a type, as a 2 by 3 array, that include the ends of its range."""
    if code == "b1":
        values = [True, False, False, True, True, False]
    elif code in INTEGERS:
        values = [np.iinfo(code).min, np.iinfo(code).max, 0, 1, 2, 100]
    else:
        info = np.finfo(code)
        values = [info.max, info.smallest_subnormal, -0.0, -1.5, -np.inf, np.nan]
    return np.array(values, code).reshape(2, 3)


def write_npy() -> None:
    def write(name: str, array: np.ndarray, version: tuple[int, int] | None = None) -> None:
        with (FOLDER / f"{name}.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version)

    for code in ["b1", *INTEGERS, "f2", "f4", "f8"]:
        write(code, extremes(code))
    for code in ["i2", "f4", "u8"]:
        write(f"{code}-big-endian", extremes(code).astype(f">{code}"))
    counting = np.arange(24, dtype="f4").reshape(2, 3, 4)
    write("version-2", counting, (2, 0))
    write("version-3", counting, (3, 0))
    write("fortran", np.asfortranarray(counting))
    write("vector", np.array([1.5, 2.5], "f4"))
    write("scalar", np.array(2.5, "f4"))
    write("empty", np.zeros((0, 3), "f4"))
    write("objects", np.array([{}, None]))
    write("records", np.zeros(2, [("größe", "f4"), ("数", "i4")]), (3, 0))
    write("complex", np.array([1j]))


class Pipe(io.BytesIO):
    """A file that cannot seek, so that each member's sizes must follow its data."""

    def seek(self, *_: int) -> int:
        raise OSError


def write_npz() -> None:
    arrays = {
        "weight": np.asfortranarray(np.arange(24, dtype="f4").reshape(2, 3, 4)),
        "labels": np.array([3, 1, 4], ">i2"),
        "größe": np.array(2.5),
    }
    np.savez(FOLDER / "stored.npz", **arrays)
    np.savez_compressed(FOLDER / "deflated.npz", **arrays)
    # With a lower limit, a small file takes the form of one of several gigabytes.
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 100):
        np.savez_compressed(FOLDER / "zip64.npz", **arrays)
    pipe = Pipe()
    np.savez_compressed(pipe, **arrays)
    (FOLDER / "piped.npz").write_bytes(pipe.getvalue())
    np.savez(FOLDER / "mixed.npz", **arrays)
    with zipfile.ZipFile(FOLDER / "mixed.npz", "a") as archive:
        archive.writestr(zipfile.ZipInfo("meta.json"), '{"epochs": 3}')
        archive.writestr(zipfile.ZipInfo("notes/"), "")
        archive.writestr(zipfile.ZipInfo("labels"), "cat dog", zipfile.ZIP_BZIP2)
    np.savez(FOLDER / "nothing.npz")
    np.savez_compressed(FOLDER / "unnamed.npz", np.arange(300_000) % 7, np.array([{}, None]))

    # The pictures and labels of `mnist.rs`.
    y_train, y_test = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3], "u1"), np.array([2, 7, 1], "u1")
    picture = np.arange(16, dtype="u1").reshape(4, 4)
    x_train, x_test = (picture * (y % 8).reshape(-1, 1, 1) for y in (y_train, y_test))
    np.savez(FOLDER / "keras.npz", x_test=x_test, x_train=x_train, y_train=y_train, y_test=y_test)
    floats = x_train.reshape(-1, 16) / 255
    np.savez_compressed(FOLDER / "keras-floats.npz", x_train=floats, y_train=y_train[:, None])
    np.savez_compressed(FOLDER / "keras-uneven.npz", x_train=x_train, y_train=y_test)


def write_safetensors() -> None:
    codes = ["b1", *INTEGERS, "f2", "f4", "f8"]
    tensors = {code: torch.from_numpy(extremes(code)) for code in codes}
    tensors["bf16"] = torch.tensor([1.0, -2.5, 2.0**127, 2.0**-133]).bfloat16()
    tensors["fp8"] = torch.ones(3).to(torch.float8_e4m3fn)
    tensors["scalar"] = torch.tensor(2.5)
    tensors["empty"] = torch.zeros(0, 3)
    save_file(tensors, FOLDER / "types.safetensors")

    # One type of each size and one line of metadata leave no freedom in the order of the bytes.
    tensors = {
        "weight": torch.arange(6.0).view(2, 3).t().contiguous(),
        'a "quoted" \\ näme 🦀': torch.tensor([True, False, True]),
        "steps": torch.tensor(-7),
    }
    save_file(tensors, FOLDER / "small.safetensors", {"note": 'two\nlines, a "quote" and \x1b'})


def write_pytorch_model() -> None:
    """The model of `checkpoint.rs`, and what it answers in eval mode."""
    torch.manual_seed(0)
    head = nn.Sequential(nn.Linear(8, 3), nn.ReLU(), nn.Linear(3, 2))
    model = nn.Sequential(nn.Conv2d(1, 2, 2), nn.BatchNorm2d(2), nn.Dropout(), nn.Flatten(), head)
    for _ in range(3):
        model(torch.randn(5, 1, 3, 3))
    save_file(model.state_dict(), FOLDER / "pytorch-model.safetensors")
    answer = model.eval()(torch.linspace(-4, 4, 36).view(4, 1, 3, 3))
    np.save(FOLDER / "pytorch-answer.npy", answer.detach().numpy())


def sample(size: int) -> bytes:
    """Bytes so unevenly spread that some get long codes, with copies from near and far."""
    out, state = bytearray(), 1
    while len(out) < size:
        state = (state * 1664525 + 1013904223) % 2**32
        if state >> 28 == 0 and len(out) > 100:
            distance = 1 + (state >> 4) % min(len(out), 32000)
            for _ in range(3 + (state >> 8) % 400):
                out.append(out[-distance])
        else:
            out.append((state >> 8).bit_length() * 8 + (state >> 12) % 8)
    return bytes(out[:size])


def gzip(data: bytes, level: int = 9, strategy: int = 0, header: bytes = b"") -> bytes:
    packer = zlib.compressobj(level, wbits=-15, strategy=strategy)
    packed = packer.compress(data) + packer.flush()
    header = header or b"\x1f\x8b\x08\0\0\0\0\0\0\x03"
    member = header + packed + struct.pack("<II", zlib.crc32(data), len(data))
    assert zlib.decompress(member, wbits=31) == data
    return member


def write_gzip() -> None:
    (FOLDER / "long.gz").write_bytes(gzip(sample(150_000)))
    header = b"\x1f\x8b\x08\x1f\0\0\0\0\0\x03" + b"\x06\0AB\x02\0\0\x01" + b"name\0" + b"comment\0"
    header += struct.pack("<H", zlib.crc32(header) & 0xFFFF)
    data = sample(3000)
    members = [
        gzip(data[:50], level=0),
        gzip(b""),
        gzip(data[50:500], strategy=zlib.Z_FIXED, header=header),
        gzip(data[500:]),
    ]
    (FOLDER / "members.gz").write_bytes(b"".join(members))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_npy()
    write_npz()
    write_safetensors()
    write_pytorch_model()
    write_gzip()
