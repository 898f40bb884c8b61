"""The tables of the HDF5 filter and the Zarr codecs."""

from ..metric import MILLI, Job
from ..table import Rows, numbers, table
from .labels import name

ATLAS = "ocean_atlas_subset.nc"


@table(
    "file | as it comes | apexz in netCDF | apexz in Zarr | quantize and zstd | rounding and pcodec",
    "<>>>>>",
)
def netcdf() -> Rows:
    for file in ("coads_climatology.nc", ATLAS):
        cases = ("source", "netcdf", "zarr", "quantize", "pcodec")
        yield [name(file), *(numbers(0, Job("netcdf", file).size(f"{it}/stored")) for it in cases)]


@table("chunk | read | all of it, ms | one map | a point through time", "<<>>>", grouped=1)
def zarr_parts() -> Rows:
    job = Job("zarr-parts", ATLAS)
    for case, label in (("fsz", "`.fsz`"), ("field", "a field")):
        for place, how in (("zarr", "through Zarr"), ("bare", "as an open file")):
            times = (job.time(f"{case}/{place}-{it}", MILLI) for it in ("whole", "map", "series"))
            yield [label, how, *(numbers(2, time) for time in times)]
