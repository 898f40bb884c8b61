"""The tables of the README and the manual. Importing a module registers its tables."""

from ..table import TABLES
from . import bindings, cpu, dense, gpu, readme, stores

__all__ = ["TABLES", "bindings", "cpu", "dense", "gpu", "readme", "stores"]
