"""The tables of genomes and cohorts on a CPU."""

from ..metric import CORES, MB, MICRO, Job
from ..table import Rows, multiples, numbers, table
from .labels import HUMAN, WAYS, name

SIMULATED = "simulated"
# Each with its label, and the ratio that AGC 3.0 gave in a run of its own.
COHORTS = {
    "saureus": ("5 *S. aureus*", "11.8"),
    "klebsiella": ("4 *K. pneumoniae*", "10.1"),
    "vcholerae": ("5 *V. cholerae*", "11.7"),
    "hpylori": ("6 *H. pylori*", "5.3"),
    SIMULATED: ("558 simulated haplotypes of 1 Mbase", "778"),
    HUMAN: (f"{name(HUMAN)} alone", ""),
}


@table("file | ratio | MB/s in / out | beside zstd -3 | 16 KiB, µs | beside BGZF", "<>>>>>")
def genome() -> Rows:
    for data in (HUMAN, "fly_chr2R.fa"):
        whole, regions = Job("genome", data), Job("genome-regions", data)
        yield [
            *(name(data), numbers(2, regions.ratio("dense"))),
            numbers(0, *(whole.speed(f"dense/{way}", MB) for way in WAYS)),
            multiples(1, *(whole.lead(f"dense/{way}", f"zstd:3/{way}") for way in WAYS)),
            numbers(1, regions.time("dense/median-16384", MICRO)),
            multiples(1, regions.lead("dense/median-16384", "bgzf/median-16384")),
        ]


@table(
    "genomes | ratio | at `-9` | AGC 3.0, quoted | Mbases/s in | MB/s out | windows a second",
    "<>>>>>>",
)
def cohorts() -> Rows:
    for data, (label, agc) in COHORTS.items():
        job, decimals = Job("cohorts", data), 0 if data == SIMULATED else 2
        yield [
            label,
            *(numbers(decimals, job.ratio(case)) for case in ("dense", "dense:9")),
            agc,
            numbers(0, job.speed("dense/compress", MB, "bases")),
            numbers(0, job.speed("dense/decompress", MB)),
            numbers(0, job.speed("dense/sample", 1e-3, "windows"), suffix=",000"),
        ]


@table("threads | Mbases/s in", "<>")
def cohort_threads() -> Rows:
    job = Job("cohort-threads", SIMULATED, CORES)
    for count in ("1", "16"):
        yield [count, numbers(0, job.speed(f"{count}/compress", MB, "bases"))]
