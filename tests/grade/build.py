"""Builds many variants of the C++ solution, and compiles no text twice."""

import hashlib
import re
import subprocess
import tempfile
from pathlib import Path

Files = dict[str, str]  # From a file's name to its text.


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:20]


def with_headers(files: Files, name: str) -> str:
    """All of our own text that the compiler reads for this file."""
    headers = re.findall(r'^#include "(.*)"', files[name], re.MULTILINE)
    return files[name] + "".join(with_headers(files, header) for header in headers)


def cxx(*words: str | Path) -> None:
    done = subprocess.run(["g++", "-std=c++20", *words], capture_output=True, text=True)
    if done.returncode != 0:
        raise AssertionError(f"it does not build:\n{done.stderr}")


class Builder:
    """Keeps its sources, objects and programs in the folder `work`."""

    def __init__(self, work: Path) -> None:
        self.work = work

    def precompile(self, files: Files) -> list[str]:
        """Flags that compile quickly, with every standard header of `files` read in advance."""
        includes = re.findall(r"^#include <.*>\n", "".join(files.values()), re.MULTILINE)
        header = self.work / "standard.hpp"
        header.write_text("".join(sorted(set(includes))))
        cxx("-O0", header, "-o", f"{header}.gch")
        return ["-O0", "-include", str(header)]

    def compile(self, files: Files, name: str, flags: list[str]) -> Path:
        target = self.work / f"{digest(with_headers(files, name), *flags)}.o"
        if not target.exists():
            # Two threads may want the same object, so it appears whole or not at all.
            folder = Path(tempfile.mkdtemp(dir=self.work))
            for other, text in files.items():
                (folder / other).write_text(text, encoding="utf-8")
            cxx(*flags, "-c", folder / name, "-o", folder / "object")
            (folder / "object").replace(target)
        return target

    def link(self, objects: list[Path], flags: list[str]) -> str:
        program = Path(tempfile.mkdtemp(dir=self.work)) / "engine"
        cxx(*flags, *objects, "-o", program)
        return str(program)

    def build(self, files: Files, flags: list[str]) -> str:
        sources = [name for name in files if name.endswith(".cpp")]
        return self.link([self.compile(files, name, flags) for name in sources], flags)

    def rebuild(self, files: Files, flags: list[str], edited: Files, quick: list[str]) -> str:
        """Builds `edited`, compiling with `quick` only what differs from `files`."""
        objects = [
            self.compile(files, name, flags)
            if with_headers(edited, name) == with_headers(files, name)
            else self.compile(edited, name, quick)
            for name in edited
            if name.endswith(".cpp")
        ]
        return self.link(objects, [])
