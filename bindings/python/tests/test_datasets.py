"""Windows on the CPU."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from apexz.datasets import RandomWindows, TiledWindows, Windows


def test_random_windows_follow_their_seed(genome: bytes, genome_path: Path) -> None:
    windows = pickle.loads(pickle.dumps(RandomWindows(genome_path, 300, 50, seed=4)))
    assert windows.spans == RandomWindows(genome_path, 300, 50, seed=4).spans
    assert windows.spans != RandomWindows(genome_path, 300, 50, seed=5).spans
    assert [row.tobytes() for row in windows] == [genome[at : at + n] for at, n in windows.spans]
    np.testing.assert_array_equal(windows.numpy_batch([7, -1]), [windows[7], windows[49]])


def test_tiled_windows_cover_the_original(genome: bytes, genome_path: Path) -> None:
    windows = TiledWindows(genome_path, 1000)
    assert (
        windows.numpy_batch(range(len(windows))).tobytes() == genome[: len(genome) // 1000 * 1000]
    )
    assert len(TiledWindows(genome_path, len(genome))) == 1
    assert windows.spans[-1] == (len(windows) * 1000 - 1000, 1000)
    np.testing.assert_array_equal(windows[-1], list(windows)[len(windows) - 1])


def test_windows_must_fit(genome: bytes, genome_path: Path) -> None:
    for length in [0, len(genome) + 1]:
        with pytest.raises(ValueError, match="a window has"):
            TiledWindows(genome_path, length)
    for offset in [-1, len(genome) - 9]:
        with pytest.raises(IndexError):
            Windows(genome_path, 10, [offset])


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_a_data_loader_with_workers(genome_path: Path, start_method: str) -> None:
    torch = pytest.importorskip("torch")
    windows = RandomWindows(genome_path, 300, 50)
    loader = torch.utils.data.DataLoader(
        windows, batch_size=16, num_workers=2, multiprocessing_context=start_method
    )
    assert torch.equal(torch.cat(list(loader)), windows.batch(range(50)))
