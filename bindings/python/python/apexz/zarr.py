"""Codecs for Zarr format 3: ``apexz.lossless``, ``apexz.planes`` and ``apexz.float``."""

import abc
import asyncio
import dataclasses
import math
import operator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import zarr
from numpy.typing import NDArray
from packaging.version import Version
from zarr.abc.codec import ArrayBytesCodec, ArrayBytesCodecPartialDecodeMixin, BytesBytesCodec
from zarr.abc.store import ByteGetter
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer
from zarr.storage import LocalStore, StorePath

from . import _chunks, _memory, _native, _npy
from ._archive import Archive
from ._array import Array
from ._exact import Exact, compress_exactly
from ._options import Profile

__all__ = ["FloatCodec", "LosslessCodec", "PlanesCodec"]

# Earlier versions misplace the parts that they get when an index has both lists and integers.
if TYPE_CHECKING or Version(zarr.__version__) >= Version("3.1.6"):
    _ReadsParts = ArrayBytesCodecPartialDecodeMixin
else:
    _ReadsParts = object


@dataclasses.dataclass(frozen=True)
class _Configured:
    """A codec whose fields are its configuration."""

    name: ClassVar[str]

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        if data.get("name") != cls.name:
            raise ValueError(f"expected the codec {cls.name}, not {data.get('name')}")
        return cls(**data.get("configuration", {}))

    def to_dict(self) -> dict[str, Any]:
        # Earlier releases read a configuration that lacks the options which they do not know.
        fields = dataclasses.asdict(self).items()
        given = {key: value for key, value in fields if value is not None and value is not False}
        return {"name": self.name, "configuration": given}

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("the size depends on the data")


@dataclasses.dataclass(frozen=True, kw_only=True)
class LosslessCodec(_Configured, BytesBytesCodec):
    """A compressor for any array. The options are those of `apexz.compress`."""

    name = "apexz.lossless"
    is_fixed_size = False

    profile: Profile = "default"
    level: int | None = None
    block_size: int | None = None

    def __post_init__(self) -> None:
        # JSON takes no NumPy scalar.
        for field in ("level", "block_size"):
            if (value := getattr(self, field)) is not None:
                object.__setattr__(self, field, operator.index(value))
        self._options()

    def _options(self) -> _native.Options:
        # Zarr runs many chunks at once, so each takes one thread.
        return _native.Options(self.profile, self.level, self.block_size, 1)

    async def _encode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        data = np.ascontiguousarray(chunk_data.as_numpy_array()).data
        archive, _ = await asyncio.to_thread(self._options().compress, data)
        return chunk_spec.prototype.buffer.from_bytes(archive)

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        data = await asyncio.to_thread(_memory.decompress, chunk_data.as_numpy_array(), threads=1)
        return chunk_spec.prototype.buffer.from_bytes(data)


class _Serializer(_Configured, ArrayBytesCodec, _ReadsParts):
    """A codec from arrays to bytes, which decodes only the part of a chunk that is read."""

    is_fixed_size = False

    @abc.abstractmethod
    def _read(self, source: Path | NDArray[Any], selection: Any, spec: ArraySpec) -> NDArray[Any]:
        """The selected values of a chunk."""

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        values = await asyncio.to_thread(self._read, chunk_data.as_numpy_array(), ..., chunk_spec)
        return chunk_spec.prototype.nd_buffer.from_numpy_array(values)

    async def _decode_partial_single(
        self, byte_getter: ByteGetter, selection: Any, chunk_spec: ArraySpec
    ) -> NDBuffer | None:
        source: Path | NDArray[Any]
        if isinstance(byte_getter, StorePath) and type(store := byte_getter.store) is LocalStore:
            source = store.root / byte_getter.path
        # Elsewhere one request for all costs less than several in turn for its parts.
        elif (chunk := await byte_getter.get(chunk_spec.prototype)) is not None:
            source = chunk.as_numpy_array()
        else:
            return None
        try:
            values = await asyncio.to_thread(self._read, source, selection, chunk_spec)
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            # That is how the store itself tells that a chunk was never written.
            return None
        return chunk_spec.prototype.nd_buffer.from_numpy_array(values)


