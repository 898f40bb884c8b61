"""Codecs for numcodecs and Zarr 2: ``apexz.lossless``, ``apexz.planes`` and ``apexz.float``."""

from typing import Any

import numpy as np
from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ndarray_copy
from numpy.typing import NDArray

from . import _chunks, _memory, _native
from ._array import Array
from ._exact import compress_exactly
from ._options import Profile
from ._source import byte_view

__all__ = ["Float", "Lossless", "Planes"]


class Lossless(Codec):  # type: ignore[misc]
    """Lossless compression of any chunk. The options are those of `apexz.compress`."""

    codec_id = "apexz.lossless"

    def __init__(
        self, profile: Profile = "default", level: int | None = None, block_size: int | None = None
    ) -> None:
        self.profile = profile
        self.level = None if level is None else int(level)
        self.block_size = None if block_size is None else int(block_size)
        self._options()

    def _options(self) -> _native.Options:
        # Callers run many chunks at once, so each takes one thread.
        return _native.Options(self.profile, self.level, self.block_size, 1)

    def encode(self, buf: Any) -> bytes:
        return self._options().compress(byte_view(ensure_contiguous_ndarray(buf)))[0]

    def decode(self, buf: Any, out: Any = None) -> Any:
        return ndarray_copy(_memory.decompress(ensure_contiguous_ndarray(buf), threads=1), out)


class Planes(Codec):  # type: ignore[misc]
    """Lossless compression of numbers, by the planes of their bytes. Chunks are ``.apz`` files.

    `decode` gives the bytes of the values, as they lay in memory.
    """

    codec_id = "apexz.planes"

    def encode(self, buf: Any) -> bytes:
        return compress_exactly(_in_memory_order(buf))

    decode = Lossless.decode


def _in_memory_order(buf: Any) -> NDArray[Any]:
    """The values with the shape that they have in memory, in which neighbours predict each other."""
    values: NDArray[Any] = ensure_contiguous_ndarray(buf)
    if isinstance(buf, np.ndarray):
        return values.reshape(buf.shape if buf.flags.c_contiguous else buf.shape[::-1])
    return values


class Float(Codec):  # type: ignore[misc]
    """Keeps float32 or float64 values within `abs`, and NaN, infinities and `fill` exactly.

    numcodecs does not show a codec the array's fill value, so give it here; without it, each chunk
    keeps the extreme that looks like one. There is no relative bound, since it would differ from
    chunk to chunk. With ``profile="dense"`` chunks are ``.apz`` files: much smaller, and slower.
    They may hold float16 too, and `level` is that of `apexz.compress_array`.
    With `rewritable`, errors do not add up when part of a chunk is written, and chunks are larger.

    A chunk is the values as they lie in memory, as Zarr expects of every codec. So `decode` gives
    one axis in that order and byte order: ``reshape(shape, order="F")`` restores a Fortran array.
    """

    codec_id = "apexz.float"
    profile: _chunks.FloatProfile = None
    level: int | None = None
    rewritable = False

    def __init__(
        self,
        abs: float,
        fill: float | None = None,
        profile: _chunks.FloatProfile = None,
        *,
        level: int | None = None,
        rewritable: bool = False,
    ) -> None:
        self.abs = float(abs)
        self.fill = _chunks.finite(fill)
        if profile is not None:
            self.profile = profile
        if level is not None:
            self.level = int(level)
        if rewritable:
            self.rewritable = True
        _chunks.options(self.abs, self.fill, profile, self.level)

    def encode(self, buf: Any) -> bytes:
        return _chunks.encode(
            _in_memory_order(buf) if self.profile else ensure_contiguous_ndarray(buf),
            self.abs,
            self.fill,
            profile=self.profile,
            level=self.level,
            rewritable=self.rewritable,
            keep_byte_order=True,
        )

    def decode(self, buf: Any, out: Any = None) -> Any:
        array = Array(ensure_contiguous_ndarray(buf), threads=1)
        is_big_endian = isinstance(array._handle, _native.Array) and array._handle.is_big_endian
        byte_order = ">" if is_big_endian else "<"
        if isinstance(out, np.ndarray) and out.dtype.name == array.dtype.name:
            byte_order = out.dtype.byteorder
        dtype = array.dtype.newbyteorder(byte_order)  # type: ignore[arg-type]
        return ndarray_copy(array.decompress().ravel().astype(dtype, copy=False), out)
