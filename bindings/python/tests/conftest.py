import io
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from server import Server

import apexz

SAMPLES = Path(__file__).parents[3] / "samples"


@pytest.fixture(scope="session")
def genome() -> bytes:
    return (SAMPLES / "genome.fa").read_bytes()


@pytest.fixture(scope="session")
def genome_path(genome: bytes, tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("archives") / "genome.fa.aet"
    path.write_bytes(apexz.compress(genome, block_size=4096))
    return path


@pytest.fixture
def damaged(genome: bytes) -> bytes:
    """An archive that opens, with a flipped bit that only a checksum notices."""
    archive = bytearray(apexz.compress(genome, profile="fast", block_size=4096))
    archive[archive.index(genome[4096:4102])] ^= 1
    return bytes(archive)


@pytest.fixture
def field() -> np.ndarray:
    return np.fromfile(SAMPLES / "temperature_8x48x96.f32", "<f4").reshape(8, 48, 96)


@pytest.fixture
def bounded(field: np.ndarray, tmp_path: Path) -> tuple[dict[str, np.ndarray], Path]:
    """Tensors, and an archive that holds them within a thousandth of their ranges."""
    given = {"field": field, "small": field[:4].astype("f8") * 1e-6, "ids": np.arange(999)}
    apexz.compress_file(
        io.BytesIO(safetensors.numpy.save(given)), path := tmp_path / "b.apz", rel=1e-3
    )
    return given, path


@pytest.fixture
def server(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Server]:
    """Serves `tmp_path`, with no proxy in between."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Server(tmp_path) as running:
        yield running
