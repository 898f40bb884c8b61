"""Windows of contigs on a GPU, held to the CPU's. Without a GPU, its tests are skipped."""

from pathlib import Path

import numpy as np
import pytest
from test_cuda import framework, gpu  # noqa: F401

import apexz
from apexz import cuda
from apexz.datasets import BedRegions, RandomRegions, TiledRegions

pytestmark = pytest.mark.usefixtures("gpu")


@pytest.fixture(scope="module")
def cohort(genome: bytes, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("cohort")
    (folder / "a.fa").write_bytes(genome)
    (folder / "b.fa").write_bytes(genome.replace(b"GATTA", b"GANNA"))
    apexz.compress_file([folder / "a.fa", folder / "b.fa"], folder / "cohort.apz")
    return folder / "cohort.apz"


@pytest.mark.parametrize("encoding", ["bytes", "tokens", "one_hot"])
def test_a_seed_draws_the_windows_of_the_cpu(cohort: Path, genome_path: Path, encoding) -> None:
    options = {"seed": 3, "encoding": encoding, "reverse_complement": 0.5, "max_n": 0.0, "first": 7}
    for path in (cohort, genome_path):
        expected, places = apexz.Archive(path).sample(50, 301, coordinates=True, **options)
        rows, drawn = cuda.Archive(path).sample(50, 301, coordinates=True, **options)
        assert (rows.shape, rows.tobytes()) == (expected.shape, expected.tobytes())
        assert [column.tobytes() for column in drawn] == [column.tobytes() for column in places]


def test_coordinates_may_be_on_either_device(cohort: Path, framework) -> None:  # noqa: F811
    _, up, down = framework
    on_cpu, archive = apexz.Archive(cohort), cuda.Archive(cohort)
    assert archive.member("b.fa").decompress().tobytes() == on_cpu.member("b.fa").decompress()
    assert archive.contigs() == on_cpu.contigs()
    member, start, reverse = np.array([0, 1, 1]), np.array([-5, 0, 900]), np.array([0, 1, 1], bool)
    options = {"encoding": "tokens", "pad": True}
    expected = on_cpu.windows_at(member, 0, start, 99, reverse=reverse, **options)
    for move in (np.asarray, up):
        out = up(np.full((3, 99), 9, np.uint8))
        archive.windows_at(member, 0, move(start), 99, reverse=move(reverse), out=out, **options)
        assert np.array_equal(down(out), expected)
    rows, (member, contig, start, reverse) = archive.sample(9, 70, coordinates=True)
    again = archive.windows_at(member, contig, start, 70, reverse=reverse)
    assert again.tobytes() == rows.tobytes() == archive.sample(9, 70).tobytes()


def test_datasets_give_the_rows_of_the_cpu_as_tensors(cohort: Path, tmp_path: Path) -> None:
    torch = pytest.importorskip("torch")
    name = apexz.Archive(cohort).contigs()[0].name
    (bed := tmp_path / "a.bed").write_text(f"{name}\t0\t9\tx\t0\t-\n{name}\t500\t700\n" * 4)
    for make in (
        lambda it: RandomRegions(it, 99, 40, seed=2, reverse_complement=0.5, shard=(1, 2)),
        lambda it: TiledRegions(it, 5000, encoding="one_hot", pad=True),
        lambda it: BedRegions(it, 99, bed, member="b.fa", encoding="tokens", pad=True),
    ):
        on_cpu, on_gpu = make(cohort), make(cuda.Archive(cohort))
        for indices in ([1, 2, 3], [5, 0, 5], []):
            rows = on_gpu.batch(indices)
            assert rows.is_cuda and np.array_equal(rows.cpu(), on_cpu.numpy_batch(indices))
        first = next(iter(torch.utils.data.DataLoader(on_gpu, batch_size=4)))
        assert first.is_cuda and np.array_equal(first.cpu(), on_cpu.numpy_batch(range(4)))


def test_a_result_is_not_reused_while_a_framework_holds_it(cohort: Path) -> None:
    torch = pytest.importorskip("torch")
    archive = cuda.Archive(cohort)
    held = torch.from_dlpack(archive.sample(8, 100, seed=1))
    dropped = torch.from_dlpack(archive.sample(8, 100, seed=2)).data_ptr()
    assert (
        torch.from_dlpack(archive.sample(8, 100, seed=3)).data_ptr() != held.data_ptr() != dropped
    )
    assert np.array_equal(held.cpu(), apexz.Archive(cohort).sample(8, 100, seed=1))


def test_bad_windows_are_errors(cohort: Path) -> None:
    archive = cuda.Archive(cohort)
    assert archive.windows_at([], [], [], 5).shape == archive.sample(0, 5).shape == (0, 5)
    with pytest.raises(ValueError, match="window 1 names"):
        archive.windows_at([0, 2], 0, 0, 10)
    with pytest.raises(ValueError, match="passes an end"):
        archive.windows_at(0, 0, -1, 10)
    with pytest.raises(ValueError, match="no contig has"):
        archive.sample(1, archive.size)
    with pytest.raises(ValueError, match="encoding"):
        archive.sample(1, 5, encoding="words")
    archive.close()
    with pytest.raises(ValueError, match="closed"):
        archive.sample(1, 5)
