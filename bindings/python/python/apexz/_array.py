"""Open arrays, indexed as NumPy arrays are."""

import contextlib
import importlib
import math
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._exact import Exact
from ._indexing import index
from ._source import Opened, Origin, memory_of

# The values that an .fsz file decodes together.
FSZ_TILE = 256

Values: TypeAlias = _native.Array | Exact


class Array(Opened[Values]):
    """An open array: ``array[10:20, :, 5]`` decodes only the tiles or blocks that it touches.

    It is floats within a bound, or the exact values of a tensor or a ``.npy`` file in ``.apz``.

    It takes NumPy's indices, lists and masks too. The arguments are those of `Archive`, and like
    one it pickles and can be shared by threads and forked processes. An ``.fsz`` array is at most
    256 times the size of its file, so it has no `memory_limit` by default.
    """

    _member: str | None = None

    @staticmethod
    def _open(source: _native.Source, options: _native.ReadOptions) -> Values:
        try:
            return _native.Array(source, options)
        except ValueError:
            with contextlib.suppress(ValueError):
                if (exact := Exact.of(_native.Archive(source, options))) is not None:
                    return exact
            raise

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(self._handle.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the values. With a bound, they have this machine's byte order."""
        return dtype_of(self._handle)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of values."""
        return math.prod(self.shape)

    @property
    def bound(self) -> float | None:
        """The absolute error that no value exceeds, if the file records a guarantee."""
        return self._handle.bound

    @property
    def fill(self) -> float | None:
        """The declared fill value, which returns exactly."""
        return self._handle.fill

    def decompress(self) -> NDArray[Any]:
        """The whole array."""
        return read_all(self._handle)

    def __getitem__(self, key: Any) -> Any:
        return index(self, key)

    @property
    def _is_fortran_order(self) -> bool:
        return self._handle.is_fortran_order

    def _tile(self) -> Sequence[int]:
        if isinstance(handle := self._handle, Exact):
            return handle.tile()
        order = slice(None, None, -1 if self._is_fortran_order else 1)
        shape = self.shape[order]
        extents = handle.tile_extents or [0] * (len(shape) - 1) + [FSZ_TILE]
        tile, left = [], 1
        for length, extent in zip(reversed(shape), reversed(extents), strict=False):
            # A tile runs on into an axis that has no extent of its own.
            left = extent or left
            tile.append(max(min(left, length), 1))
            left = -(-left // tile[-1])
        return tile[::-1][order]

    def _check_request(self, count: int) -> None:
        self._handle.check_request(count)

    def _box(self, axes: Sequence[range]) -> NDArray[Any]:
        if isinstance(handle := self._handle, Exact):
            return handle.box(axes)
        out = np.empty([len(taken) for taken in axes], self.dtype)
        handle.select_into([limits(taken) for taken in axes], memory_of(out))
        return out

    def _reshaped(self, shape: Sequence[int]) -> Self | None:
        """The same values in C order with this shape, if the file can be read so."""
        if self.shape == tuple(shape):
            return self
        handle, origin = self._open_state()
        if isinstance(handle, Exact) or handle.is_fortran_order:
            return None
        reshaped = handle.reshaped(shape)
        return None if reshaped is None else self._of(reshaped, origin, None, self._options)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a compressed array cannot be viewed without a copy")
        return np.asarray(self.decompress(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._member is None:
            return super().__reduce__()
        return type(self)._of_member, (self._open_state()[1], self._member, self._options)

    @classmethod
    def _of_member(cls, origin: Origin, name: str, options: dict[str, Any]) -> Self:
        read = _native.ReadOptions(options["verify"], options["threads"], options["memory_limit"])
        handle = values_in(_native.Archive(origin.native, read).member(name))
        if handle is None:
            raise ValueError(f"the member {name!r} is no longer an array")
        return cls._of(handle, origin, name, options)

    @classmethod
    def _of(
        cls, handle: Values, origin: Origin, member: str | None, options: dict[str, Any]
    ) -> Self:
        array = cls.__new__(cls)
        array._state, array._member, array._options = (handle, origin), member, options
        return array

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array without axes has no length")
        return self.shape[0]

    def __repr__(self) -> str:
        if self.closed:
            return "<apexz.Array, closed>"
        return f"<apexz.Array of shape {self.shape}, {self.dtype}>"


def values_in(archive: _native.Archive) -> Values | None:
    return archive.array() or Exact.of(archive)


def dtype_of(array: Values | _native.Tensor) -> np.dtype[Any]:
    if isinstance(array.dtype, str) and array.dtype.startswith(("bfloat16", "float8")):
        # NumPy knows the name once this package is loaded.
        importlib.import_module("ml_dtypes")
    return np.dtype(array.dtype)


def read_all(array: Values) -> NDArray[Any]:
    array.check_request(math.prod(array.shape))
    is_fortran = array.is_fortran_order
    stored = np.empty(array.shape[::-1] if is_fortran else array.shape, dtype_of(array))
    array.read_into(memory_of(stored))
    return stored.T if is_fortran else stored


def limits(taken: range) -> tuple[int, int | None, int]:
    """The start, stop and step of a slice that takes these positions, which are not none."""
    step = taken.step if len(taken) > 1 else 1
    stop = taken.start + len(taken) * step
    return taken.start, stop if stop >= 0 else None, step
