"""Whole records of FASTA and FASTQ: in order, by shard, by name and by number."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, NamedTuple, SupportsIndex, TypeVar, cast

from . import _native


class Record(NamedTuple):
    """A read or a sequence, decoded whole."""

    name: str
    """The first word of the header line."""
    description: str
    """The rest of the header line."""
    sequence: str
    """The bases."""
    qualities: str | None
    """The quality scores as the file spells them, or `None` in FASTA."""
    number: int
    """Its place in the file, from 0."""


Item = TypeVar("Item", Record, tuple[Record, Record])


def encode_name(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(
            f"a sequence name is a str, not {type(name).__name__}; sequence() takes a number"
        )
    return name.encode(errors="surrogateescape")


def shard_of(numbers: range, shard: tuple[int, int] | None) -> range:
    """All of `numbers`, or with ``shard=(i, n)`` the `i`-th of `n` runs."""
    index, shards = (0, 1) if shard is None else map(operator.index, shard)
    if not 0 <= index < shards:
        raise ValueError(f"there is no shard {index} of {shards}: they count from 0")
    return numbers[len(numbers) * index // shards : len(numbers) * (index + 1) // shards]


class Records(Generic[Item]):
    """What `Archive.records` and `Archive.pairs` return. It pickles if its archive does.

    It has a length, iterates in the order of the file, and is indexed by number or by name.
    Numbers count from the start of the shard, and names are looked up in the whole file.
    """

    def __init__(
        self, native: Callable[[], _native.Records], is_paired: bool, shard: tuple[int, int] | None
    ) -> None:
        self._native, self._is_paired = native, is_paired
        self._numbers = shard_of(range(native().count()), shard)

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Item]:
        return itertools.chain.from_iterable(self._batches())

    def __getitem__(self, key: SupportsIndex | str) -> Item:
        return self.take([key])[0]

    def __contains__(self, item: object) -> bool:
        """Whether one has this name, or is equal to `item`."""
        if not isinstance(item, str):
            return any(item == each for each in self)
        try:
            self[item]
        except KeyError:
            return False
        return True

    def take(self, keys: Iterable[SupportsIndex | str]) -> list[Item]:
        """Those with these numbers, or with these names, in that order. They share their decoding."""
        if isinstance(keys, str):
            raise TypeError("take() wants a list of names: index with one name")
        keys = list(keys)
        if names := [encode_name(key) for key in keys if isinstance(key, str)]:
            if len(names) < len(keys):
                raise TypeError("give either names or numbers")
            return list(self._items(self._native().named(names)))
        numbers = [self._numbers[operator.index(cast(SupportsIndex, key))] for key in keys]
        return list(self._items(self._native().numbered(numbers)))

    def subsample(self, count: int, *, seed: int = 0) -> list[Item]:
        """`count` of them in the order of the file, or all if there are fewer.

        A seed gives the same choice everywhere, and the same as ``apexz get --subsample``.
        """
        return self.take(_native.Records.subsample(len(self), count, seed))

    def __repr__(self) -> str:
        return f"<apexz.Records of {len(self)} {'pairs' if self._is_paired else 'records'}>"

    def _batches(self) -> Iterator[Iterator[Item]]:
        start, stop = self._numbers.start, self._numbers.stop
        while fields := self._native().batch(start, stop):
            start += len(fields) // (1 + self._is_paired)
            yield self._items(fields)

    def _items(self, fields: list[tuple[Any, ...]]) -> Iterator[Item]:
        # `Record(*fields)` would run a line of Python for each, and double the time.
        records: Iterator[Any] = map(tuple.__new__, itertools.repeat(Record), fields)
        return cast(
            Iterator[Item], zip(records, records, strict=True) if self._is_paired else records
        )
