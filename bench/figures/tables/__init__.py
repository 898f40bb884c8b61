"""The tables of the README and the manual. Importing a module registers its tables."""

from ..table import TABLES
from . import (
    bindings,
    checkpoints,
    cohorts,
    cpu,
    dense,
    fields,
    gpu,
    gpu_dense,
    readme,
    stores,
    tensors,
)

__all__ = [
    "TABLES",
    "bindings",
    "checkpoints",
    "cohorts",
    "cpu",
    "dense",
    "fields",
    "gpu",
    "gpu_dense",
    "readme",
    "stores",
    "tensors",
]
