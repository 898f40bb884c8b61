"""Makes the tensors of NumPy, PyTorch and DLPack, and takes them apart."""

import importlib
import re
import sys
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native, _npy, cuda
from ._safetensors import Entry
from ._source import byte_view

FrameworkName: TypeAlias = Literal["np", "numpy", "pt", "torch", "pytorch", "dlpack"]
TORCH_NAMES = ("pt", "torch", "pytorch")
# In DLPack's call, this stream says that nothing has to wait.
NO_STREAM = -1


class NumPy:
    """Arrays on the host."""

    def host_dtype(self, entry: Entry) -> np.dtype[Any]:
        """The type of the arrays that `from_host` takes. It refuses what the framework lacks."""
        if entry.type.bits < 8:
            raise TypeError(f"{entry.name!r} holds {entry.type.code}, which only PyTorch packs")
        return _npy.named_type(entry.type.name)

    def from_host(self, values: NDArray[Any], entry: Entry) -> Any:
        return values


class Torch:
    """Tensors on any of its devices."""

    def __init__(self, device: Any) -> None:
        self.torch = importlib.import_module("torch")
        self.device = self.torch.device(device)
        if self.device.type == "cuda" and self.device.index is None:
            self.device = self.torch.device("cuda", self.torch.cuda.current_device())
        self.gpu: int | None = self.device.index if self.device.type == "cuda" else None

    def dtype(self, entry: Entry) -> Any:
        if (dtype := getattr(self.torch, entry.type.name, None)) is None:
            raise TypeError(f"{entry.name!r} holds {entry.type.code}, which this PyTorch lacks")
        return dtype

    def host_dtype(self, entry: Entry) -> np.dtype[Any]:
        self.dtype(entry)
        return np.dtype(f"i{entry.type.itemsize}")

    def from_host(self, values: NDArray[Any], entry: Entry) -> Any:
        return self.torch.from_numpy(values).view(self.dtype(entry)).to(self.device)

    def allocate(self, size: int) -> _native.Tensor:
        """Its allocator keeps freed memory, and takes microseconds where the driver takes 1 ms."""
        memory = self.torch.empty(size, dtype=self.torch.uint8, device=self.device)
        self.torch.cuda.current_stream(self.device).synchronize()
        return _native.Tensor(self.torch.to_dlpack(memory))

    def from_gpu(self, memory: _native.Tensor, offset: int, entry: Entry) -> Any:
        """PyTorch's own views would share a storage and a count of changes, which autograd checks."""
        dtype, shape = self.dtype(entry), entry.array_shape
        if 0 in shape:
            return self.torch.empty(shape, dtype=dtype, device=self.device)
        # Only its latest versions take the small floats through DLPack.
        is_byte = entry.type.itemsize == 1
        part = memory.part(offset, shape, "uint8" if is_byte else entry.type.name)
        tensor = self.torch.from_dlpack(part.capsule())
        return tensor.view(dtype) if is_byte else tensor


class DLPack:
    """A `cuda.DeviceArray`, for any framework to take."""

    def __init__(self, gpu: int) -> None:
        self.gpu = gpu

    def host_dtype(self, entry: Entry) -> np.dtype[Any]:
        return NumPy().host_dtype(entry)

    def from_host(self, values: NDArray[Any], entry: Entry) -> Any:
        memory = Values(entry, byte_view(values)).on(cuda._card(self.gpu))
        return cuda.DeviceArray(memory.part(0, values.shape, entry.type.name))

    def allocate(self, size: int) -> _native.Tensor:
        return cuda._card(self.gpu).empty([size], "uint8")

    def from_gpu(self, memory: _native.Tensor, offset: int, entry: Entry) -> Any:
        return cuda.DeviceArray(memory.part(offset, entry.shape, self.host_dtype(entry).name))


Framework: TypeAlias = NumPy | Torch | DLPack


def choose(name: FrameworkName | None, device: Any) -> Framework:
    """Without a name it is NumPy on the CPU, and PyTorch elsewhere."""
    place = f"cuda:{device}" if isinstance(device, int) else str(device)
    if name in TORCH_NAMES or (name is None and place != "cpu"):
        return Torch(place)
    if name == "dlpack":
        if not (gpu := re.fullmatch(r"cuda(?::([0-9]+))?", place)):
            raise ValueError(f'the framework "dlpack" needs a CUDA device, not {place!r}')
        return DLPack(int(gpu[1] or 0))
    if name not in (None, "np", "numpy"):
        raise ValueError(f'the framework is "np", "pt" or "dlpack", not {name!r}')
    if place != "cpu":
        raise ValueError(f'NumPy has no device {place!r}: choose the framework "pt" or "dlpack"')
    return NumPy()


