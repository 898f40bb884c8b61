"""An open checkpoint, whose tensors are decoded on demand."""

import functools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from . import _frameworks, _native, _npy, _safetensors, _shards, cuda
from ._archive import Archive
from ._exact import Exact
from ._frameworks import Framework, FrameworkName, NumPy
from ._indexing import resolve
from ._loaders import Batch, GpuLoader, Hold, HostLoader, ResidentLoader
from ._safetensors import Entry
from ._source import Origin

# The default limit of one result. It applies to each tensor, since a whole model may be larger.
DEFAULT_LIMIT = 16 << 30


class Shard(NamedTuple):
    loader: HostLoader | GpuLoader
    whole: Batch

    def load(self, batch: Batch) -> dict[str, Any]:
        archive = self.loader.archive
        # The padding between the tensors is no part of the original.
        size = min(batch.size, archive.size)
        if archive._options["memory_limit"] is None:
            size = max(min(size, DEFAULT_LIMIT), batch.largest)
        archive._handle.check_request(0, size)
        return self.loader.load(batch)

    def load_one(self, entry: Entry) -> Any:
        return self.load(Batch([entry]))[entry.name]


class Checkpoint:
    """Named tensors in one or more archives of safetensors files. Threads share it, and it pickles.

    `filename` is what `apexz.open` takes, an open `apexz.Archive`, an archive in device memory, or a
    list of those; or else a folder of shards, or the path or URL of their index in JSON.

    `framework` is "np" for NumPy and ml_dtypes, "pt" for PyTorch, or "dlpack" for a
    `cuda.DeviceArray`. By default it is NumPy on the CPU, and PyTorch on any other `device`.

    For a CUDA device, compressed bytes cross the link and are decoded there. `hold` keeps them for
    many loads: "pinned" in page-locked host memory, or "device" on the card.

    `verify`, `threads` and `memory_limit` are those of `apexz.Archive`.
    """

    def __init__(
        self,
        filename: _shards.Shards,
        framework: FrameworkName | None = None,
        device: Any = "cpu",
        *,
        hold: Hold = None,
        verify: bool = True,
        threads: int = 0,
        memory_limit: int | None = None,
    ) -> None:
        self._framework = _frameworks.choose(framework, device)
        if hold not in (None, "pinned", "device"):
            raise ValueError(f'hold is "pinned", "device" or None, not {hold!r}')
        options: dict[str, Any] = {
            "verify": verify,
            "threads": threads,
            "memory_limit": memory_limit,
        }
        self._reopen = functools.partial(
            type(self), framework=framework, device=device, hold=hold, **options
        )
        self._metadata: dict[str, str] | None = None
        found = _shards.find(filename)
        shards = [self._open(shard, hold, options) for shard in found.shards]
        named: dict[str, tuple[Shard, Entry]] = {}
        for shard in shards:
            for entry in shard.whole.entries:
                if entry.name in named:
                    raise ValueError(
                        f"several files have a tensor named {entry.name!r}: open one of them, "
                        "or one member of the archive"
                    )
                named[entry.name] = shard, entry
        for name in found.names:
            if name not in named:
                raise ValueError(f"the index lists {name!r}, but no shard has that tensor")
        self._state: tuple[list[Shard], dict[str, tuple[Shard, Entry]]] | None = shards, named

    def _open(self, source: Any, hold: Hold, options: dict[str, Any]) -> Shard:
        loader = loader_of(source, self._framework, hold, options)
        files = list(files_in(loader.archive))
        if not files:
            raise ValueError("the archive holds no safetensors file")
        for _, metadata in files:
            if metadata is not None:
                self._metadata = metadata | (self._metadata or {})
        whole = Batch([entry for entries, _ in files for entry in entries])
        if isinstance(loader, ResidentLoader):
            loader.prepare(whole.largest)
        return Shard(loader, whole)

    def keys(self) -> list[str]:
        """The names of the tensors, sorted."""
        return sorted(self._named)

    def offset_keys(self) -> list[str]:
        """The names in the order of the files, which is the fastest to read."""
        return list(self._named)

    def metadata(self) -> dict[str, str] | None:
        """The text that was saved with the tensors. Where shards differ, the first counts."""
        return None if self._metadata is None else dict(self._metadata)

    def get_tensor(self, name: str) -> Any:
        """One tensor, for which only its own blocks are read."""
        shard, entry = self._named[name]
        return shard.load_one(entry)

    def get_tensors(self, names: Iterable[str] | None = None) -> dict[str, Any]:
        """These tensors, or all. That is faster than one at a time.

        On a GPU, those of a shard share an allocation, which is freed with the last of them.
        """
        if isinstance(names, str):
            raise TypeError("get_tensors takes a list of names: get_tensor takes one")
        shards, named = self._open_state()
        if names is None:
            return functools.reduce(operator.ior, (it.load(it.whole) for it in shards), {})
        tensors = {name: named[name] for name in names}
        for shard in shards:
            if entries := [entry for entry in shard.whole.entries if entry.name in tensors]:
                tensors |= shard.load(Batch(entries))
        return tensors

    def get_slice(self, name: str) -> "TensorSlice":
        """A tensor that is not yet read: ``get_slice(name)[:, 100:200]`` reads a part."""
        return TensorSlice(*self._named[name])

    def decode_into(
        self, name: str, out: cuda.SupportsDLPack, *, stream: int | None = None
    ) -> None:
        """Queue the decoding of a tensor into `out`, for a checkpoint that is held on the device.

        The call neither waits nor allocates, so a CUDA graph can capture it. `stream` is a
        ``cudaStream_t``, by default the current one of PyTorch or CuPy. Keep the checkpoint open
        while such work may run, and to one stream at a time: its calls share their scratch.
        """
        shard, entry = self._named[name]
        if not isinstance(shard.loader, ResidentLoader):
            raise ValueError('decode_into needs a checkpoint opened with hold="device"')  # noqa: TRY004
        shard.loader.queue(entry, out, stream)

    def close(self) -> None:
        """Let go of the files and of what is held. Tensors that were loaded stay."""
        self._state = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __contains__(self, name: object) -> bool:
        return name in self._named

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reopen, ([shard.loader.archive for shard in self._open_state()[0]],)

    def _open_state(self) -> tuple[list[Shard], dict[str, tuple[Shard, Entry]]]:
        if (state := self._state) is None:
            raise ValueError("the file is closed")
        return state

    @property
    def _named(self) -> dict[str, tuple[Shard, Entry]]:
        return self._open_state()[1]


