"""A model's way to a GPU and back, from Python."""

import sys

from .gpu import need_card
from .machine import ROOT
from .task import Task, Values, benchmark, need_modules


def measure(task: Task) -> Values:
    need_card()
    need_modules("apexz", "safetensors", "torch")
    yield from benchmark([sys.executable, ROOT / "bindings/python/bench/tensors.py", task.file])
