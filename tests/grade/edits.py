"""Reads wrong.txt, which explains its own format."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from build import Files


@dataclass
class Replacement:
    file: str
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)


@dataclass
class Variant:
    edits: list[str]
    stage: str
    mistake: str | None  # A right engine has none.
    says: list[str] = field(default_factory=list)


def read(path: Path) -> tuple[dict[str, list[Replacement]], list[Variant]]:
    edits: dict[str, list[Replacement]] = {}
    variants: list[Variant] = []
    name = file = previous = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        word, _, rest = line.partition(" ")
        if word == "edit" and rest not in edits:
            name = rest
            edits[name] = []
        elif word == "in":
            file = rest
        elif word == "-":
            if previous != "-":
                edits[name].append(Replacement(file))
            edits[name][-1].old.append(rest.strip())
        elif word == "+":
            edits[name][-1].new.append(rest)
        elif word == "fails":
            stage, mistake, *others = rest.split()
            variants.append(Variant([name, *others], stage, mistake))
        elif word == "says":
            variants[-1].says.append(rest)
        elif word == "passes":
            stage, *others = rest.split()
            variants.append(Variant([name, *others], stage, None))
        elif word not in ("", "#"):
            raise ValueError(f"{path}: this line is out of place: {line}")
        previous = word
    return edits, variants


def apply(files: Files, replacements: list[Replacement]) -> Files:
    files = dict(files)
    for each in replacements:
        pieces = re.split(r"\n *".join(map(re.escape, each.old)), files[each.file])
        assert len(pieces) == 2, f"{each.file} has this {len(pieces) - 1} times: {each.old}"
        files[each.file] = "\n".join(each.new).join(pieces)
    return files