class Values(NamedTuple):
    """A tensor's little-endian bytes in C order."""

    entry: Entry
    memory: memoryview | _native.Tensor

    @property
    def gpu(self) -> int | None:
        return self.memory.device if isinstance(self.memory, _native.Tensor) else None

    @property
    def label(self) -> tuple[str, str, tuple[int, ...]]:
        return self.entry.name, self.entry.type.code, self.entry.shape

    def on(self, card: _native.Card) -> _native.Tensor:
        """The bytes in device memory. Those of the host are uploaded to `card`."""
        if isinstance(self.memory, _native.Tensor):
            return self.memory
        return card.upload(_native.Source.buffer(self.memory))


def is_torch(tensor: object) -> bool:
    return (torch := sys.modules.get("torch")) is not None and isinstance(tensor, torch.Tensor)


def is_dense(tensor: Any) -> bool:
    """Whether the memory of a PyTorch tensor holds just its values, in C order."""
    return bool(tensor.is_contiguous() and not tensor.is_conj() and not tensor.is_neg())


def values_of(tensors: Any) -> list[Values]:
    """They are copied only if they do not lie so. Work that is queued on them has finished."""
    found, gpus = [], set()
    for name, tensor in tensors.items():
        if not isinstance(name, str):
            raise TypeError(f"the name of a tensor must be a str, not {type(name).__name__}")
        if not is_torch(tensor):
            found.append(array_values(name, tensor))
            continue
        found.append(values := torch_values(name, tensor))
        gpus.add(values.gpu)
    for gpu in gpus - {None}:
        sys.modules["torch"].cuda.current_stream(gpu).synchronize()
    return found


def array_values(name: str, array: Any) -> Values:
    if cuda._device_of(array) is not None:
        is_c_order = not hasattr(array, "flags") or array.flags.c_contiguous
        memory = cuda._borrow(array if is_c_order else array.copy(order="C"))
        return Values(Entry.of(name, memory.dtype, memory.shape), memory)
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError(f"the mask of {name!r} would be lost: pass array.filled(value)")
    if not hasattr(array, "__array__"):
        raise TypeError(f"{name!r} is of type {type(array).__name__}, not a tensor")
    array = np.asarray(array)
    entry = Entry.of(name, array.dtype.name, array.shape)
    if array.dtype.str.startswith(">"):
        array = array.astype(array.dtype.newbyteorder("<"), order="C")
    return Values(entry, byte_view(array))


def torch_values(name: str, tensor: Any) -> Values:
    torch = sys.modules["torch"]
    if tensor.layout != torch.strided or tensor.is_meta:
        raise TypeError(f"{name!r} is sparse or has no values: pass a dense tensor")
    entry = Entry.of(name, str(tensor.dtype).removeprefix("torch."), tensor.shape)
    if not tensor.numel():
        return Values(entry, memoryview(b""))
    dense = tensor.detach() if tensor.requires_grad else tensor
    if not is_dense(dense):
        dense = dense.resolve_conj().resolve_neg().contiguous()
    # Each view costs more than the card takes for the values. Only the small types need one.
    if dense.is_cuda and entry.type.bits > 8:
        return Values(entry, _native.Tensor(torch.to_dlpack(dense)))
    # An axis of length 1 may have any stride, which a view as bytes refuses.
    flat = dense.as_strided([dense.numel()], [1]).view(torch.uint8)
    if flat.is_cuda:
        return Values(entry, _native.Tensor(torch.to_dlpack(flat)))
    return Values(entry, flat.cpu().numpy().data)


def lent(name: str, out: Any) -> Values:
    """The memory of a dense array on a GPU, with no wait and no work on any stream."""
    if cuda._device_of(out) is None:
        raise TypeError(f"out must be on a CUDA device, but this {type(out).__name__} is not")
    if not is_torch(out):
        memory = _native.Tensor(out.__dlpack__(stream=NO_STREAM))
        return Values(Entry.of(name, memory.dtype, memory.shape), memory)
    if not is_dense(out):
        raise ValueError("out must be contiguous")
    return torch_values(name, out)