class TensorSlice:
    """A tensor that takes NumPy's indices, and decodes only the blocks that they touch.

    For a GPU, a part that lies together in C order is decoded there, and any other on the host.
    """

    def __init__(self, shard: Shard, entry: Entry) -> None:
        self._shard, self._entry = shard, entry

    def get_shape(self) -> list[int]:
        """The length of each axis."""
        return list(self._entry.shape)

    def get_dtype(self) -> str:
        """The type as safetensors names it, such as "BF16"."""
        return self._entry.type.code

    def __getitem__(self, key: Any) -> Any:
        entry, loader = self._entry, self._shard.loader
        dtype, dims = loader.framework.host_dtype(entry), entry.array_shape
        axes, shape, *_ = resolve(key, dims)
        if (first := first_of_run(axes, dims)) is not None:
            part = Entry.of(entry.name, entry.type.name, shape)
            return self._shard.load_one(part._replace(start=entry.start + first * dtype.itemsize))
        exact = Exact(loader.archive._handle, _npy.Header(dims, False, dtype, entry.start))
        values = loader.archive._array_of(exact)[key]
        return loader.framework.from_host(np.asarray(values, order="C"), entry)


def first_of_run(axes: Sequence[Any], dims: Sequence[int]) -> int | None:
    """The number of the first value, if these positions select values that follow each other."""
    first = last = 0
    for taken, length in zip(axes, dims, strict=True):
        if not isinstance(taken, range) or not taken or taken[0] > taken[-1]:
            return None
        first, last = first * length + taken[0], last * length + taken[-1]
    return first if last - first + 1 == math.prod(map(len, axes)) else None


def files_in(archive: Archive) -> Iterator[tuple[list[Entry], dict[str, str] | None]]:
    """The tensors and the metadata of each safetensors file. A member that is an array counts too."""
    for name, start, size, array in _native.files_of(archive._handle):
        if array is None:
            if (found := _safetensors.read(archive.read, start, size)) is not None:
                yield found
            elif name.endswith(".safetensors"):
                raise ValueError(f"{name!r} is no safetensors file")
        elif name and (type := _safetensors.BY_CODE.get(array[0])):
            entry = Entry(name, type, tuple(array[1]), start)
            if entry.size == size:
                yield [entry], None


def loader_of(
    source: Any, framework: Framework, hold: Hold, options: dict[str, Any]
) -> HostLoader | GpuLoader:
    file, member = None, None
    if isinstance(source, Archive):
        source, member = source._open_state()[1], source._member
    elif cuda._device_of(source) is not None:
        file = cuda._borrow(source)
        source = DeviceFile(file)
    origin = Origin(source)

    def opened(origin: Origin) -> Archive:
        if origin.native.is_safetensors():
            raise ValueError("the safetensors file is not compressed: use apexz.compress_file")
        archive = Archive(origin, **options)
        return archive if member is None else archive.member(member)

    if isinstance(framework, NumPy) or (gpu := framework.gpu) is None:
        if hold is not None:
            raise ValueError("hold needs a CUDA device")
        return HostLoader(opened(origin), framework)
    if file is not None and file.device == gpu and hold != "pinned":
        return ResidentLoader(opened(origin), framework, gpu, file)
    if hold == "device":
        return ResidentLoader(opened(origin), framework, gpu, None)
    if hold == "pinned":
        origin = origin.held_in(_native.Loader.pinned(cuda._card(gpu), origin.native))
    return GpuLoader(opened(origin), framework, gpu)


class DeviceFile:
    """Lets the host read the framing of an archive that is in device memory."""

    def __init__(self, file: _native.Tensor) -> None:
        if file.dtype != "uint8" or len(file.shape) != 1:
            raise TypeError("an archive on a GPU must be one axis of uint8")
        self.file, self.position = file, 0

    def seek(self, offset: int, whence: int = 0) -> None:
        self.position = offset + (0, self.position, self.file.shape[0])[whence]

    def tell(self) -> int:
        return self.position

    def read(self, size: int) -> bytes:
        part = self.file.part(self.position, [size], "uint8")
        self.position += size
        return cuda.DeviceArray(part).tobytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (cuda.DeviceArray(self.file).tobytes(),)
