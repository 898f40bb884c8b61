"""Open lossless archives, and the sequences in them."""

import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, Self, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._array import Array, Values, values_in
from ._notes import warn
from ._records import Record, Records, encode_name
from ._source import Opened, memory_of
from ._windows import Contig, Coordinates, Encoding, RowReader, coordinates_of, list_contigs

# A genome's records all fit, while a pass over a billion reads keeps memory bounded.
CACHED_RECORDS = 4096
RECORDS_PER_CALL = 1024


class Archive(Opened[_native.Archive]):
    """An open ``.aet`` or ``.apz`` archive. Threads and forked processes share it, and it pickles.

    `source` is a path, a URL, the archive's bytes, or a seekable binary file object. With
    ``verify=False`` checksums are ignored, which salvages what still decodes. `threads` is the
    most that one call uses, or 0 for one per core. A result or a buffer of more than
    `memory_limit` bytes raises `MemoryError`; by default a result may take 16 GiB.

    An archive of FASTA or FASTQ also maps names to sequences: ``archive["chr20"][1000:2000]``.
    """

    _member: str | None = None

    @staticmethod
    def _open(source: _native.Source, options: _native.ReadOptions) -> _native.Archive:
        if source.holds_floats():
            raise ValueError("the file holds floats: use Array or decompress_array")
        return _native.Archive(source, options)

    @functools.cached_property
    def _found(self) -> dict[str, tuple[_native.Record, bool]]:
        return {}

    @property
    def size(self) -> int:
        """The bytes of the original."""
        return self._handle.size

    @property
    def is_verified(self) -> bool:
        """Whether every read is checked against block checksums."""
        return self._handle.is_verified

    @property
    def members(self) -> list[str]:
        """The names of the parts of an ``.apz`` archive, in the order of the original."""
        return self._handle.members()

    def member(self, name: str) -> Self:
        """That part as an archive of its own, which stays open when this one is closed."""
        handle, origin = self._open_state()
        member = type(self).__new__(type(self))
        member._state, member._options = (handle.member(name), origin), self._options
        member._member = name
        return member

    def array(self) -> Array | None:
        """The original as an `Array`, if ``.apz`` holds it as one: with a bound, or as a tensor."""
        return None if (values := values_in(self._handle)) is None else self._array_of(values)

    def _array_of(self, values: Values) -> Array:
        return Array._of(values, self._open_state()[1], self._member, self._options)

    def read(self, offset: int, length: int) -> bytes:
        """`length` bytes of the original. A range that passes the end raises `IndexError`."""
        return self._handle.read(offset, length)

    def ranges(self, spans: Iterable[tuple[int, int]]) -> list[bytes]:
        """The bytes of each ``(offset, length)``. Ranges that lie close share their decoding."""
        return self._handle.ranges([(offset, length) for offset, length in spans])

    def windows(self, offsets: Iterable[int], length: int) -> NDArray[np.uint8]:
        """A row of `length` bytes from each offset."""
        starts = list(offsets)
        self._handle.check_request(0, length, len(starts))
        out = np.empty((len(starts), length), np.uint8)
        self._handle.read_into(starts, memory_of(out))
        return out

    def decompress(self) -> bytes:
        """The whole original."""
        return self._handle.decompress()

    def fetch(
        self,
        region: str | None = None,
        start: int | None = None,
        stop: int | None = None,
        *,
        reference: str | None = None,
        end: int | None = None,
    ) -> str:
        """The bases of a region, cut to the sequence's length.

        ``fetch("chr2:1,001-2,000")`` counts from 1 and includes the end, as samtools does, and
        likewise warns of a range that is cut or starts at 0, or of a name that is in doubt.
        ``fetch("chr2", 1000, 2000)`` gives the same bases, as pysam does, whose names for the
        arguments are `reference`, `start` and `end`.
        """
        if stop is not None and end is not None:
            raise TypeError("stop and end are the same argument: give one")
        name, stop = region if reference is None else reference, end if stop is None else stop
        if name is None or None not in (region, reference):
            raise TypeError("give either a region or a reference")
        handle = self._handle
        if reference is None and start is None and stop is None:
            record, start, stop, notes = handle.region(encode_name(name))
            warn(notes)
            return handle.letters(record, start, stop, False)
        record = self._record(name)
        start = 0 if start is None else operator.index(start)
        if start < 0 or (stop is not None and stop < start):
            raise ValueError(f"the range {start}..{stop} is negative or reversed")
        stop = record.length if stop is None else min(stop, record.length)
        return handle.letters(record, min(start, stop), stop, False)

    def sequences(self) -> Iterator["Sequence"]:
        """Every sequence or read, in the order of the file."""
        start = 0
        while records := self._handle.records(start, start + RECORDS_PER_CALL):
            yield from (Sequence(self, record) for record in records)
            start += len(records)

    def keys(self) -> list[str]:
        """The names of the sequences, in the order of the file."""
        return list(self.references)

    @property
    def references(self) -> list[str]:
        """The names of the sequences, as in pysam. They are listed once and then kept."""
        self._open_state()
        return self._listing[0]

    @property
    def lengths(self) -> list[int]:
        """The bases of each of the `references`."""
        self._open_state()
        return self._listing[1]

    @functools.cached_property
    def _listing(self) -> tuple[list[str], list[int]]:
        names, lengths = [], []
        for sequence in self.sequences() if self.size else ():
            names.append(sequence.name)
            lengths.append(len(sequence))
        return names, lengths

    def sequence(self, number: int) -> "Sequence":
        """The sequence or read at this place in the file, counted from 0 as in a list."""
        number, count = operator.index(number), self._handle.record_count()
        if not -count <= number < count:
            raise IndexError(f"there is no sequence {number}: the archive has {count}")
        number %= count
        return Sequence(self, self._handle.records(number, number + 1)[0])

    def records(self, *, shard: tuple[int, int] | None = None) -> Records[Record]:
        """The whole records of FASTA or FASTQ, or with ``shard=(i, n)`` the `i`-th of `n` runs."""
        return Records(self._native_records, False, shard)

    def pairs(
        self, mates: "Archive | None" = None, *, shard: tuple[int, int] | None = None
    ) -> Records[tuple[Record, Record]]:
        """Paired reads: of two members, of an interleaved file, or of this archive and `mates`."""
        return Records(functools.partial(self._native_records, True, mates), True, shard)

    def contigs(self) -> list[Contig]:
        """The sequences of all members, with the numbers by which windows are placed."""
        return list_contigs(self._handle)

    def windows_at(
        self,
        member: ArrayLike,
        contig: ArrayLike,
        start: ArrayLike,
        length: int,
        *,
        reverse: ArrayLike = False,
        encoding: Encoding = "bytes",
        pad: bool = False,
    ) -> NDArray[np.uint8]:
        """A row of `length` bases for each `member`, `contig` and `start`, which count from 0.

        One number stands for all rows. Where `reverse` is true, the row is the reverse complement.
        A window that passes an end of its contig is a `ValueError`, or with `pad` is filled up:
        with 5 as tokens, and otherwise with 0. `encoding` is as for `sample`.
        """
        reader = RowReader(self._handle, length, encoding, pad)
        return reader.read(coordinates_of(member, contig, start, reverse))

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
    ) -> NDArray[np.uint8]: ...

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
    ) -> tuple[NDArray[np.uint8], Coordinates]: ...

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
    ) -> NDArray[np.uint8] | tuple[NDArray[np.uint8], Coordinates]:
        """`count` random windows of `length` bases, and with `coordinates` also where they lie.

        Every start at which a window lies within one contig is equally likely. The `encoding`
        ``"bytes"`` keeps the letters. ``"tokens"`` gives 0 to 3 for ACGT in either case, and 4 for
        any other letter. ``"one_hot"`` adds an axis of 4, which is all 0 for those.

        A window is on the other strand with the probability `reverse_complement`. It is drawn again
        if more than the share `max_n` of its letters are not ACGT. A `seed` fixes an endless series
        of windows, in every release, and the call gives those from number `first` on.
        """
        reader = RowReader(self._handle, length, encoding)
        out = reader.allocate(count)
        if not 0 <= operator.index(first) < 1 << 63:
            raise ValueError(f"{first} is negative or too large")
        numbers = np.arange(count, dtype=np.uint64) + np.uint64(first)
        places = reader.sample((seed, reverse_complement, max_n), numbers, out)
        return (out, places) if coordinates else out

    def _native_records(
        self, is_paired: bool = False, mates: "Archive | None" = None
    ) -> _native.Records:
        return _native.Records(self._handle, is_paired, None if mates is None else mates._handle)

    def __reduce__(self) -> tuple[Any, ...]:
        whole = super().__reduce__()
        return whole if self._member is None else (open_member, (*whole, self._member))

    def __getitem__(self, name: str) -> "Sequence":
        """The first sequence of this name. It warns if there are more."""
        return Sequence(self, self._record(name))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._handle.find(encode_name(name)) is not None

    def __len__(self) -> int:
        """The number of sequences. For the bytes of the original, see `size`."""
        return self._handle.record_count() if self.size else 0

    def __bool__(self) -> bool:
        """Always true, whatever the archive holds."""
        return True

    def __iter__(self) -> Iterator[str]:
        """The names of the sequences."""
        return (sequence.name for sequence in self.sequences())

    def __repr__(self) -> str:
        return "<apexz.Archive, closed>" if self.closed else f"<apexz.Archive of {self.size} bytes>"

    def _record(self, name: str) -> _native.Record:
        key = encode_name(name)
        if (found := self._found.get(name)) is None:
            if (found := self._handle.find(key)) is None:
                raise KeyError(name)
            if len(self._found) >= CACHED_RECORDS:
                self._found.clear()
            self._found[name] = found
        record, is_repeated = found
        if is_repeated:
            # The text omits the name, since Python remembers every text that it has shown.
            warn(["a repeated name gives its first sequence: use sequences() or sequence(number)"])
        return record

    # Stored pickles call it by this name.
    _numbered = sequence


