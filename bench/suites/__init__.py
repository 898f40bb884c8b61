"""The benchmarks. Each suite measures the cases of a task, and yields `CASE/QUANTITY` and a value."""

from collections.abc import Callable

from . import bindings, cohorts, cpu, fields, gpu, reads, refusal, scaling, sequences, stores
from .task import Task, Values

SUITES: dict[str, Callable[[Task], Values]] = {
    "whole": cpu.whole,
    "levels": cpu.whole,
    "regions": cpu.regions,
    "threads": cpu.threads,
    "dense": cpu.whole,
    "dense-regions": cpu.regions,
    "reads": reads.measure,
    "genome": cpu.whole,
    "genome-regions": cpu.regions,
    "cohorts": cohorts.measure,
    "cohort-threads": cohorts.threads,
    "floats": cpu.floats,
    "fields": fields.whole,
    "field-maps": fields.maps,
    "sequences": sequences.measure,
    "scaling": scaling.measure,
    "refusal": refusal.measure,
    "python": bindings.python,
    "python-records": bindings.python_records,
    "netcdf": stores.netcdf,
    "zarr-parts": stores.zarr_parts,
    "wasm": bindings.wasm,
    "firmware": bindings.firmware,
    "gpu": gpu.lossless,
    "gpu-dense": gpu.lossless,
    "gpu-genomes": gpu.lossless,
    "gpu-genome-encoder": gpu.genome,
    "gpu-tensors": gpu.tensors,
    "gpu-windows": gpu.windows,
    "gpu-scale": gpu.scale,
    "gpu-floats": gpu.floats,
    "gpu-dense-floats": gpu.fields,
    "gpu-synthetic": gpu.synthetic,
    "gpu-python": gpu.python,
}
