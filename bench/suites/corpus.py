"""Sorts any folder of files into kinds."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

KINDS = ("genomes", "reads", "general", "floats")
# A smaller file cannot be timed, and a larger one would take hours at the highest levels.
SIZES = range(64 << 10, 256 << 20)


@dataclass(frozen=True)
class Sample:
    kind: str
    sha256: str


def kind_of(path: Path) -> str:
    if path.suffix in (".f32", ".f64"):
        return "floats"
    with path.open("rb") as file:
        head = file.read(1 << 20)
    if b"\0" not in head:
        if head.startswith(b">"):
            return "genomes"
        if head.startswith(b"@") and b"\n+" in head:
            return "reads"
    return "general"


def describe(path: Path) -> Sample:
    with path.open("rb") as file:
        return Sample(kind_of(path), hashlib.file_digest(file, "sha256").hexdigest()[:12])


def scan(folder: Path) -> dict[str, Path]:
    """The usable files at any depth, by name. A name that is taken gets a `~` more."""
    found: dict[str, Path] = {}
    for path in sorted(folder.resolve().rglob("*")):
        if path.is_file() and path.stat().st_size in SIZES:
            name = path.name
            while name in found or name in KINDS:
                name += "~"
            found[name] = path
    return found
