"""Open float files, indexed as NumPy arrays are."""

import importlib
import math
import operator
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._source import Opened, Origin, memory_of


class Array(Opened[_native.Array]):
    """An open array of floats: ``array[10:20, :, 5]`` decodes only the tiles that it touches.

    It takes integers, slices, ``...`` and ``None``. The arguments are those of `Archive`, and like
    one it pickles and can be shared by threads and forked processes. An ``.fsz`` array is at most
    256 times the size of its file, so it has no `memory_limit` by default.
    """

    _open = _native.Array
    _member: str | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(self._handle.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the values, in this machine's byte order."""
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
        keys = key if isinstance(key, tuple) else (key,)
        axes, shape = resolve(keys, self.shape)
        self._handle.check_request(math.prod(shape))
        out = np.empty(shape, self.dtype)
        if out.size:
            self._handle.select_into(axes, memory_of(out))
        return out if shape or any(key is Ellipsis for key in keys) else out[()]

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
        handle = _native.Archive(origin.native, read).member(name).array()
        if handle is None:
            raise ValueError(f"the member {name!r} is no longer an array")
        return cls._of(handle, origin, name, options)

    @classmethod
    def _of(
        cls, handle: _native.Array, origin: Origin, member: str | None, options: dict[str, Any]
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


def dtype_of(array: _native.Array) -> np.dtype[Any]:
    if array.dtype == "bfloat16":
        # NumPy knows the name once this package is loaded.
        importlib.import_module("ml_dtypes")
    return np.dtype(array.dtype)


def read_all(array: _native.Array) -> NDArray[Any]:
    array.check_request(math.prod(array.shape))
    is_fortran = array.is_fortran_order
    stored = np.empty(array.shape[::-1] if is_fortran else array.shape, dtype_of(array))
    array.read_into(memory_of(stored))
    return stored.T if is_fortran else stored


def resolve(
    keys: tuple[Any, ...], shape: tuple[int, ...]
) -> tuple[list[tuple[int, int | None, int]], list[int]]:
    """The start, stop and step along each axis, and the shape of the result."""
    ellipses = sum(key is Ellipsis for key in keys)
    unnamed = len(shape) - sum(key is not None and key is not Ellipsis for key in keys)
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    if unnamed < 0:
        raise IndexError(f"too many indices for an array of rank {len(shape)}")
    axes: list[tuple[int, int | None, int]] = []
    result = []
    for key in keys if ellipses else (*keys, ...):
        if key is None:
            result.append(1)
            continue
        for part in [slice(None)] * unnamed if key is Ellipsis else [key]:
            length = shape[len(axes)]
            if isinstance(part, slice):
                taken = range(length)[part]
                result.append(len(taken))
            else:
                taken = range(length)[position(part, len(axes), length) :][:1]
            step = taken.step if len(taken) > 1 else 1
            stop = taken.start + len(taken) * step
            axes.append((taken.start, stop if stop >= 0 else None, step))
    return axes, result


def position(key: Any, axis: int, length: int) -> int:
    if isinstance(key, bool | np.bool_) or np.ndim(key) or not hasattr(key, "__index__"):
        raise IndexError("only integers, slices, ... and None index a compressed array")
    index = operator.index(key)
    if not -length <= index < length:
        raise IndexError(f"position {index} is outside axis {axis}, which has length {length}")
    return index
