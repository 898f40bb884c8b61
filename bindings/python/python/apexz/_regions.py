"""Datasets of windows that lie within contigs, without line ends or headers."""

import abc
import operator
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import cuda
from ._archive import Archive
from ._bed import Interval, read_bed
from ._records import shard_of
from ._source import Source
from ._windows import Contig, Coordinates, Encoding, RowReader, coordinates_of


class Regions(abc.ABC):
    """What the datasets of contigs have in common.

    An item is a row as `Archive.sample` gives it. A ``DataLoader`` shares the items out among its
    workers. For distributed training pass ``shard=(rank, world_size)``, and use no
    ``DistributedSampler``. Shards differ in length by at most one.

    Given an `apexz.cuda.Archive`, items are the same rows as tensors on its GPU.
    """

    def __init__(
        self, source: Source | Archive | cuda.Archive, length: int, encoding: Encoding, pad: bool
    ) -> None:
        self._resident = None
        if isinstance(source, cuda.Archive):
            self._resident, source = source, source._host
        # Workers are the parallelism of a loader, so a call takes one thread.
        self._archive = source if isinstance(source, Archive) else Archive(source, threads=1)
        self._form = (operator.index(length), encoding, pad)
        self._numbers = range(0)
        self._reader().read(coordinates_of([], [], [], []))

    def numpy_batch(self, indices: Iterable[int]) -> NDArray[np.uint8]:
        """These items as the rows of one array."""
        return self._reader().read(self.coordinates(indices))

    def batch(self, indices: Iterable[int]) -> Any:
        """These items as the rows of a tensor, on the archive's device."""
        import torch

        if self._resident is None:
            return torch.from_numpy(self.numpy_batch(indices))
        return torch.from_dlpack(self._read_on(self._resident, self._numbers_of(indices)))

    def coordinates(self, indices: Iterable[int]) -> Coordinates:
        """Where these items lie."""
        return self._locate(self._numbers_of(indices))

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: int) -> Any:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Iterable[int]) -> list[Any]:
        """What a ``DataLoader`` calls, so that a whole batch is one read."""
        return list(self.numpy_batch(indices) if self._resident is None else self.batch(indices))

    @abc.abstractmethod
    def _locate(self, numbers: NDArray[np.int64]) -> Coordinates:
        """The windows with these numbers, which count through all shards."""

    def _read_on(self, archive: cuda.Archive, numbers: NDArray[np.int64]) -> cuda.DeviceArray:
        (length, encoding, pad), (member, contig, start, reverse) = (
            self._form,
            self._locate(numbers),
        )
        return archive.windows_at(
            member, contig, start, length, reverse=reverse, encoding=encoding, pad=pad
        )

    def _numbers_of(self, indices: Iterable[int]) -> NDArray[np.int64]:
        return np.fromiter((self._numbers[operator.index(index)] for index in indices), np.int64)

    def _reader(self) -> RowReader:
        return RowReader(self._archive._handle, *self._form)


