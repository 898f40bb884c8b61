"""The tables of fields on a CPU."""

from ..metric import MB, MILLI, Job, Metric
from ..table import Cell, Mean, Row, Rows, multiples, numbers, table
from .labels import FIELDS, NAVY, UNMASKED, WAYS, name

BOUNDS = ("1e-2", "1e-3", "1e-4")
COLUMNS = " | ".join(f"rel {bound}" for bound in BOUNDS)


def lead(job: Job, ours: str, peer: str, bound: str, quantity: str) -> Metric:
    """Our ratio or speed as a multiple of a peer's."""
    mine, theirs = f"{ours}:{bound}", f"{peer}:{bound}"
    if quantity == "ratio":
        return job.gain(mine, theirs)
    return job.lead(f"{mine}/{quantity}", f"{theirs}/{quantity}")


def mean_lead(fields: tuple[str, ...], ours: str, peer: str, bound: str, *quantities: str) -> Mean:
    jobs = [Job("fields", data) for data in fields]
    groups = [[lead(job, ours, peer, bound, each) for job in jobs] for each in quantities]
    return Mean(*groups)


@table(f"field | {COLUMNS}", "<>>>")
def field_ratios() -> Rows:
    for data in FIELDS:
        job = Job("fields", data)
        cases = ([job.ratio(f"{codec}:{bound}") for codec in ("apz", "sz3")] for bound in BOUNDS)
        yield [name(data), *(Cell("{:.1f} / {:.1f}", *ratios) for ratios in cases)]
    for label, fields, peer in (
        ("beside SZ3, all", FIELDS, "sz3"),
        ("beside SZ3, unmasked", UNMASKED, "sz3"),
        ("beside zfp, unmasked", UNMASKED, "zfp"),
        ("beside `.fsz`, all", FIELDS, "fsz"),
    ):
        yield [
            f"**{label}**",
            *(mean_lead(fields, "apz", peer, bound, "ratio") for bound in BOUNDS),
        ]


@table(f"field | MB/s at rel 1e-3 | {COLUMNS} | rel 1e-3 with AVX2", "<>>>>>")
def field_speeds() -> Rows:
    cases = [*(("apz", bound) for bound in BOUNDS), ("avx2", "1e-3")]
    for data in FIELDS:
        job = Job("fields", data)
        row: Row = [name(data), numbers(0, *(job.speed(f"apz:1e-3/{way}", MB) for way in WAYS))]
        for ours, bound in cases:
            row.append(multiples(1, *(lead(job, ours, "sz3", bound, way) for way in WAYS)))
        yield row
    for label, fields, peer in (
        ("beside SZ3, all", FIELDS, "sz3"),
        ("beside zfp, unmasked", UNMASKED, "zfp"),
    ):
        cells = (mean_lead(fields, ours, peer, bound, *WAYS) for ours, bound in cases)
        yield [f"**{label}**", "", *cells]


@table("field | ms | share of fitting", "<>>")
def field_chunks() -> Rows:
    for data in FIELDS:
        job = Job("fields", data)
        share = Cell("{:.0%}", job.cost("chunk/fit", "chunk/compress"))
        yield [name(data), numbers(1, job.time("chunk/compress", MILLI)), share]


@table("read | ms | share of the whole", "<>>")
def field_maps() -> Rows:
    job = Job("field-maps", NAVY)
    yield ["all", numbers(0, job.time("whole/decompress", MILLI)), ""]
    for axis, index in (("z", "256,:,:"), ("y", ":,256,:"), ("x", ":,:,512")):
        time = f"{axis}/decompress"
        share = Cell("{:.1%}", job.cost(time, "whole/decompress").at_most(0.1))
        yield [f"`{index}`", numbers(0, job.time(time, MILLI)), share]
