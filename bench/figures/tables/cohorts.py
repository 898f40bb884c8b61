"""The figures of genomes and cohorts on a CPU."""

from ..metric import CORES, MB, MICRO, Job
from ..table import Metrics, Rows, numbers, table, unshown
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


@table(
    "genomes | ratio | ratio at level 9 | AGC's ratio | compress, Mbases/s | decompress, MB/s"
    " | windows a second",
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


@unshown
def single_genomes() -> Metrics:
    for data in (HUMAN, "fly_chr2R.fa"):
        whole, regions = Job("genome", data), Job("genome-regions", data)
        for way in WAYS:
            yield whole.speed(f"dense/{way}", MB)
            yield whole.lead(f"dense/{way}", f"zstd:3/{way}")
        yield from (regions.ratio("dense"), regions.time("dense/median-16384", MICRO))
        yield regions.lead("dense/median-16384", "bgzf/median-16384")


@unshown
def cohort_threads() -> Metrics:
    job = Job("cohort-threads", SIMULATED, CORES)
    yield from (job.speed(f"{count}/compress", MB, "bases") for count in (1, 16))
