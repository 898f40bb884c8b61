"""An array that a lossless archive holds, as a ``.npy`` file or a tensor, and its parts."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _native, _npy, _safetensors
from ._indexing import grown
from ._source import byte_view, memory_of

# So many bytes between two values cost less to read than to skip.
GAP = 1 << 12
# The types of members, by NumPy's names.
NAMES = {it.code: it.name for it in _safetensors.TYPES if it.bits >= 8} | {"C128": "complex128"}
CODES = {name: code for code, name in NAMES.items()}
BIG_ENDIAN = "_BE"


def compress_exactly(values: NDArray[Any]) -> bytes:
    """An archive of one tensor, for a codec. Values that are no numbers are stored as bytes."""
    dtype, shape = values.dtype, values.shape
    code = "I64" if dtype.kind in "mM" else CODES.get(dtype.name)
    if code is None:
        code, shape = "U8", (*shape, dtype.itemsize)
    elif dtype.str.startswith(">"):
        code += BIG_ENDIAN
    # Callers run many chunks at once, so each takes one thread.
    options, tensor = _native.Options("dense", None, None, 1), ("", code, shape)
    archive = _native.write_tensors(options, None, [[(tensor, byte_view(values))]], None)
    assert archive is not None
    return archive


class Exact:
    """What an `Array` has in place of a `_native.Array`, if its values are exact."""

    bound = fill = None

    def __init__(self, archive: _native.Archive, header: _npy.Header) -> None:
        self.archive = archive
        self.shape, self.is_fortran_order, self.dtype, self.start = header

    @classmethod
    def of(cls, archive: _native.Archive) -> Self | None:
        """The array, if the archive's directory says that the original is one."""
        (_, _, size, array), *others = _native.files_of(archive)
        if others or array is None or not (name := NAMES.get(array[0].removesuffix(BIG_ENDIAN))):
            return None
        dtype, shape = _npy.named_type(name), tuple(array[1])
        dtype = dtype.newbyteorder(">") if array[0].endswith(BIG_ENDIAN) else dtype
        if math.prod(shape) * dtype.itemsize == size:
            return cls(archive, _npy.Header(shape, False, dtype, 0))
        try:
            return cls.of_npy(archive)
        except _native.DecodeError:
            raise
        except ValueError:
            # A file that is cut short still has its bytes.
            return None

    @classmethod
    def of_npy(cls, archive: _native.Archive) -> Self | None:
        """The array, if the original is a ``.npy`` file."""
        head = archive.read(0, min(archive.size, _npy.PREFIX_LEN))
        if not head.startswith(_npy.MAGIC):
            return None
        head = archive.read(0, min(archive.size, _npy.header_len(head)))
        if (header := _npy.header(head, archive.size)) is None:
            raise ValueError("a .npy file with such a header cannot be read in parts")
        return cls(archive, header)

    def warnings(self) -> list[str]:
        return self.archive.warnings()

    def verify(self) -> None:
        self.archive.verify()

    def check_request(self, count: int) -> None:
        self.archive.check_request(0, self.dtype.itemsize if count else 0, count)

    def read_into(self, out: memoryview) -> None:
        self.archive.read_into([self.start], out)

    def stored(self, axes: Sequence[Any]) -> Sequence[Any]:
        return axes[::-1] if self.is_fortran_order else axes

    def tile(self) -> Sequence[int]:
        shape = self.stored(self.shape)
        return self.stored(grown([1] * len(shape), shape, GAP))

    def box(self, axes: Sequence[range]) -> NDArray[Any]:
        turns = tuple(slice(None, None, 1 if it.step > 0 else -1) for it in axes)
        axes = self.stored([it[turn] for it, turn in zip(axes, turns, strict=True)])
        shape, size = self.stored(self.shape), self.dtype.itemsize
        strides = [size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        first = self.start + sum(it.start * by for it, by in zip(axes, strides, strict=True))
        steps = [by * (it.step if len(it) > 1 else 1) for it, by in zip(axes, strides, strict=True)]
        lengths = [len(it) for it in axes]
        # One window spans the last axes, as far as they leave only small gaps.
        outer, span = len(axes), size
        while outer and (lengths[outer - 1] == 1 or steps[outer - 1] <= span + GAP):
            outer -= 1
            span += (lengths[outer] - 1) * steps[outer]
        offsets = np.array([first])
        for length, step in zip(lengths[:outer], steps, strict=False):
            offsets = np.add.outer(offsets, np.arange(length) * step).ravel()
        self.archive.check_request(0, span, len(offsets))
        windows = np.empty((len(offsets), span), np.uint8)
        self.archive.read_into(offsets.tolist(), memory_of(windows))
        spread = np.ndarray(
            (len(windows), *lengths[outer:]), self.dtype, windows, strides=(span, *steps[outer:])
        )
        values = np.ascontiguousarray(spread).reshape(lengths)
        return np.asarray((values.T if self.is_fortran_order else values)[turns])
