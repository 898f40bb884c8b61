"""The figures of floats within a bound on a CPU."""

from itertools import product

from ..metric import MB, MILLI, Job, Metric
from ..table import Mean, Metrics, Rows, numbers, table, unshown
from .labels import DFT, ETOPO, FIELDS, MASKED, NAVY, UNMASKED, WAYS, name

BOUNDS = ("1e-2", "1e-3", "1e-4")


def lead(data: str, ours: str, peer: str, bound: str, quantity: str) -> Metric:
    """Our ratio or speed as a multiple of a peer's."""
    job, mine, theirs = Job("fields", data), f"{ours}:{bound}", f"{peer}:{bound}"
    if quantity == "ratio":
        return job.gain(mine, theirs)
    return job.lead(f"{mine}/{quantity}", f"{theirs}/{quantity}")


@table(
    "`.apz` vs | ratio at rel 1e-2 | ratio at 1e-3 | ratio at 1e-4 | compress speed at 1e-3"
    " | decompress speed at 1e-3",
    "<>>>>>",
)
def fields() -> Rows:
    columns = [*product(BOUNDS, ["ratio"]), *product(["1e-3"], WAYS)]
    for label, files, peer in (
        ("SZ3", UNMASKED, "sz3"),
        ("zfp", UNMASKED, "zfp"),
        ("SZ3, with missing data", MASKED, "sz3"),
    ):
        yield [label, *(Mean(*(lead(data, "apz", peer, *it) for data in files)) for it in columns)]


@table("array | format | ratio | compress, MB/s | decompress, MB/s", "<<>>>", grouped=1)
def floats() -> Rows:
    for data in (ETOPO, NAVY, DFT):
        for label, suite, case in (("`.apz`", "fields", "apz:1e-3"), ("`.fsz`", "floats", "apexz")):
            job = Job(suite, data)
            speeds = (numbers(0, job.speed(f"{case}/{way}", MB)) for way in WAYS)
            yield [name(data), label, numbers(1, job.ratio(case)), *speeds]


@unshown
def each_field() -> Metrics:
    timed = [*product(["apz"], BOUNDS), ("avx2", "1e-3")]
    for data in FIELDS:
        job, peers = Job("fields", data), ["sz3", "zfp"] if data in UNMASKED else ["sz3"]
        for bound in BOUNDS:
            yield from (job.ratio(f"{codec}:{bound}") for codec in ("apz", "sz3"))
            yield from (lead(data, "apz", peer, bound, "ratio") for peer in (*peers, "fsz"))
        for (ours, bound), peer, way in product(timed, peers, WAYS):
            yield lead(data, ours, peer, bound, way)
        yield from (job.speed(f"apz:1e-3/{way}", MB) for way in WAYS)
        yield from (job.time("chunk/compress", MILLI), job.cost("chunk/fit", "chunk/compress"))


@unshown
def maps_of_a_field() -> Metrics:
    job = Job("field-maps", NAVY)
    yield job.time("whole/decompress", MILLI)
    for time in (f"{axis}/decompress" for axis in "zyx"):
        yield from (job.time(time, MILLI), job.cost(time, "whole/decompress").at_most(0.1))


@unshown
def each_fsz_array() -> Metrics:
    for data in ("floats", ETOPO, NAVY, "md_positions_10x47681x3.f32", DFT, *MASKED):
        job = Job("floats", data)
        yield from (job.ratio("apexz"), *job.speeds("apexz/"))
        yield from (job.lead(f"apexz/{way}", "memcpy/decompress") for way in WAYS)
        if data not in MASKED:
            yield from (job.share("apexz", peer) for peer in ("fsz", "sz3", "zfp"))
            for peer, way in product(("sz3", "zfp"), WAYS):
                yield job.lead(f"apexz/{way}", f"{peer}/{way}")
