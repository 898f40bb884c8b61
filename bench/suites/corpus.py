"""Sorts any folder of files into kinds."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

# Each folder within one of this name is a cohort, with a FASTA file for each genome.
COHORTS = "cohorts"
MODELS = "models"
KINDS = ("genomes", "reads", "general", "floats", MODELS, COHORTS)
# A smaller file cannot be timed, and a larger one would take hours at the highest levels.
SIZES = range(64 << 10, 256 << 20)


@dataclass(frozen=True)
class Sample:
    kind: str
    sha256: str


def kind_of(path: Path) -> str:
    if path.is_dir():
        return COHORTS
    if path.suffix == ".safetensors":
        return MODELS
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


def dims_of(field: Path) -> list[int]:
    """A name such as `wind_132x73x144.f32` gives the shape; any other field has one axis."""
    if dims := re.search(r"_(\d+(?:x\d+){1,3})$", field.stem):
        return [int(dim) for dim in dims[1].split("x")]
    return [field.stat().st_size // (8 if field.suffix == ".f64" else 4)]


def describe(path: Path) -> Sample:
    digest = hashlib.sha256()
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        digest.update(file.read_bytes())
    return Sample(kind_of(path), digest.hexdigest()[:12])


def is_usable(path: Path) -> bool:
    """Whether it is a cohort, a model, or a file of a fit size that is part of no cohort."""
    if path.is_dir():
        return path.parent.name == COHORTS
    if not path.is_file() or path.parent.parent.name == COHORTS:
        return False
    return path.stat().st_size in SIZES or path.suffix == ".safetensors"


def scan(folder: Path) -> dict[str, Path]:
    """The usable files and cohorts at any depth, by name. A name that is taken gets a `~` more."""
    found: dict[str, Path] = {}
    for path in sorted(folder.resolve().rglob("*")):
        if is_usable(path):
            name = path.name
            while name in found or name in KINDS:
                name += "~"
            found[name] = path
    return found
