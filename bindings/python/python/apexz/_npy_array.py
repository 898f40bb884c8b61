"""Reads parts of a ``.npy`` file in a lossless archive."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _npy
from ._archive import Archive
from ._indexing import grown

# So many bytes between two values cost less to read than to skip.
GAP = 1 << 12


class NpyArray:
    """The array, for `_indexing`."""

    fill = None

    def __init__(self, archive: Archive, header: _npy.Header) -> None:
        self.archive, self.start = archive, header.length
        self.shape, self.dtype, self._is_fortran_order = (
            header.shape,
            header.dtype,
            header.is_fortran,
        )

    @classmethod
    def of(cls, archive: Archive) -> Self | None:
        head = archive.read(0, min(archive.size, _npy.HEAD_LEN))
        if not head.startswith(_npy.MAGIC):
            return None
        if (header := _npy.header(head, archive.size)) is None:
            raise ValueError("a .npy file of version 3 cannot be read in parts")
        return cls(archive, header)

    def _stored(self, axes: Sequence[Any]) -> Sequence[Any]:
        return axes[::-1] if self._is_fortran_order else axes

    def _tile(self) -> Sequence[int]:
        shape = self._stored(self.shape)
        return self._stored(grown([1] * len(shape), shape, GAP))

    def _check_request(self, count: int) -> None:
        self.archive._handle.check_request(0, self.dtype.itemsize, count)

    def _box(self, axes: Sequence[range]) -> NDArray[Any]:
        axes, shape, size = self._stored(axes), self._stored(self.shape), self.dtype.itemsize
        strides = [size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        first = self.start + sum(it.start * by for it, by in zip(axes, strides, strict=True))
        steps = [it.step * by for it, by in zip(axes, strides, strict=True)]
        lengths = [len(it) for it in axes]
        # One window spans the last axes, as far as they go forwards and leave only small gaps.
        outer, span = len(axes), size
        while outer and (lengths[outer - 1] == 1 or 0 < steps[outer - 1] <= span + GAP):
            outer -= 1
            span += (lengths[outer] - 1) * steps[outer]
        offsets = np.array([first])
        for length, step in zip(lengths[:outer], steps, strict=False):
            offsets = np.add.outer(offsets, np.arange(length) * step).ravel()
        windows = self.archive.windows(offsets.tolist(), span)
        spread = np.ndarray(
            (len(windows), *lengths[outer:]), self.dtype, windows, strides=(span, *steps[outer:])
        )
        values = np.ascontiguousarray(spread).reshape(lengths)
        return values.T if self._is_fortran_order else values
