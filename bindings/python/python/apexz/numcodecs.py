"""Codecs for numcodecs and Zarr format 2, registered as ``apexz.lossless`` and ``apexz.float``."""

import math
from typing import Any

import numpy as np
from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ndarray_copy

from . import _memory, _native
from ._array import Array
from ._options import Profile
from ._source import byte_view

__all__ = ["Float", "Lossless"]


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
        return self._options().compress(byte_view(ensure_contiguous_ndarray(buf)))

    def decode(self, buf: Any, out: Any = None) -> Any:
        return ndarray_copy(_memory.decompress(ensure_contiguous_ndarray(buf), threads=1), out)


class Float(Codec):  # type: ignore[misc]
    """Keeps float32 or float64 values within `abs`, and NaN, infinities and `fill` exactly.

    numcodecs does not show a codec the array's fill value, so give it here. There is no relative
    bound, since it would differ from chunk to chunk.
    """

    codec_id = "apexz.float"

    def __init__(self, abs: float, fill: float | None = None) -> None:
        self.abs = float(abs)
        # The others are kept anyway, and JSON cannot spell them.
        self.fill = float(fill) if fill is not None and math.isfinite(fill) else None
        self._options()

    def _options(self) -> _native.FloatOptions:
        return _native.FloatOptions(self.abs, None, self.fill, 1, "strict")

    def encode(self, buf: Any) -> bytes:
        values: np.ndarray[Any, Any] = ensure_contiguous_ndarray(buf)
        if not values.dtype.isnative:
            raise TypeError(f"values must be in this machine's byte order, not {values.dtype}")
        return _memory.compress_floats(values, self._options())

    def decode(self, buf: Any, out: Any = None) -> Any:
        return ndarray_copy(Array(ensure_contiguous_ndarray(buf), threads=1).decompress(), out)
