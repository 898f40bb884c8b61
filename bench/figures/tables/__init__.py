"""What each number in a marked table is.

A table is a function from a row's labels to its other cells, in order. A cell is one metric, or a
tuple of them if it holds several numbers. The pages name the files and options.
"""

from . import bindings, cpu, gpu, readme
from .row import TABLES

__all__ = ["TABLES", "bindings", "cpu", "gpu", "readme"]
