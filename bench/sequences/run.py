#!/usr/bin/env python3
"""Times `apexz get` beside samtools on the bgzip file, and sizes the sequence index.

Whole commands are timed by CPU time: one thread each, taking turns, best of several runs, with a
warm page cache. Their outputs are compared first. Needs samtools and bgzip.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]

REGIONS = 10_000
BGZF_END_LEN = 28


@dataclass
class Files:
    """One original, as each tool keeps it."""

    label: str
    aet: Path
    bgzip: Path
    samtools: str

    def records(self) -> list[tuple[str, int]]:
        rows = (line.split("\t") for line in Path(f"{self.bgzip}.fai").read_text().splitlines())
        return [(row[0], int(row[1])) for row in rows]

    def bgzip_size(self) -> int:
        return sum(Path(f"{self.bgzip}{end}").stat().st_size for end in ("", ".fai", ".gzi"))


@dataclass
class Row:
    """A figure, and its verdict if it has a target."""

    file: str
    what: str
    figures: dict[str, float]
    passed: bool | None


def output(command: Command, data: bytes | None = None) -> bytes:
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def cpu_ms(command: Command) -> float:
    """User and system time, which other work on the machine disturbs less than the clock."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def prepare(apexz: Path, original: Path, work: Path, samtools: str) -> Files:
    name = original.name
    files = Files(name, work / f"{name}.aet", work / f"{name}.gz", samtools)
    output([apexz, "compress", "-f", original, "-o", files.aet])
    if not Path(f"{files.bgzip}.fai").exists():
        files.bgzip.write_bytes(output(["bgzip", "-c", original]))
        output(["samtools", samtools, files.bgzip])
    return files


def prepare_large(apexz: Path, genome: Path, work: Path, size: int) -> Files:
    """Repeats the genome's first record under new names. What is already there is kept."""
    stem = f"{genome.name}.{size}"
    files = Files(f"{size / 1e9:g} GB genome", work / f"{stem}.aet", work / f"{stem}.gz", "faidx")
    body = genome.read_bytes().split(b"\n", 1)[1].split(b">", 1)[0]
    headers = [f">chr{number + 1}\n".encode() for number in range(-(-size // len(body)))]
    if not files.aet.exists():
        command: Command = [apexz, "compress", "-", "-o", files.aet]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as compressor:
            assert compressor.stdin is not None
            for header in headers:
                compressor.stdin.writelines([header, body])
    if not Path(f"{files.bgzip}.fai").exists():
        # BGZF files can be joined, so the body is compressed only once.
        packed = output(["bgzip"], body)[:-BGZF_END_LEN]
        with files.bgzip.open("wb") as joined:
            for header in headers:
                joined.writelines([output(["bgzip"], header)[:-BGZF_END_LEN], packed])
            joined.write(output(["bgzip"], b""))
        output(["samtools", "faidx", files.bgzip])
    return files


def race(
    apexz: Path, files: Files, what: str, args: Command, runs: int, target: float | None
) -> Row:
    commands: list[Command] = [
        [apexz, "get", "-T", "1", files.aet, *args],
        ["samtools", files.samtools, files.bgzip, "-n", "60", *args],
    ]
    if output(commands[0]) != output(commands[1]):
        sys.exit(f"{files.label}, {what}: the outputs differ")
    turns = [[cpu_ms(command) for command in commands] for _ in range(runs)]
    best = [min(times) for times in zip(*turns, strict=True)]
    ratio = best[1] / best[0]
    figures = {"apexz_ms": best[0], "samtools_ms": best[1], "ratio": ratio}
    return Row(files.label, what, figures, None if target is None else ratio >= target)


def region_rows(apexz: Path, files: Files, work: Path, runs: int) -> Iterator[Row]:
    rng, records, listing = random.Random(1), files.records(), work / "regions.txt"
    for length in (200, 16384):
        long_enough = [record for record in records if record[1] >= length]
        drawn = rng.choices(long_enough, [size for _, size in long_enough], k=REGIONS)
        starts = [(name, rng.randint(1, size - length + 1)) for name, size in drawn]
        regions = [f"{name}:{start}-{start + length - 1}" for name, start in starts]
        listing.write_text("\n".join(regions) + "\n")
        yield race(apexz, files, f"{REGIONS} regions of {length}", ["-r", listing], runs, 3)
        yield race(apexz, files, f"1 region of {length}", [regions[0]], 20 * runs, 1)


def read_rows(apexz: Path, original: Path, work: Path, runs: int) -> Iterator[Row]:
    files, listing = prepare(apexz, original, work, "fqidx"), work / "reads.txt"
    names = [name for name, _ in files.records()]
    bare = len(output([apexz, "compress", "--no-index", original, "-o", "-"]))
    ours = (files.aet.stat().st_size - bare) / len(names)
    theirs = (files.bgzip_size() - files.bgzip.stat().st_size) / len(names)
    yield Row(files.label, "index bytes a read", {"apexz": ours, "samtools": theirs}, ours <= 4)
    drawn = random.Random(1).sample(names, min(REGIONS, len(names)))
    listing.write_text("\n".join(drawn) + "\n")
    yield race(apexz, files, f"{len(drawn)} reads by name", ["-r", listing], runs, None)
    yield race(apexz, files, "1 read by name", [drawn[0]], 3 * runs, None)


def measure(args: argparse.Namespace) -> Iterator[Row]:
    if args.genome:
        files = prepare(args.apexz, args.genome, args.work, "faidx")
        yield from region_rows(args.apexz, files, args.work, args.runs)
    if args.genome and args.large:
        files = prepare_large(args.apexz, args.genome, args.work, int(args.large * 1e9))
        yield from region_rows(args.apexz, files, args.work, args.runs)
    for reads in args.reads:
        yield from read_rows(args.apexz, reads, args.work, args.runs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the compressed files")
    parser.add_argument("--genome", type=Path, help="a FASTA file of long records")
    parser.add_argument("--large", type=float, metavar="GB", help="also repeat it to this size")
    parser.add_argument("--reads", type=Path, nargs="*", default=[], help="FASTQ files")
    parser.add_argument("--apexz", type=Path, default=Path("target/release/apexz"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write the rows here")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    rows: list[Row] = []
    for row in measure(args):
        figures = "  ".join(f"{key} {value:.2f}" for key, value in row.figures.items())
        verdict = {True: "pass", False: "FAIL", None: ""}[row.passed]
        print(f"{row.file:20} {row.what:24} {figures}  {verdict}", flush=True)
        rows.append(row)
    if args.json:
        args.json.write_text(json.dumps([vars(row) for row in rows], indent=2) + "\n")
    return int(any(row.passed is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
