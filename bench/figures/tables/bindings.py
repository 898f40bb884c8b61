"""The figures of the bindings."""

from itertools import product

from ..metric import GPU_AND_HOST, MB, MICRO, MILLI, Job
from ..table import Metrics, Rows, numbers, table, unshown
from .labels import DFT, ETOPO, HUMAN


@unshown
def python() -> Metrics:
    job = Job("python", HUMAN)
    for bases in (100, 16384):
        yield job.time(ours := f"{bases}/apexz", MICRO)
        yield from (job.lead(ours, f"{bases}/{peer}") for peer in ("pysam", "pyfaidx"))
    yield from (job.time("read/python", MICRO), job.lead("read/python", "read/rust"))


@unshown
def python_on_a_gpu() -> Metrics:
    for call, result in product(("compress_array", "decompress_array"), ("into", "new")):
        yield Job("gpu-python", clock=GPU_AND_HOST).time(f"{call}/{result}", MILLI)
    for place in ("gpu", "cpu"):
        yield Job("gpu-python", HUMAN, GPU_AND_HOST).time(f"windows/{place}", MILLI)


@table("to read | download, kB gzipped", "<>")
def wasm_package() -> Rows:
    for files, key in (
        ("general data in `.apz`", "package-apz"),
        ("genomes in `.apz`", "package-bases"),
        ("reads in `.apz`", "package-reads"),
        ("tensors in `.apz`", "package-planes"),
        ("floats within a bound in `.apz`", "package-field"),
        ("`.aet` and `.fsz`", "package"),
    ):
        yield [files, numbers(0, Job("wasm").size(f"{key}/gzipped", 1e-3))]


@unshown
def wasm() -> Metrics:
    for data, case in (
        ("fly_chr2R.fa", "none"),
        *product(["cities.json"], ("none", "--profile=open", "--profile=fast")),
        *product([ETOPO], ("--rel=1e-3", "--rel=1e-3,--profile=dense")),
        (DFT, "--rel=1e-3"),
    ):
        yield Job("wasm", data).speed(f"{case}/decompress", MB)


@table("decoder | code, bytes | RAM, bytes | of which stack", "<>>>")
def firmware() -> Rows:
    job, kinds = Job("firmware"), ("bytes", "reads", "bases", "planes", "field")
    for decoder, program, example in (
        ("`.aet`, whole blocks of the fast profile with `FastArchive`", "fast", None),
        ("`.aet`, fast and open profiles", "decoder", ""),
        ("`.fsz`", "float", None),
        *((f"`.apz` with `{kind}`", kind, f"-{kind}") for kind in kinds),
    ):
        memory = (
            "" if example is None else numbers(0, job.size(f"{part}{example}/bytes"))
            for part in ("RAM", "stack")
        )
        yield [decoder, numbers(0, job.size(f"{program}/bytes")), *memory]


@unshown
def firmware_details() -> Metrics:
    job = Job("firmware")
    yield from (job.size(f"{program}/bytes") for program in ("fast_unverified", "open"))
    yield from (job.size(f"{part}/lines") for part in ("format", "regions", "checks", "path"))
