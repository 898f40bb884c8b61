"""The tables of `.apz` on a CPU."""

from ..metric import MB, MICRO, MILLI, Job
from ..table import Row, Rows, multiples, numbers, table
from .labels import ILLUMINA, PACBIO, WAYS, name

SHORT_READS = ("illumina_51bp.fq", "illumina_100bp.fq", ILLUMINA, "illumina_150bp_binned.fq")


@table("data | peer | ratio | MB/s in / out | size | encode speed | decode speed", "<<>>>>>")
def dense() -> Rows:
    reads = [(data, "bgzf", "BGZF") for data in (*SHORT_READS, "nanopore.fq", PACBIO)]
    for data, peer, label in (*reads, ("general", "zstd:3", "zstd -3")):
        job = Job("dense", data)
        yield [
            *(name(data), label, numbers(2, job.ratio("dense"))),
            numbers(0, *(job.speed(f"dense/{way}", MB) for way in WAYS)),
            multiples(2, job.share("dense", peer)),
            *(multiples(2, job.lead(f"dense/{way}", f"{peer}/{way}")) for way in WAYS),
        ]


@table("file | size | at `-9` | decode speed | at `-9`", "<>>>>")
def cram() -> Rows:
    for data in SHORT_READS:
        pairs = [Job("reads", data).beside(ours, "cram") for ours in ("dense", "dense:9")]
        sizes, speeds = zip(*pairs, strict=True)
        yield [name(data), *(multiples(2, m) for m in sizes), *(multiples(1, m) for m in speeds)]


@table("file | 200 bytes, µs | speed beside BGZF | 16 KiB, µs | speed beside BGZF", "<>>>>")
def dense_regions() -> Rows:
    for data in SHORT_READS:
        job = Job("dense-regions", data)
        row: Row = [name(data)]
        for time in ("median-200", "median-16384"):
            row.append(numbers(0, job.time(f"dense/{time}", MICRO)))
            row.append(multiples(1, job.lead(f"dense/{time}", f"bgzf/{time}")))
        yield row


@table("file | a tenth of the reads by name, ms | speed beside `seqtk subseq`", "<>>")
def tenth() -> Rows:
    for data in ("illumina_51bp.fq", ILLUMINA):
        job = Job("reads", data)
        lead = job.lead("tenth/apexz", "tenth/seqtk")
        yield [name(data), numbers(0, job.time("tenth/apexz", MILLI)), multiples(1, lead)]


@table("file | million records a second | speed beside pysam", "<>>")
def python_records() -> Rows:
    for data in ("illumina_51bp.fq", ILLUMINA):
        job = Job("python-records", data)
        lead = job.lead("apexz/iterate", "pysam/iterate")
        yield [
            name(data),
            numbers(1, job.speed("apexz/iterate", MB, "records")),
            multiples(2, lead),
        ]
