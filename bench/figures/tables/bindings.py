"""The tables of the bindings."""

from ..metric import GPU_AND_HOST, MB, MICRO, MILLI, Job
from .row import Row, table


@table
def python(data: str, bases: str) -> Row:
    job, case = Job("python", data), bases.replace(",", "")
    leads = (job.lead(f"{case}/apexz", f"{case}/{peer}") for peer in ("pysam", "pyfaidx"))
    return [job.time(f"{case}/apexz", MICRO), *leads]


@table
def python_overhead(data: str) -> Row:
    job = Job("python", data)
    return [job.time("read/python", MICRO), job.lead("read/python", "read/rust")]


@table
def python_arrays(call: str) -> Row:
    job = Job("gpu-python", clock=GPU_AND_HOST)
    return [job.time(f"{call}/{result}", MILLI) for result in ("into", "new")]


@table
def python_windows(data: str) -> Row:
    job = Job("gpu-python", data, GPU_AND_HOST)
    return [job.time(f"windows/{place}", MILLI) for place in ("gpu", "cpu")]


@table
def wasm_package(_what: str) -> Row:
    return [Job("wasm").size("package/gzipped")]


@table
def wasm(data: str, options: str) -> Row:
    case = "none" if options == "no flags" else options.replace(" --", ",--").replace(" ", "=")
    return [Job("wasm", data).speed(f"{case}/decompress", MB)]


@table
def firmware(name: str, _what: str, _target: str) -> Row:
    return [Job("firmware").size(f"{name}/bytes")]


@table
def firmware_lines(name: str, _what: str, _files: str) -> Row:
    return [Job("firmware").size(f"{name}/lines")]


@table
def firmware_ram() -> Row:
    return [Job("firmware").size(f"{name}/bytes") for name in ("RAM", "stack")]
