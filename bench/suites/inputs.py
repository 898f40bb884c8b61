"""Generated jobs for the tool, at any multiple of their usual size."""

import math
import random
from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

MEGA = 1_000_000
BASES = bytes(b"ACGT"[byte % 4] for byte in range(256))
SCORES = bytes(b"#,:FFFFF"[byte % 8] for byte in range(256))


@dataclass
class Input:
    parts: Iterable[bytes]
    # What `get` is asked for: its arguments, or the lines of a region list.
    request: list[str] = field(default_factory=list)
    regions: list[str] = field(default_factory=list)
    # The flags of `compress`.
    flags: list[str] = field(default_factory=list)


def text(rng: random.Random, scale: int) -> Input:
    """40 MB of words, in stretches that seldom recur within a block."""
    words = [rng.randbytes(rng.randint(1, 5)).hex() for _ in range(20_000)]
    pool = " ".join(
        rng.choices(words, [1 / rank for rank in range(1, 20_001)], k=2 * MEGA)
    ).encode()
    starts = (rng.randrange(len(pool) - 10_000) for _ in range(4000 * scale))
    offsets = (rng.randrange(39 * MEGA * scale) for _ in range(20 * scale))
    request = ["--bytes", *(f"{offset}:1000" for offset in offsets)]
    return Input((pool[start : start + 10_000] for start in starts), request)


def genome(rng: random.Random, scale: int) -> Input:
    """Ten chromosomes of 10 million bases, and a list of 100,000 regions."""
    length, count = 10 * MEGA, 10 * scale

    def chromosome(number: int) -> bytes:
        lines = bytearray(rng.randbytes(length // 50 * 51).translate(BASES))
        lines[50::51] = b"\n" * (length // 50)
        return b">chr%d\n" % number + lines

    places = ((rng.randrange(count), rng.randint(1, length - 200)) for _ in range(100_000 * scale))
    regions = [f"chr{number}:{start}-{start + 199}" for number, start in places]
    return Input(map(chromosome, range(count)), regions=regions)


def records(rng: random.Random, count: int, length: int, is_fastq: bool) -> Input:
    """Named records, of which one in 200 is asked for."""

    def thousand(first: int) -> bytes:
        bases, scores = (rng.randbytes(1000 * length).translate(each) for each in (BASES, SCORES))
        spans = enumerate((slice(at, at + length) for at in range(0, len(bases), length)), first)
        if is_fastq:
            return b"".join(b"@r%d\n%s\n+\n%s\n" % (i, bases[at], scores[at]) for i, at in spans)
        return b"".join(b">r%d\n%s\n" % (i, bases[at]) for i, at in spans)

    names = [f"r{rng.randrange(count)}" for _ in range(count // 200)]
    return Input(map(thousand, range(0, count, 1000)), regions=names)


def floats(rng: random.Random, scale: int) -> Input:
    """25 planes of a million values of a noisy wave, and a tenth of each plane."""
    plane = array("f", (math.sin(i / 300) + rng.random() / 10 for i in range(MEGA))).tobytes()
    flags = ["--rel", "1e-3", "--type", "f32", "--dims", f"{25 * scale}x1000x1000"]
    return Input([plane] * 25 * scale, ["--slice", ":,450:550,:"], flags=flags)


INPUTS: dict[str, Callable[[random.Random, int], Input]] = {
    "text": text,
    "genome": genome,
    "FASTA": lambda rng, scale: records(rng, MEGA * scale, 30, is_fastq=False),
    "FASTQ": lambda rng, scale: records(rng, 200_000 * scale, 100, is_fastq=True),
    "floats": floats,
}
