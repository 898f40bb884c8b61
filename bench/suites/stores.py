"""The HDF5 filter and the Zarr codecs, on netCDF files."""

import sys

from .machine import ROOT
from .task import Task, Values, benchmark, need_modules

SCRIPTS = ROOT / "bindings/python/bench"


def netcdf(task: Task) -> Values:
    need_modules("apexz", "xarray", "h5netcdf", "h5py", "netCDF4", "zarr", "pcodec")
    yield from benchmark([sys.executable, SCRIPTS / "netcdf.py", task.file])


def zarr_parts(task: Task) -> Values:
    need_modules("apexz", "xarray", "netCDF4", "zarr")
    yield from benchmark([sys.executable, SCRIPTS / "zarr_parts.py", task.file])
