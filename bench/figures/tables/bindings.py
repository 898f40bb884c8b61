"""The tables of the bindings."""

from ..metric import GPU_AND_HOST, MB, MICRO, MILLI, Job
from ..table import Rows, multiples, numbers, table
from .labels import HUMAN, name


@table("file | bases | `fetch`, µs | speed beside pysam | beside pyfaidx", "<>>>>", grouped=1)
def python() -> Rows:
    job = Job("python", HUMAN)
    for bases in (100, 16384):
        ours = f"{bases}/apexz"
        leads = (multiples(1, job.lead(ours, f"{bases}/{peer}")) for peer in ("pysam", "pyfaidx"))
        yield [name(HUMAN), f"{bases:,}", numbers(0, job.time(ours, MICRO)), *leads]


@table("file | a `read` of 16 KiB, µs | speed beside a Rust loop", "<>>")
def python_overhead() -> Rows:
    job = Job("python", HUMAN)
    time, lead = job.time("read/python", MICRO), job.lead("read/python", "read/rust")
    yield [name(HUMAN), numbers(0, time), multiples(2, lead)]


@table("on 1 GiB of a noisy float32 sine, `abs=1e-3` | with `out` | without", "<>>")
def python_arrays() -> Rows:
    job = Job("gpu-python", clock=GPU_AND_HOST)
    for call in ("compress_array", "decompress_array"):
        into, new = (job.time(f"{call}/{result}", MILLI) for result in ("into", "new"))
        yield [name(call), numbers(2, into), numbers(1, new)]


@table(
    "a `batch` of 1,024 random windows of 8 KiB, open profile | on the GPU"
    " | on one core of its Xeon host",
    "<>>",
)
def python_windows() -> Rows:
    job = Job("gpu-python", HUMAN, GPU_AND_HOST)
    gpu, cpu = (job.time(f"windows/{place}", MILLI) for place in ("gpu", "cpu"))
    yield [name(HUMAN), numbers(2, gpu), numbers(0, cpu)]


@table("for | a browser loads | bytes, gzipped", "<<>")
def wasm_package() -> Rows:
    for files, what, key in (
        ("`.aet`, `.fsz`", "`apexz.wasm`, with libzstd's decoder, and the JavaScript", "package"),
        ("general data in `.apz`", "`apz.wasm` and the JavaScript", "package-apz"),
        ("genomes in `.apz`", "those and `apz-bases.wasm`", "package-bases"),
        ("reads in `.apz`", "those and `apz-reads.wasm`", "package-reads"),
        ("tensors", "those and `apz-planes.wasm`", "package-planes"),
        ("fields", "those and `apz-field.wasm`", "package-field"),
    ):
        yield [files, what, numbers(0, Job("wasm").size(f"{key}/gzipped"))]


@table("file | options | MB/s", "<<>", grouped=1)
def wasm() -> Rows:
    for data, flags in (
        ("fly_chr2R.fa", ""),
        *(("cities.json", flags) for flags in ("", "--profile open", "--profile fast")),
        ("etopo5_2161x4320.f32", "--rel 1e-3"),
        ("etopo5_2161x4320.f32", "--rel 1e-3 --profile dense"),
        ("dft_charge_72x192x160.f64", "--rel 1e-3"),
    ):
        case = flags.replace(" --", ",--").replace(" ", "=") or "none"
        speed = Job("wasm", data).speed(f"{case}/decompress", MB)
        yield [name(data), f"`{flags}`" if flags else "no flags", numbers(0, speed)]


@table("program | decoder | bytes", "<<>")
def firmware() -> Rows:
    for program, decoder in (
        ("fast_unverified", "`FastArchive::open_unverified` and `read_block`"),
        ("fast", "`FastArchive::open` and `read_block`, with checksums"),
        ("open", "`Archive::open` and `read_at`: both profiles, with checksums"),
        ("decoder", "`Decoder::open` and `read_at`: the same, in any amount of scratch"),
        ("bytes", "`decoder` with the feature `bytes`: `.apz` too"),
        ("reads", "`decoder` with the feature `reads`"),
        ("bases", "`decoder` with the feature `bases`"),
        ("planes", "`decoder` with the feature `planes`"),
        ("float", "`Array::open` and `read` of `f32`, with checksums"),
        ("field", "`dense::field::Array::open` and `read_selection`, with the feature `field`"),
    ):
        yield [f"`{program}`", decoder, numbers(0, Job("firmware").size(f"{program}/bytes"))]


@table("part | does | lines", "<<>")
def firmware_lines() -> Rows:
    for part, does in (
        ("format", "parses and decodes both versions"),
        ("regions", "reads any byte range, from any storage, in bounded memory"),
        ("checks", "checksums and the trailer"),
        ("path", "all of it"),
    ):
        yield [part, does, numbers(0, Job("firmware").size(f"{part}/lines"))]


@table("program | feature | bytes of RAM used | of which stack", "<<>>")
def firmware_ram() -> Rows:
    programs = {"": "apexz-firmware", "field": "field"}
    for kind in ("", "bytes", "reads", "bases", "planes", "field"):
        keys = (f"{part}-{kind}" if kind else part for part in ("RAM", "stack"))
        sizes = (numbers(0, Job("firmware").size(f"{key}/bytes")) for key in keys)
        yield [name(programs.get(kind, "dense")), f"`{kind}`" if kind else "none", *sizes]
