"""Device arrays in and out through DLPack, with no copy through the host.

Inputs and `out` are C-contiguous CUDA arrays of any framework. A call waits for the work that is
queued on the framework's current stream, and has finished when it returns. Without `out`, the
result is a `DeviceArray`: ``torch.from_dlpack`` and ``cupy.from_dlpack`` take it without a copy.
Up to 128 MiB of the results that were dropped stay allocated, and serve the next of their size.
For larger ones, passing `out` is faster.

Only NVIDIA's driver is needed. Without one, calls raise `apexz.DeviceError`.
"""

import contextlib
import functools
import math
import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _archive, _array, _native
from ._indexing import resolve
from ._notes import warn
from ._options import Bounds, Profile, choose
from ._source import Origin, Source, memory_of
from ._windows import Contig, Encoding, RowReader, coordinates_of

__all__ = [
    "Archive",
    "Array",
    "Coordinates",
    "DeviceArray",
    "ReadBatch",
    "SupportsDLPack",
    "compress_array",
    "compress_genome",
    "decompress_array",
    "max_compressed_size",
]

_CUDA = 2
_card = functools.cache(_native.Card)


class SupportsDLPack(Protocol):
    """A PyTorch tensor, a CuPy array, a `DeviceArray` or the like."""

    def __dlpack__(self, *, stream: Any = ...) -> Any: ...
    def __dlpack_device__(self) -> tuple[Any, int]: ...


