"""The examples of the manual, run as they are written."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
import xarray
from server import Server

import apexz

ROOT = Path(__file__).parents[3]


def examples(page: Path) -> list:
    """Each but the first of a page, with the first before it. An only one runs alone."""
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    programs = [blocks[0] + block for block in blocks[1:]] or blocks
    return [pytest.param(it, id=f"{page.name}-{number}") for number, it in enumerate(programs)]


def make_files(genome: bytes, field: np.ndarray) -> None:
    """Those that the pages' commands have written, and a netCDF file for a reader's own."""
    Path("samples").symlink_to(ROOT / "samples")
    for name in ("genome.apz", "genome.aet"):
        apexz.compress_file("samples/genome.fa", name)
    apexz.compress_file({name: io.BytesIO(genome) for name in ("a.fa", "b.fa")}, "cohort.apz")
    apexz.compress_file("samples/reads.fq", "reads.apz")
    mates = io.BytesIO(Path("samples/reads.fq").read_bytes().replace(b" 1:N:", b" 2:N:"))
    apexz.compress_file({"run_R1.fq": "samples/reads.fq", "run_R2.fq": mates}, "run.apz")
    xarray.Dataset({"t": (("time", "y", "x"), field)}).to_netcdf("in.nc")


PAGES = sorted((ROOT / "docs").glob("*.md"))


@pytest.mark.parametrize("example", [each for page in PAGES for each in examples(page)])
def test_an_example_runs(
    example: str,
    genome: bytes,
    field: np.ndarray,
    server: Server,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    if "import torch" in example and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no GPU")
    monkeypatch.chdir(tmp_path)
    make_files(genome, field)
    exec(example.replace("https://example.org", server.url), {})  # noqa: S102