@dataclasses.dataclass(frozen=True)
class PlanesCodec(_Serializer):
    """A serializer that keeps numbers exactly, by the planes of their bytes, in ``.apz`` files.

    In an array without filters and compressors, a read decodes only the blocks that it touches.
    """

    name = "apexz.planes"

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> Self:
        if (dtype := array_spec.dtype.to_native_dtype()).hasobject:
            raise TypeError(f"{self.name} needs values of a fixed size, not {dtype}")
        return self

    async def _encode_single(self, chunk_data: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        dtype = chunk_spec.dtype.to_native_dtype().newbyteorder("<")
        values = np.asarray(chunk_data.as_numpy_array(), dtype)
        file = await asyncio.to_thread(compress_exactly, values)
        return chunk_spec.prototype.buffer.from_bytes(file)

    def _read(self, source: Path | NDArray[Any], selection: Any, spec: ArraySpec) -> NDArray[Any]:
        archive, dtype = Archive(source, threads=1), spec.dtype.to_native_dtype()
        if archive.size != math.prod(spec.shape) * dtype.itemsize:
            raise _native.DecodeError(f"the chunk holds {archive.size} bytes")
        header = _npy.Header(spec.shape, False, dtype.newbyteorder("<"), 0)
        return np.asarray(archive._array_of(Exact(archive._handle, header))[selection], dtype)


@dataclasses.dataclass(frozen=True, kw_only=True)
class FloatCodec(_Serializer):
    """A serializer that keeps float32 or float64 values within `abs`.

    NaN, infinities and the array's ``fill_value`` return exactly. `fill` serves an array that marks
    missing data otherwise, as xarray does with ``_FillValue``; without it, each chunk keeps the
    extreme that looks like such a marker. There is no relative bound, since it would differ from
    chunk to chunk. With ``profile="dense"`` chunks are ``.apz`` files: much smaller, and slower.
    They may hold float16 too, and `level` is that of `apexz.compress_array`.
    With `rewritable`, errors do not add up when part of a chunk is written, and chunks are larger.

    In an array without filters and compressors, a read decodes only the tiles that it touches.
    """

    name = "apexz.float"

    abs: float
    fill: float | None = None
    profile: _chunks.FloatProfile = None
    level: int | None = None
    rewritable: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "abs", float(self.abs))
        object.__setattr__(self, "fill", _chunks.finite(self.fill))
        object.__setattr__(self, "rewritable", bool(self.rewritable))
        if self.level is not None:
            object.__setattr__(self, "level", operator.index(self.level))
        _chunks.options(self.abs, self.fill, self.profile, self.level)

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> Self:
        self._check(array_spec)
        return self

    def _check(self, spec: ArraySpec) -> None:
        dtype = spec.dtype.to_native_dtype()
        _chunks.check_type(dtype, self.profile)
        fills = {_chunks.finite(spec.fill_value), self.fill} - {None}
        if len({dtype.type(fill) for fill in fills}) > 1:
            raise ValueError(
                f"only one value can be kept exactly, but fill is {self.fill} "
                f"and the array's fill_value is {spec.fill_value}"
            )

    async def _encode_single(self, chunk_data: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        self._check(chunk_spec)
        values = np.asarray(chunk_data.as_numpy_array(), chunk_spec.dtype.to_native_dtype())
        values = values if self.profile else values.ravel()
        fill_value = _chunks.finite(chunk_spec.fill_value)
        file = await asyncio.to_thread(
            _chunks.encode,
            values,
            self.abs,
            self.fill,
            fill_value,
            profile=self.profile,
            level=self.level,
            rewritable=self.rewritable,
        )
        return chunk_spec.prototype.buffer.from_bytes(file)

    def _read(self, source: Path | NDArray[Any], selection: Any, spec: ArraySpec) -> NDArray[Any]:
        array, dtype = Array(source, threads=1), spec.dtype.to_native_dtype()
        if (array.size, array.dtype.name) != (math.prod(spec.shape), dtype.name):
            raise _native.DecodeError(f"the chunk holds {array.size} {array.dtype} values")
        # An .fsz chunk is stored as one axis.
        if selection is Ellipsis or (shaped := array._reshaped(spec.shape)) is None:
            return np.asarray(array.decompress().reshape(spec.shape)[selection], dtype)
        return np.asarray(shaped[selection], dtype)