class DeviceArray:
    """A result in device memory, which lives as long as any array made from it."""

    def __init__(self, tensor: _native.Tensor) -> None:
        self._tensor = tensor

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(self._tensor.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the values."""
        return _array.dtype_of(self._tensor)

    @property
    def device(self) -> int:
        """The number of the GPU."""
        return self._tensor.device

    @property
    def nbytes(self) -> int:
        """The bytes of the values."""
        return math.prod(self.shape) * self.dtype.itemsize

    def tobytes(self) -> bytes:
        """A copy on the host."""
        return _card(self.device).download(self._tensor)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray is only shared in place: copy the imported array")
        # The values are complete, so no stream has to wait.
        return self._tensor.capsule()

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CUDA, self.device

    def __repr__(self) -> str:
        return f"<apexz.cuda.DeviceArray of shape {self.shape}, {self.dtype}, GPU {self.device}>"


class ReadBatch(NamedTuple):
    """Reads as rows of uint8, in the file's letters and padded with zeros, and int32 lengths."""

    bases: DeviceArray
    qualities: DeviceArray
    lengths: DeviceArray


class Coordinates(NamedTuple):
    """The fields of `apexz.Coordinates` on the GPU. `reverse` is uint8, and the others are int64."""

    member: DeviceArray
    contig: DeviceArray
    start: DeviceArray
    reverse: DeviceArray


_COLUMN_TYPES = ("int64", "int64", "int64", "uint8")


def _device_of(array: Any) -> int | None:
    kind, number = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (None, 0)
    return number if kind == _CUDA else None


def _borrow(array: Any) -> _native.Tensor:
    if (device := _device_of(array)) is None:
        raise TypeError(f"expected an array on a CUDA device, not this {type(array).__name__}")
    with _made_current(array, device):
        return _native.Tensor(array.__dlpack__(stream=_card(device).stream))


def _made_current(array: Any, device: int) -> contextlib.AbstractContextManager[object]:
    """PyTorch exports only from its current GPU, and CuPy waits only for that GPU's stream."""
    context: contextlib.AbstractContextManager[object] = contextlib.nullcontext()
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        context = torch.cuda.device(device)
    elif (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        context = cupy.cuda.Device(device)
    return context


def _output(
    device: int, out: SupportsDLPack | None, shape: Sequence[int], dtype: str
) -> _native.Tensor:
    if out is None:
        return _card(device).empty(shape, dtype)
    tensor = _borrow(out)
    if (tensor.dtype, tensor.shape) != (dtype, list(shape)):
        found = f"{tensor.dtype} of shape {tuple(tensor.shape)}"
        raise ValueError(f"out is {found}, but {dtype} of shape {tuple(shape)} is needed")
    return tensor


def _room(out: SupportsDLPack | None) -> _native.Tensor | None:
    """Where a compressed file is to go."""
    room = None if out is None else _borrow(out)
    if room is not None and room.dtype != "uint8":
        raise ValueError(f"out is {room.dtype}, but uint8 is needed")
    return room


def _on_device(
    source: SupportsDLPack | Source, out: SupportsDLPack | None, device: int | None
) -> _native.Tensor:
    """A file that is on a GPU, or else its upload: to `device`, to the GPU of `out`, or to 0."""
    if _device_of(source) is None:
        device = (_device_of(out) or 0) if device is None else device
        return _card(device).upload(Origin(source).native)  # type: ignore[arg-type]
    file = _borrow(source)
    if device not in (None, file.device):
        raise ValueError(f"the file is on GPU {file.device}, not on GPU {device}")
    return file


def _numbers(
    numbers: Any, what: str, check: Callable[[int], object]
) -> tuple[_native.Tensor | memoryview, int]:
    """64-bit numbers and their count. `check` sees the extremes of those on the host."""
    if _device_of(numbers) is not None:
        tensor = _borrow(numbers)
        if tensor.dtype not in ("int64", "uint64") or len(tensor.shape) != 1:
            raise TypeError(f"{what} on a GPU must be one axis of int64 or uint64")
        return tensor, tensor.shape[0]
    if not (isinstance(numbers, np.ndarray) and numbers.dtype.kind in "iu" and numbers.ndim == 1):
        numbers = np.array([operator.index(number) for number in numbers], object)
    for extreme in (numbers.min(), numbers.max()) if len(numbers) else ():
        check(extreme)
    return memory_of(np.ascontiguousarray(numbers, np.uint64)), len(numbers)


def _columns(*columns: Any) -> tuple[list[_native.Tensor | None], memoryview, int]:
    """The coordinates that are on a GPU, the others in eight bytes a row each, and the rows."""
    tensors = [None if _device_of(column) is None else _borrow(column) for column in columns]
    for tensor, name, dtype in zip(tensors, Coordinates._fields, _COLUMN_TYPES, strict=True):
        if tensor and (len(tensor.shape) != 1 or tensor.dtype.replace("bool", "uint8") != dtype):
            raise TypeError(f"{name} on a GPU must be one axis of {dtype}")
    counts = {tensor.shape[0] for tensor in tensors if tensor}
    if all(tensors) and len(counts) == 1:
        return tensors, memoryview(b""), counts.pop()
    pairs = zip(tensors, columns, strict=True)
    filled = coordinates_of(*(np.zeros(it.shape, bool) if it else column for it, column in pairs))
    count = len(filled.start)
    on_host = [column.tobytes() for it, column in zip(tensors, filled, strict=True) if not it]
    return tensors, memoryview(b"".join(it.ljust(8 * count, b"\0") for it in on_host)), count


def max_compressed_size(count: int, dtype: DTypeLike, *, profile: Profile = "default") -> int:
    """The bytes of `out` with which `compress_array` always succeeds on `count` values."""
    return _native.Card.max_compressed_size(np.dtype(dtype).name, count, profile == "dense")


def compress_array(
    array: SupportsDLPack,
    *,
    abs: float | None = None,
    rel: float | None = None,
    psnr: float | None = None,
    pointwise: float | None = None,
    fill: float | None = None,
    model: _array.Array | None = None,
    profile: Profile = "default",
    level: int | None = None,
    out: SupportsDLPack | None = None,
) -> DeviceArray:
    """Compress floats to the bytes that `apexz.compress_array` gives, on the array's GPU.

    With ``profile="dense"`` the CPU fits the filters, which takes far longer than the coding, so
    pass a `model` where you can. With `out`, a uint8 array, the result is a view of its front.
    """
    if (bounds := Bounds(abs, rel, psnr, pointwise)) == Bounds():
        raise ValueError("give one error bound: abs or rel")
    options = choose(bounds, fill, model, profile, level, None, 0)
    values, room = _borrow(array), _room(out)
    if isinstance(options, _native.FieldOptions):
        file, notes = _card(values.device).compress_field(values, options, room)
    else:
        assert isinstance(options, _native.FloatOptions)
        file, notes = _card(values.device).compress(values, options, room)
    warn(notes)
    return DeviceArray(file)


def compress_genome(
    source: SupportsDLPack | Source,
    *,
    level: int | None = None,
    block_size: int | None = None,
    threads: int = 0,
    out: SupportsDLPack | None = None,
    device: int | None = None,
) -> DeviceArray:
    """Compress one genome to the bytes that `apexz.compress` gives with ``profile="dense"``.

    `source` is FASTA: a uint8 array on a GPU, or bytes or a file, which are uploaded as for
    `decompress_array`. Other data and a `level` above 6 raise `ValueError`. The CPU's `threads`
    code the rare irregular blocks. With `out`, a uint8 array, the result is a view of its front.
    """
    options = _native.Options("dense", level, block_size, threads)
    text = _on_device(source, out, device)
    if text.dtype != "uint8":
        raise ValueError(f"the genome is {text.dtype}, but uint8 is needed")
    file, notes = _card(text.device).compress_genome(text, options, _room(out))
    warn(notes)
    return DeviceArray(file)


def decompress_array(
    source: SupportsDLPack | Source, *, out: SupportsDLPack | None = None, device: int | None = None
) -> DeviceArray:
    """Decompress floats in ``.fsz`` or ``.apz`` that are on a GPU, or upload them first.

    `device` is the GPU to upload to: by default that of `out`, or else 0.
    """
    file = _on_device(source, out, device)
    allocate = functools.partial(_output, file.device, out)
    return DeviceArray(_card(file.device).decompress(file, allocate))


class Archive:
    """A lossless archive that is uploaded once, and stays compressed in device memory.

    It pickles as its source, and is uploaded again when it is loaded. `verify` and
    `memory_limit` are those of `apexz.Archive`.
    """

    # Uploaded for the first windows of contigs.
    _contig_index: _native.ResidentContigs | None = None

    def __init__(
        self,
        source: Source,
        *,
        device: int = 0,
        verify: bool = True,
        memory_limit: int | None = None,
    ) -> None:
        self._host = _archive.Archive(source, verify=verify, memory_limit=memory_limit)
        self._device = device
        self._resident: _native.Resident | None
        self._resident = _native.Resident(_card(device), self._host._handle)

    @property
    def size(self) -> int:
        """The bytes of the original."""
        return self._host.size

    @property
    def device(self) -> int:
        """The number of the GPU."""
        return self._device

    @property
    def read_count(self) -> int:
        """The number of reads in an archive of FASTQ."""
        return self._handle.read_count(self._host._handle)

    @property
    def members(self) -> list[str]:
        """The names of the parts of an ``.apz`` archive, in the order of the original."""
        return self._host.members

    def member(self, name: str) -> Self:
        """That part as an archive of its own, which shares the uploaded file and may outlive it."""
        member = type(self).__new__(type(self))
        member._host, member._device = self._host.member(name), self._device
        member._resident = self._handle.member(member._host._handle)
        return member

    def read(self, offset: int, length: int, *, out: SupportsDLPack | None = None) -> DeviceArray:
        """`length` bytes of the original, as uint8."""
        self._host._handle.check_request(offset, length)
        tensor = _output(self._device, out, [length], "uint8")
        self._handle.read_into(offset, tensor)
        return DeviceArray(tensor)

    def decompress(self, *, out: SupportsDLPack | None = None) -> DeviceArray:
        """The whole original, as uint8."""
        self._host._handle.check_request(0, self.size)
        tensor = _output(self._device, out, [self.size], "uint8")
        self._handle.read_into(None, tensor)
        return DeviceArray(tensor)

    def windows(
        self,
        offsets: Iterable[int] | SupportsDLPack,
        length: int,
        *,
        out: SupportsDLPack | None = None,
    ) -> DeviceArray:
        """A row of `length` bytes from each offset.

        Offsets on the GPU are int64 or uint64, and one that is out of range raises `ValueError`.
        """
        check_request = self._host._handle.check_request
        starts, count = _numbers(offsets, "offsets", lambda offset: check_request(offset, length))
        check_request(0, length, count)
        tensor = _output(self._device, out, [count, length], "uint8")
        self._handle.windows_into(starts, length, tensor)
        return DeviceArray(tensor)

    def reads(
        self,
        numbers: Iterable[int] | SupportsDLPack,
        width: int,
        *,
        out: tuple[SupportsDLPack, SupportsDLPack, SupportsDLPack] | None = None,
    ) -> ReadBatch:
        """The reads of a FASTQ archive with these numbers, which count from 0.

        A read above `width` is cut off, but its length is given in full. Numbers on the GPU are as
        the offsets of `windows`. `out` has an array for each field of the result.
        """
        rows, count = _numbers(numbers, "numbers", self._check_number)
        if not 0 <= operator.index(width) < 2**31:
            raise ValueError(f"the width must be from 0 to 2**31 - 1, not {width}")
        self._host._handle.check_request(0, min(self.size, 1), 2 * count * width)
        forms = [([count, width], "uint8"), ([count, width], "uint8"), ([count], "int32")]
        given = zip((None, None, None) if out is None else out, forms, strict=True)
        tensors = [_output(self._device, array, *form) for array, form in given]
        self._handle.reads_into(self._host._handle, rows, width, tensors)
        return ReadBatch(*map(DeviceArray, tensors))

    def contigs(self) -> list[Contig]:
        """The sequences of all members, with the numbers by which windows are placed."""
        return self._host.contigs()

    def windows_at(
        self,
        member: ArrayLike | SupportsDLPack,
        contig: ArrayLike | SupportsDLPack,
        start: ArrayLike | SupportsDLPack,
        length: int,
        *,
        reverse: ArrayLike | SupportsDLPack = False,
        encoding: Encoding = "bytes",
        pad: bool = False,
        out: SupportsDLPack | None = None,
    ) -> DeviceArray:
        """The rows of `apexz.Archive.windows_at`.

        Any of the coordinates may be on the GPU: `reverse` as bool or uint8, the others as int64.
        """
        on_device, on_host, count = _columns(member, contig, start, reverse)
        rows = self._rows(count, length, encoding, out)
        self._contigs.read_into((length, encoding, bool(pad)), on_device, on_host, rows)
        return DeviceArray(rows)

    @overload
    def sample(
        self,
        count: int,
        length: int,
        *,
        seed: int = ...,
        encoding: Encoding = ...,
        reverse_complement: float = ...,
        max_n: float = ...,
        first: int = ...,
        coordinates: Literal[False] = ...,
        out: SupportsDLPack | None = ...,
    ) -> DeviceArray: ...

    @overload
    def sample(
        self,
        count: int,
        length: int,
        *,
        seed: int = ...,
        encoding: Encoding = ...,
        reverse_complement: float = ...,
        max_n: float = ...,
        first: int = ...,
        coordinates: Literal[True],
        out: SupportsDLPack | None = ...,
    ) -> tuple[DeviceArray, Coordinates]: ...

    def sample(
        self,
        count: int,
        length: int,
        *,
        seed: int = 0,
        encoding: Encoding = "bytes",
        reverse_complement: float = 0.0,
        max_n: float = 1.0,
        first: int = 0,
        coordinates: bool = False,
        out: SupportsDLPack | None = None,
    ) -> DeviceArray | tuple[DeviceArray, Coordinates]:
        """The very windows of `apexz.Archive.sample`, drawn on the GPU."""
        rows = self._rows(count, length, encoding, out)
        if not 0 <= operator.index(first) < 1 << 63:
            raise ValueError(f"{first} is negative or too large")
        empty = functools.partial(_card(self._device).empty, [count])
        columns = list(map(empty, _COLUMN_TYPES)) if coordinates else None
        draw = (seed, reverse_complement, max_n, first)
        self._contigs.sample_into((length, encoding), draw, rows, columns)
        if columns is None:
            return DeviceArray(rows)
        return DeviceArray(rows), Coordinates(*map(DeviceArray, columns))

    def close(self) -> None:
        """Free the device memory, once reads in progress have ended."""
        self._resident = self._contig_index = None
        self._host.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        options = {name: self._host._options[name] for name in ("verify", "memory_limit")}
        reopen = functools.partial(Archive, device=self._device, **options)
        whole, name = (reopen, (self._host._open_state()[1],)), self._host._member
        return whole if name is None else (_archive.open_member, (*whole, name))

    @property
    def _handle(self) -> _native.Resident:
        if (resident := self._resident) is None:
            raise ValueError("the file is closed")
        return resident

    @property
    def _contigs(self) -> _native.ResidentContigs:
        if (index := self._contig_index) is None:
            index = self._contig_index = _native.ResidentContigs(self._handle, self._host._handle)
        return index

    def _rows(
        self, count: int, length: int, encoding: Encoding, out: SupportsDLPack | None
    ) -> _native.Tensor:
        shape = RowReader(self._host._handle, length, encoding).shape(count)
        return _output(self._device, out, shape, "uint8")

    def _check_number(self, number: int) -> None:
        if not 0 <= number < self.read_count:
            raise IndexError(f"there is no read {number}: the archive has {self.read_count}")


class Array:
    """An array of floats in ``.apz`` that stays compressed in device memory.

    ``array[10:20, :, 5]`` decodes only the tiles that it touches. `source` is a file, or an
    `Archive` or a member of one, which it then shares. It pickles as an `Archive` does.
    """

    def __init__(self, source: Source | Archive, *, device: int = 0, verify: bool = True) -> None:
        self._is_owner = not isinstance(source, Archive)
        if not isinstance(source, Archive):
            source = Archive(source, device=device, verify=verify)
        if (array := source._host._handle.array()) is None:
            raise ValueError("the archive is not one array that was compressed with an error bound")
        self._archive, self._array = source, array

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(self._array.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the values."""
        return _array.dtype_of(self._array)

    @property
    def device(self) -> int:
        """The number of the GPU."""
        return self._archive.device

    def read(self, key: Any = ..., *, out: SupportsDLPack | None = None) -> DeviceArray:
        """``array[key]``, which may go to `out`. By default it is the whole array."""
        resident = self._archive._handle
        axes, shape, *_ = resolve(key, self.shape)
        ranges = [_array.limits(axis) for axis in axes if isinstance(axis, range)]
        if len(ranges) < len(axes):
            raise IndexError("only integers, slices, ... and None index an array on a GPU")
        self._array.check_request(math.prod(shape))
        tensor = _output(self.device, out, shape, self._array.dtype)
        if math.prod(shape):
            resident.select_into(self._array, ranges, tensor)
        return DeviceArray(tensor)

    def __getitem__(self, key: Any) -> DeviceArray:
        return self.read(key)

    def close(self) -> None:
        """Free the device memory, unless it is that of an `Archive` that was passed."""
        if self._is_owner:
            self._archive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Array, (self._archive,)
