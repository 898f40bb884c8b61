"""The figures of reads in `.apz` on a CPU."""

from ..metric import MB, MICRO, MILLI, Job
from ..table import Metrics, Rows, multiples, numbers, table, unshown
from .labels import BINNED, ILLUMINA, PACBIO, WAYS, name

SHORT_READS = ("illumina_51bp.fq", "illumina_100bp.fq", ILLUMINA, BINNED)


@table(
    "file | ratio | compress, MB/s | decompress, MB/s | size vs bgzip | compress speed vs bgzip"
    " | decompress speed vs bgzip",
    "<>>>>>>",
)
def reads() -> Rows:
    for data in (*SHORT_READS, "nanopore.fq", PACBIO):
        job = Job("dense", data)
        yield [
            *(name(data), numbers(2, job.ratio("dense"))),
            *(numbers(0, job.speed(f"dense/{way}", MB)) for way in WAYS),
            multiples(2, job.share("dense", "bgzf")),
            *(multiples(1, job.lead(f"dense/{way}", f"bgzf/{way}")) for way in WAYS),
        ]


@table("file | size vs CRAM | size at level 9 vs CRAM | decompress speed vs CRAM", "<>>>")
def cram() -> Rows:
    for data in SHORT_READS:
        job = Job("reads", data)
        sizes = (multiples(2, job.share(ours, "cram")) for ours in ("dense", "dense:9"))
        yield [name(data), *sizes, multiples(1, job.lead("dense/decompress", "cram/decompress"))]


@unshown
def parts_of_reads() -> Metrics:
    for data in SHORT_READS:
        yield Job("reads", data).lead("dense:9/decompress", "cram/decompress")
        job = Job("dense-regions", data)
        for time in ("median-200", "median-16384"):
            yield from (job.time(f"dense/{time}", MICRO), job.lead(f"dense/{time}", f"bgzf/{time}"))
    for data in ("illumina_51bp.fq", ILLUMINA):
        job = Job("reads", data)
        yield from (job.time("tenth/apexz", MILLI), job.lead("tenth/apexz", "tenth/seqtk"))
        job = Job("python-records", data)
        yield job.speed("apexz/iterate", MB, "records")
        yield job.lead("apexz/iterate", "pysam/iterate")
