"""Decodes the tensors of one archive: on the host, or on a GPU."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _native, cuda
from ._archive import Archive
from ._frameworks import DLPack, Framework, Torch, is_torch, lent
from ._safetensors import Entry
from ._source import memory_of

Hold: TypeAlias = Literal["pinned", "device"] | None
Parts: TypeAlias = list[tuple[int, _native.Tensor]]

# The frameworks' kernels load vectors of this many bytes, and some need their alignment.
ALIGNMENT = 16
# That of an allocation.
RUN_ALIGNMENT = 256
# A resident archive is checked in pieces of this size.
CHECK_LEN = 64 << 20


class Batch:
    """Tensors that are loaded in one call, in the order of the file, and their places on a GPU.

    To lay out a model takes a tenth as long as its transfer, so a checkpoint does that once.
    """

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        # Where each tensor lies in one allocation, whose length is `size`.
        self.places: list[int] = []
        # What decodes together: a start in the original, a place and a length.
        self.runs: list[list[int]] = []
        end, follows, self.largest = 0, -1, 0
        for entry in entries:
            if not (size := entry.size):
                self.places.append(0)
                continue
            if entry.start != follows or end % ALIGNMENT:
                end += -end % RUN_ALIGNMENT
                self.runs.append([entry.start, end, 0])
            self.places.append(end)
            self.runs[-1][2] += size
            end, follows, self.largest = end + size, entry.start + size, max(self.largest, size)
        self.size = end


class HostLoader:
    def __init__(self, archive: Archive, framework: Framework) -> None:
        self.archive, self.framework = archive, framework

    def load(self, batch: Batch) -> dict[str, Any]:
        dtype_of = self.framework.host_dtype
        pairs = [(np.empty(it.array_shape, dtype_of(it)), it) for it in batch.entries]
        parts = [(entry.start, memory_of(array)) for array, entry in pairs if entry.size]
        self.archive._handle.read_each_into(parts)
        return {entry.name: self.framework.from_host(array, entry) for array, entry in pairs}


class GpuLoader:
    """Sends compressed bytes to the card, and decodes them there while the next are under way."""

    def __init__(self, archive: Archive, framework: Torch | DLPack, gpu: int) -> None:
        self.archive, self.framework, self.gpu = archive, framework, gpu
        self.plan()

    def plan(self) -> None:
        self.native = _native.Loader(cuda._card(self.gpu), self.archive._handle)

    def load(self, batch: Batch) -> dict[str, Any]:
        """The tensors share one allocation."""
        memory = self.framework.allocate(batch.size)
        tensors: dict[str, Any] = {}

        def wrap() -> None:
            for place, entry in zip(batch.places, batch.entries, strict=True):
                tensors[entry.name] = self.framework.from_gpu(memory, place, entry)

        parts = [(start, memory.part(at, [length], "uint8")) for start, at, length in batch.runs]
        self.read(parts, wrap)
        return tensors

    def read(self, parts: Parts, wrap: Callable[[], None]) -> None:
        # Making a model's hundreds of tensors takes a fifth as long as their transfer.
        self.native.read_into(parts, wrap)


class ResidentLoader(GpuLoader):
    """Keeps the archive on the card, where `file` has it already if that is given."""

    def __init__(
        self, archive: Archive, framework: Torch | DLPack, gpu: int, file: _native.Tensor | None
    ) -> None:
        self.file = file
        super().__init__(archive, framework, gpu)

    def plan(self) -> None:
        card, handle = cuda._card(self.gpu), self.archive._handle
        if self.file is None:
            self.resident = _native.Resident(card, handle)
        else:
            self.resident = _native.Resident.in_place(card, handle, self.file)

    def read(self, parts: Parts, wrap: Callable[[], None]) -> None:
        for start, out in parts:
            self.resident.read_into(start, out)
        wrap()

    def prepare(self, largest: int) -> None:
        """Readies `queue` for tensors of up to `largest` bytes: it cannot allocate, or see damage."""
        card, size = cuda._card(self.gpu), self.archive.size
        room = card.empty([min(size, CHECK_LEN)], "uint8")
        for start in range(0, size, CHECK_LEN):
            self.resident.read_into(start, room.part(0, [min(size - start, CHECK_LEN)], "uint8"))
        self.scratch = card.empty([self.resident.scratch_len(largest)], "uint8")

    def queue(self, entry: Entry, out: Any, stream: int | None) -> None:
        found, memory = lent(entry.name, out)
        if (found.type, found.shape) != (entry.type, entry.shape):
            raise ValueError(
                f"out is {found.type.name} of shape {found.array_shape}, "
                f"but {entry.type.name} of shape {entry.array_shape} is needed"
            )
        if isinstance(memory, _native.Tensor):
            stream = current_stream(out, self.gpu) if stream is None else stream
            _native.queue_read(self.resident, stream, entry.start, memory, self.scratch)


def current_stream(array: Any, gpu: int) -> int:
    """That of the array's framework, or else the default stream."""
    stream = 0
    if is_torch(array):
        stream = sys.modules["torch"].cuda.current_stream(gpu).cuda_stream
    elif (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        stream = cupy.cuda.get_current_stream(gpu).ptr
    return stream
