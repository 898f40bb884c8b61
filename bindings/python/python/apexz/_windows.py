"""Windows of contigs, by coordinate or drawn from a seed."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._source import memory_of

Encoding: TypeAlias = Literal["bytes", "tokens", "one_hot"]


class Contig(NamedTuple):
    """A sequence of a member."""

    member: int
    """The member's place in `Archive.members`. An archive without members has just 0."""
    number: int
    """Its place in that member, from 0."""
    name: str
    """The first word of its header line."""
    length: int
    """Its number of bases."""


class Coordinates(NamedTuple):
    """Where windows lie, as arrays with an element for each."""

    member: NDArray[np.int64]
    contig: NDArray[np.int64]
    start: NDArray[np.int64]
    """The lowest base in the contig, from 0, whichever strand the window is on."""
    reverse: NDArray[np.bool_]
    """Whether the row is the reverse complement."""


def list_contigs(handle: _native.Archive) -> list[Contig]:
    return [
        Contig(member, number, name.decode(errors="surrogateescape"), length)
        for member, number, name, length in _native.Windows.contigs(handle)
    ]


def coordinates_of(
    member: ArrayLike, contig: ArrayLike, start: ArrayLike, reverse: ArrayLike
) -> Coordinates:
    """These arguments as arrays of one length."""
    columns = np.broadcast_arrays(*map(np.atleast_1d, (member, contig, start, reverse)))
    for name, column in zip(Coordinates._fields, columns, strict=True):
        if column.ndim != 1 or (column.size and column.dtype.kind not in "biu"):
            raise TypeError(f"{name} must be an integer, or a list or array of them with one axis")
        if column.size and column.max() > np.iinfo(np.int64).max:
            raise ValueError(f"{name} {column.max()} is too large")
    first, second, third = (column.astype(np.int64) for column in columns[:3])
    return Coordinates(first, second, third, columns[3].astype(bool))


class RowReader:
    """Reads windows as rows of one length and encoding."""

    def __init__(
        self, handle: _native.Archive, length: int, encoding: Encoding, pad: bool = False
    ) -> None:
        self._native = _native.Windows(handle, length, encoding, bool(pad))
        self._shape = (length, 4) if encoding == "one_hot" else (length,)

    def shape(self, count: int) -> tuple[int, ...]:
        """That of so many rows, if the memory limit allows them."""
        self._native.check(count)
        return (count, *self._shape)

    def allocate(self, count: int) -> NDArray[np.uint8]:
        return np.empty(self.shape(count), np.uint8)

    def read(self, coordinates: Coordinates) -> NDArray[np.uint8]:
        out = self.allocate(len(coordinates.start))
        self._native.read(memory_of(np.stack(coordinates, axis=1)), memory_of(out))
        return out

    def sample(
        self,
        sampling: tuple[int, float, float],
        numbers: NDArray[np.uint64],
        out: NDArray[np.uint8],
    ) -> Coordinates:
        """Draws the windows with these `numbers` into `out`."""
        places = np.empty((len(numbers), 4), np.int64)
        self._native.sample(sampling, memory_of(numbers), memory_of(out), memory_of(places))
        member, contig, start, reverse = places.T.copy()
        return Coordinates(member, contig, start, reverse.astype(bool))
