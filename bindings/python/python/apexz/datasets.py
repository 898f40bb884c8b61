"""Datasets of equal windows, for PyTorch's ``DataLoader``.

Those named ``…Regions`` give the bases of a genome's contigs. Those named ``…Windows`` give the bytes
of any original as they are, line ends included.

On the CPU an item is a NumPy array, so PyTorch is optional, and workers can be forked or spawned.
Given an `apexz.cuda.Archive`, an item is a tensor on its GPU: use ``num_workers=0``.
"""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import cuda
from ._archive import Archive
from ._regions import BedRegions, RandomRegions, Regions, TiledRegions
from ._source import Source

__all__ = [
    "BedRegions",
    "RandomRegions",
    "RandomWindows",
    "Regions",
    "TiledRegions",
    "TiledWindows",
    "Windows",
]


def _open(source: Source | Archive | cuda.Archive, length: int) -> Archive | cuda.Archive:
    # Workers are the parallelism of a loader, so a call takes one thread.
    archive = source if isinstance(source, Archive | cuda.Archive) else Archive(source, threads=1)
    if not 0 < operator.index(length) <= archive.size:
        raise ValueError(f"a window has 1 to {archive.size} bytes, not {length}")
    return archive


class Windows:
    """A window of `length` bytes, as uint8, at each of `offsets`."""

    def __init__(
        self, source: Source | Archive | cuda.Archive, length: int, offsets: Iterable[int]
    ) -> None:
        self._archive, self._length = _open(source, length), operator.index(length)
        self._offsets = _integers(offsets)
        last = self._archive.size - self._length
        if len(self._offsets) and not 0 <= self._offsets.min() <= self._offsets.max() <= last:
            raise IndexError(f"offsets must lie between 0 and {last}")

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The offset and length of each window."""
        return [(offset, self._length) for offset in self._offsets_of(range(len(self))).tolist()]

    def numpy_batch(self, indices: Iterable[int]) -> NDArray[np.uint8]:
        """These windows as the rows of a NumPy array."""
        offsets = self._offsets_of(indices)
        if isinstance(self._archive, Archive):
            return self._archive.windows(offsets.tolist(), self._length)
        rows = self._archive.windows(offsets, self._length)
        return np.frombuffer(bytearray(rows.tobytes()), np.uint8).reshape(rows.shape)

    def batch(self, indices: Iterable[int]) -> Any:
        """These windows as the rows of a tensor, on the archive's device."""
        import torch

        if isinstance(self._archive, Archive):
            return torch.from_numpy(self.numpy_batch(indices))
        offsets = self._offsets_of(indices)
        device = torch.device("cuda", self._archive.device)
        rows = torch.empty((len(offsets), self._length), dtype=torch.uint8, device=device)
        self._archive.windows(offsets, self._length, out=rows)
        return rows

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: int) -> Any:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Iterable[int]) -> list[Any]:
        """What a ``DataLoader`` calls, so that a whole batch is one read."""
        on_host = isinstance(self._archive, Archive)
        return list(self.numpy_batch(indices) if on_host else self.batch(indices))

    def _offsets_of(self, indices: Iterable[int]) -> NDArray[np.int64]:
        return self._offsets[_integers(indices)]


class RandomWindows(Windows):
    """`count` windows at uniformly random offsets, which `seed` fixes."""

    def __init__(
        self, source: Source | Archive | cuda.Archive, length: int, count: int, seed: int = 0
    ) -> None:
        archive = _open(source, length)
        offsets = np.random.default_rng(seed).integers(archive.size - length + 1, size=count)
        super().__init__(archive, length, offsets)


class TiledWindows(Windows):
    """Windows that lie end to end from the start. A short rest is left out."""

    def __init__(self, source: Source | Archive | cuda.Archive, length: int) -> None:
        # The offsets are not stored: their number follows from a size that the file only claims.
        super().__init__(source, length, ())
        self._count = self._archive.size // self._length

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The offset and length of each window."""
        host = self._archive if isinstance(self._archive, Archive) else self._archive._host
        # The list grows with the claimed size, so it counts as a request of a byte for each window.
        host._handle.check_request(0, len(self))
        return super().spans

    def __len__(self) -> int:
        return self._count

    def _offsets_of(self, indices: Iterable[int]) -> NDArray[np.int64]:
        numbers = _integers(indices)
        if len(numbers) and not -len(self) <= numbers.min() <= numbers.max() < len(self):
            raise IndexError(f"there are only {len(self)} windows")
        return numbers % len(self) * self._length


def _integers(values: Iterable[int]) -> NDArray[np.int64]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu" and values.ndim == 1:
        return values.astype(np.int64)
    return np.fromiter(map(operator.index, values), np.int64)