def open_member(opener: Callable[..., Archive], arguments: tuple[Any, ...], name: str) -> Archive:
    """Loads the pickle of a member. Stored pickles call it by this name."""
    return opener(*arguments).member(name)


class Sequence:
    """A sequence or read in an `Archive`. It is indexed like a `str`, and decodes only that part."""

    __slots__ = ("_archive", "_record")

    def __init__(self, archive: Archive, record: _native.Record) -> None:
        self._archive, self._record = archive, record

    @property
    def name(self) -> str:
        """The first word of the header line."""
        return self._record.name.decode(errors="surrogateescape")

    @property
    def description(self) -> str:
        """The rest of the header line."""
        return self._archive._handle.description(self._record).decode(errors="surrogateescape")

    @property
    def number(self) -> int:
        """Its place in the file, from 0."""
        return self._record.number

    def qualities(self, start: int | None = None, stop: int | None = None) -> str:
        """The quality scores of a FASTQ read, as the file spells them."""
        return self._slice(slice(start, stop), True)

    def __len__(self) -> int:
        return self._record.length

    def __getitem__(self, index: SupportsIndex | slice) -> str:
        if isinstance(index, slice):
            return self._slice(index, False)
        position = operator.index(index)
        if not -len(self) <= position < len(self):
            raise IndexError(f"position {position} is outside {self.name}, of length {len(self)}")
        return self[position : position + 1 or None]

    def __iter__(self) -> Iterator[str]:
        step = 1 << 20
        for start in range(0, len(self), step):
            yield from self[start : start + step]

    def __contains__(self, bases: str) -> bool:
        return bases in self[:]

    def __str__(self) -> str:
        return self[:]

    def __repr__(self) -> str:
        return f"<apexz.Sequence {self.name!r} of {len(self)} bases>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._archive.sequence, (self.number,)

    def _slice(self, part: slice, qualities: bool) -> str:
        start, stop, step = part.indices(self._record.length)
        low, high = (start, stop) if step > 0 else (stop + 1, start + 1)
        return self._archive._handle.letters(self._record, low, max(low, high), qualities)[::step]