class RandomRegions(Regions):
    """The `count` windows that `Archive.sample` draws with ``first=epoch * count``."""

    def __init__(
        self,
        source: Source | Archive | cuda.Archive,
        length: int,
        count: int,
        *,
        seed: int = 0,
        epoch: int = 0,
        encoding: Encoding = "bytes",
        reverse_complement: float = 0.0,
        max_n: float = 1.0,
        shard: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(source, length, encoding, False)
        if min(count, epoch) < 0:
            raise ValueError(f"count and epoch cannot be negative: they are {count} and {epoch}")
        self._numbers = shard_of(range(epoch * count, (epoch + 1) * count), shard)
        self._sampling = (seed, reverse_complement, max_n)
        # Arguments are refused here, and not in a worker.
        self.numpy_batch([])

    def numpy_batch(self, indices: Iterable[int]) -> NDArray[np.uint8]:
        """These items as the rows of one array."""
        return self._draw(self._numbers_of(indices))[0]

    def _locate(self, numbers: NDArray[np.int64]) -> Coordinates:
        return self._draw(numbers)[1]

    def _read_on(self, archive: cuda.Archive, numbers: NDArray[np.int64]) -> cuda.DeviceArray:
        # The card draws only a run of numbers. Shuffled ones are placed by the CPU.
        if not len(numbers) or (np.diff(numbers) != 1).any():
            return super()._read_on(archive, numbers)
        (length, encoding, _), (seed, reverse_complement, max_n) = self._form, self._sampling
        return archive.sample(
            len(numbers),
            length,
            seed=seed,
            encoding=encoding,
            reverse_complement=reverse_complement,
            max_n=max_n,
            first=int(numbers[0]),
        )

    def _draw(self, numbers: NDArray[np.int64]) -> tuple[NDArray[np.uint8], Coordinates]:
        reader = self._reader()
        out = reader.allocate(len(numbers))
        return out, reader.sample(self._sampling, numbers.astype(np.uint64), out)


class TiledRegions(Regions):
    """A window every `stride` bases of each contig, by default end to end.

    What is left of a contig is left out, or with `pad` gets one more window.
    """

    def __init__(
        self,
        source: Source | Archive | cuda.Archive,
        length: int,
        *,
        stride: int | None = None,
        encoding: Encoding = "bytes",
        pad: bool = False,
        shard: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(source, length, encoding, pad)
        self._stride = operator.index(length if stride is None else stride)
        if self._stride < 1:
            raise ValueError(f"the stride must be at least 1, not {stride}")
        contigs = self._archive.contigs()
        self._contigs = np.array([contig[:2] for contig in contigs], np.int64).reshape(-1, 2)
        self._firsts = np.cumsum([0, *(self._tiles(contig.length) for contig in contigs)])
        self._numbers = shard_of(range(int(self._firsts[-1])), shard)

    def _tiles(self, bases: int) -> int:
        length, _, pad = self._form
        whole = max(0, (bases - length) // self._stride + 1)
        covered = (whole - 1) * self._stride + length if whole else 0
        return whole + (bool(pad) and max(covered, whole * self._stride) < bases)

    def _locate(self, numbers: NDArray[np.int64]) -> Coordinates:
        places = np.searchsorted(self._firsts, numbers, "right") - 1
        member, contig = self._contigs[places].T
        return coordinates_of(
            member, contig, (numbers - self._firsts[places]) * self._stride, False
        )


class BedRegions(Regions):
    """A window of `length` bases around the middle of each interval in the BED file at `path`.

    An interval on the strand ``-`` gives the reverse complement. `member` names the member whose
    contigs are meant, and is needed if several have a contig of the same name.
    """

    def __init__(
        self,
        source: Source | Archive | cuda.Archive,
        length: int,
        path: str | os.PathLike[str],
        *,
        member: str | None = None,
        encoding: Encoding = "bytes",
        pad: bool = False,
        shard: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(source, length, encoding, pad)
        members = self._archive.members
        if member is not None and member not in members:
            raise ValueError(f"there is no member named {member!r}")
        named: dict[str, list[Contig]] = {}
        for contig in self._archive.contigs():
            if member is None or members[contig.member : contig.member + 1] == [member]:
                named.setdefault(contig.name, []).append(contig)
        rows = [self._window(interval, named.get(interval.name, [])) for interval in read_bed(path)]
        self._windows = np.array(rows, np.int64).reshape(-1, 4)
        self._numbers = shard_of(range(len(rows)), shard)

    def _window(self, interval: Interval, contigs: list[Contig]) -> tuple[int, int, int, bool]:
        (length, _, pad), (where, name, start, end, reverse) = self._form, interval
        if len(contigs) != 1:
            several = f"{len(contigs)} contigs are named {name!r}; member= chooses among members"
            raise ValueError(f"{where}: {several if contigs else f'no contig is named {name!r}'}")
        contig, first = contigs[0], (start + end - length) // 2
        if end > contig.length:
            raise ValueError(f"{where}: {name} has only {contig.length} bases")
        if not pad and not 0 <= first <= contig.length - length:
            raise ValueError(f"{where}: the window passes an end of {name}; pad=True allows that")
        return contig.member, contig.number, first, reverse

    def _locate(self, numbers: NDArray[np.int64]) -> Coordinates:
        return coordinates_of(*self._windows[numbers].T)
