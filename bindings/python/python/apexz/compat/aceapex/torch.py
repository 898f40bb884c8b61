"""ACEAPEX's datasets. Their items are tensors, or NumPy arrays where PyTorch is missing."""

import importlib.util
from collections.abc import Iterable
from typing import Any

from ... import datasets
from ..._source import Path

__all__ = ["RandomWindows", "TiledWindows"]


class _Tensors(datasets.Windows):
    def __getitems__(self, indices: Iterable[int]) -> list[Any]:
        has_torch = importlib.util.find_spec("torch") is not None
        return list(self.batch(indices) if has_torch else self.numpy_batch(indices))


class RandomWindows(_Tensors, datasets.RandomWindows):
    """`count` windows of `length` bytes at random offsets."""

    def __init__(self, path: Path, length: int, count: int, seed: int = 0) -> None:
        super().__init__(path, length, count, seed)


class TiledWindows(_Tensors, datasets.TiledWindows):
    """Windows of `length` bytes that lie end to end."""

    def __init__(self, path: Path, length: int) -> None:
        super().__init__(path, length)
