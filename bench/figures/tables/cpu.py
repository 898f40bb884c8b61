"""The tables of the library and the tool on a CPU."""

import re
from dataclasses import replace

from ..metric import CORES, MB, MICRO, MILLI, Job, Metric
from .row import Row, codec, table

WAYS = ("compress", "decompress")


@table
def whole(data: str, options: str, peer: str) -> Row:
    job, ours, theirs = Job("whole", data), codec(options), codec(peer)
    encode, decode = (job.lead(f"{ours}/{way}", f"{theirs}/{way}") for way in WAYS)
    size = job.share(f"{ours}/stored", f"{theirs}/stored")
    return [job.ratio(ours), job.speed(f"{ours}/decompress"), size, encode, decode, decode.least()]


def level_cell(data: str, case: str) -> tuple[Metric, ...]:
    job = Job("levels", data)
    return (job.ratio(case), *(job.speed(f"{case}/{way}", MB) for way in WAYS))


@table
def default_levels(data: str, level: str, _parse: str, _tables: str) -> Row:
    return [level_cell(data, f"default:{level.strip('*')}")]


@table
def fast_levels(data: str, level: str, _also: str, _shortest: str, _parse: str) -> Row:
    return [level_cell(data, f"fast:{level.strip('*')}:bare")]


@table
def regions(data: str, options: str, peer: str) -> Row:
    job, ours, theirs = Job("regions", data), codec(options), codec(peer)
    row: Row = [job.share(f"{ours}/stored", f"{theirs}/stored")]
    for length in (16384, 200):
        names = [f"median-{length}", f"p99-{length}"]
        row.append(tuple(job.time(f"{ours}/{name}", MICRO) for name in names))
        row.append(tuple(job.lead(f"{ours}/{name}", f"{theirs}/{name}") for name in names))
    return row


@table
def threads(data: str) -> Row:
    job = Job("threads", data, CORES)
    return [tuple(job.speed(f"{count}/{way}") for way in WAYS) for count in (1, 2, 4, 8, 16)]


@table
def requests(data: str, request: str) -> Row:
    """A request reads like `10,000 regions of 200 bases, in 3 GB` or `1 read by name`."""
    numbers = re.findall(r"\d+", request.replace(",", "").removesuffix("in 3 GB"))
    kind = "large" if request.endswith("in 3 GB") else "reads" if "name" in request else "regions"
    job, case = Job("sequences", data), ":".join([kind, *numbers])
    return [job.time(f"{case}/apexz", MILLI), job.lead(f"{case}/apexz", f"{case}/samtools")]


@table
def index(data: str) -> Row:
    job = Job("sequences", data)
    return [job.size(f"index/{tool}", per="index/records") for tool in ("apexz", "samtools")]


@table
def floats(data: str) -> Row:
    job = Job("floats", data)
    row: Row = [job.ratio("apexz"), tuple(job.speed(f"apexz/{way}") for way in WAYS)]
    row.append(tuple(job.lead(f"apexz/{way}", "memcpy/decompress") for way in WAYS))
    row.append(job.share("apexz/stored", "fsz/stored"))
    for peer in ("sz3", "zfp"):
        leads = (job.lead(f"apexz/{way}", f"{peer}/{way}") for way in WAYS)
        row.append((job.share("apexz/stored", f"{peer}/stored"), *leads))
    return row


@table
def scaling(case: str, _usual: str, _request: str) -> Row:
    job = Job("scaling")

    def growth(name: str, cost: str) -> Metric:
        return job.growth(f"{case}/{name}-large-{cost}", f"{case}/{name}-usual-{cost}")

    names = (*WAYS, "verify", "get")
    return [*((growth(n, "time"), growth(n, "memory")) for n in names), job.memory(f"{case}/peak")]


@table
def long_lists() -> Row:
    job = Job("scaling")
    usual, mixed, large = (f"genome/get-{size}-time" for size in ("usual", "mixed", "large"))
    both = replace(job.growth(large, usual), ceiling=None)
    return [job.growth(large, mixed), job.growth(mixed, usual), both]


@table
def streaming(case: str) -> Row:
    return [Job("scaling").memory(f"{case}/{way}-large-memory") for way in WAYS]


@table
def refusal(case: str, _claims: str) -> Row:
    return [Job("refusal").time(f"{case}/time", MILLI)]
