"""The originals' interfaces. The conformance suite runs their decoders on every fixture."""

import pickle
import struct
from pathlib import Path

import numpy as np
import pytest

from apexz.compat import aceapex, fsz

FIXTURES = Path(__file__).parents[3] / "spec/fixtures"


def test_aceapex_reads(genome: bytes, genome_path: Path) -> None:
    source = bytearray(genome_path.read_bytes())
    with aceapex.open(source) as archive:
        source.clear()
        assert (archive.size, archive.decompress()) == (len(genome), genome)
        assert archive.read(10**12, 0) == b""
        assert archive.ranges([(70, 5), (3, 2)]) == [genome[70:75], genome[3:5]]
        with pytest.raises(aceapex.DecodeError):
            archive.read(len(genome), 1)
    with pytest.raises(aceapex.DecodeError):
        archive.read(0, 1)


def test_aceapex_datasets(genome: bytes, genome_path: Path) -> None:
    for windows in [
        aceapex.torch.RandomWindows(genome_path, length=64, count=9, seed=1),
        aceapex.torch.TiledWindows(genome_path, length=64),
    ]:
        windows = pickle.loads(pickle.dumps(windows))
        offset, length = windows.spans[5]
        assert np.asarray(windows[5]).tobytes() == genome[offset : offset + length]
        assert windows.numpy_batch([1, 5])[1].tobytes() == genome[offset : offset + length]


def test_fsz_writes_the_frozen_bytes() -> None:
    values = np.fromfile(FIXTURES / "fsz/v1_compatible.f32", "<f4").reshape(20, 30)
    assert fsz.compress(values, 1e-3) == (FIXTURES / "fsz/v1_compatible.fsz").read_bytes()


def test_fsz_constants_describe_the_header(field: np.ndarray) -> None:
    blob = fsz.compress(field, 0.5, "abs")
    assert struct.calcsize(fsz.HEADER_FORMAT) == fsz.HEADER_SIZE
    magic, version, rank, _, *dims, bound, _, size = struct.unpack_from(fsz.HEADER_FORMAT, blob)
    assert (magic, version, rank) == (fsz.MAGIC, fsz.FORMAT_VERSION, fsz.MAX_HEADER_DIMS)
    assert (sorted(dims), bound, size) == (sorted(field.shape), 0.5, len(blob) - fsz.HEADER_SIZE)


def test_fsz_raw_and_file_calls(field: np.ndarray, tmp_path: Path) -> None:
    blob, payload = fsz.compress(field, 0.01, "abs"), fsz.compress_raw(field, 0.01)
    assert blob[fsz.HEADER_SIZE :] == payload
    values = fsz.decompress(np.frombuffer(blob, np.uint8))
    np.testing.assert_array_equal(fsz.decompress_raw(payload, field.size, 0.01), values.ravel())
    padded = fsz.decompress_raw(payload + bytes(99), field.size, 0.01)
    np.testing.assert_array_equal(padded, values.ravel())
    field.tofile(tmp_path / "in")
    stats = fsz.compress_file(tmp_path / "in", tmp_path / "z", 0.01, "abs", field.shape)
    assert stats == {"n": field.size, "cmp_size": len(payload), "cr": field.nbytes / len(payload)}
    np.testing.assert_array_equal(fsz.decompress_file(tmp_path / "z", tmp_path / "out"), values)
    assert (tmp_path / "out").read_bytes() == values.tobytes()
    assert (fsz.num_tiles(257), fsz.max_compressed_bytes(257)) == (2, 2080)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda: fsz.compress(np.arange(9), 0.1)),
        (TypeError, lambda: fsz.decompress("text")),
        (TypeError, lambda: fsz.decompress(np.zeros(99))),
        (ValueError, lambda: fsz.compress(np.ones(9), 0.1)),
        (ValueError, lambda: fsz.compress(np.eye(4).reshape(2, 2, 2, 2), 0.1)),
        (ValueError, lambda: fsz.compress(np.eye(4), 0)),
        (ValueError, lambda: fsz.compress(np.eye(4), 0.1, "psnr")),
        (ValueError, lambda: fsz.decompress(bytes(99))),
        (RuntimeError, lambda: fsz.decompress_raw(b"abc", 1000, 0.1)),
    ],
)
def test_fsz_errors(error: type[Exception], call) -> None:
    with pytest.raises(error):
        call()
