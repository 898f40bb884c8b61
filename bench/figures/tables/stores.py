"""The figures of the HDF5 filter and the Zarr codecs."""

from itertools import product

from ..metric import MILLI, Job
from ..table import Metrics, Rows, numbers, table, unshown
from .labels import name

ATLAS = "ocean_atlas_subset.nc"


@table(
    "file | original | apexz in netCDF | apexz in Zarr | quantised, with zstd | rounded, with pcodec",
    "<>>>>>",
)
def netcdf() -> Rows:
    for file in ("coads_climatology.nc", ATLAS):
        job, cases = Job("netcdf", file), ("source", "netcdf", "zarr", "quantize", "pcodec")
        yield [name(file), *(numbers(0, job.size(f"{case}/stored", 1e-3)) for case in cases)]


@unshown
def zarr_parts() -> Metrics:
    for case, place, part in product(
        ("fsz", "field"), ("zarr", "bare"), ("whole", "map", "series")
    ):
        yield Job("zarr-parts", ATLAS).time(f"{case}/{place}-{part}", MILLI)
