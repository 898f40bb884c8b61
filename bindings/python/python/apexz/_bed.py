"""Reads the intervals of a BED file."""

import gzip
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Interval(NamedTuple):
    where: str
    """The file and the line, for messages."""
    name: str
    start: int
    end: int
    reverse: bool


def read_bed(path: str | os.PathLike[str]) -> Iterator[Interval]:
    """The intervals of a file that may be gzipped, with fields between tabs or spaces."""
    data = Path(path).read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    codec = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    text = data.decode(codec, "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")
    for number, line in enumerate(text.split("\n"), 1):
        words = line.split()
        if not words or words[0].startswith("#") or words[0] in ("browser", "track"):
            continue
        where = f"{os.fspath(path)}, line {number}"
        if len(words) < 3 or not all(word.isascii() and word.isdigit() for word in words[1:3]):
            raise ValueError(f"{where}: expected a name, a start and an end, not {line[:80]!r}")
        start, end = int(words[1]), int(words[2])
        if not start <= end < 1 << 62:
            raise ValueError(f"{where}: the interval {start}..{end} is reversed or too large")
        # Between tabs, a feature's name may hold spaces or be empty.
        fields = line.strip().split("\t")
        fields = fields if len(fields) >= 6 else words
        yield Interval(where, words[0], start, end, len(fields) > 5 and fields[5].strip() == "-")
