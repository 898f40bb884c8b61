"""Device arrays. Without a GPU, or without a framework, its tests are skipped."""

import contextlib
import gc
import io
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import apexz
from apexz import cuda
from apexz.datasets import RandomWindows


@pytest.fixture(scope="session")
def gpu() -> None:
    try:
        cuda.Archive(apexz.compress(b"probe"))
    except apexz.DeviceError as error:
        if "no usable GPU" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.fixture(params=["torch", "cupy"])
def framework(gpu: None, request: pytest.FixtureRequest):
    """A module, and its calls that move an array to the GPU and back."""
    module = pytest.importorskip(request.param)
    if request.param == "torch":
        return module, lambda a: module.tensor(a, device="cuda"), lambda a: a.cpu().numpy()
    return module, module.asarray, module.asnumpy


def test_a_missing_gpu_and_a_host_array_are_errors(genome_path: Path, field: np.ndarray) -> None:
    with pytest.raises(apexz.DeviceError, match="no usable GPU"):
        cuda.Archive(genome_path, device=999)
    with pytest.raises(TypeError, match="CUDA device"):
        cuda.compress_array(field, abs=0.1)


def test_floats_match_the_cpu(gpu: None, field: np.ndarray) -> None:
    for values in [field, field.astype("f8"), field[:0], field[0, 0, 0, ...]]:
        file = apexz.compress_array(values, abs=0.01)
        on_host, on_device = apexz.decompress_array(file), cuda.decompress_array(file)
        assert (on_device.shape, on_device.dtype) == (values.shape, values.dtype)
        assert on_device.tobytes() == on_host.tobytes()
        again = cuda.compress_array(on_device, rel=0.01)
        assert again.tobytes() == apexz.compress_array(on_host, rel=0.01)
        cuda.decompress_array(again, out=on_device)
        assert on_device.tobytes() == apexz.decompress_array(again.tobytes()).tobytes()


def test_an_undeclared_fill_value_warns_as_on_the_cpu(gpu: None, field: np.ndarray) -> None:
    field[0, :3] = -1e34
    values = cuda.decompress_array(file := apexz.compress_array(field, abs=0.01))
    with pytest.warns(UserWarning, match="fill=-1e34") as on_cpu:
        apexz.compress_array(apexz.decompress_array(file), rel=1e-3)
    with pytest.warns(UserWarning, match="fill=-1e34") as on_gpu:
        cuda.compress_array(values, rel=1e-3)
    assert str(on_cpu[0].message) == str(on_gpu[0].message)
    with warnings.catch_warnings(action="error"):
        cuda.compress_array(values, rel=1e-3, fill=-1e34)


def test_a_batch_is_held_to_the_memory_limit(gpu: None, genome_path: Path) -> None:
    archive = cuda.Archive(genome_path, memory_limit=1 << 20)
    assert archive.windows([0] * 1024, 1024).shape == (1024, 1024)
    with pytest.raises(MemoryError, match="memory limit"):
        archive.windows([0] * 1025, 1024)


@pytest.mark.parametrize("profile", ["default", "open", "fast"])
def test_a_resident_archive(gpu: None, genome: bytes, profile) -> None:
    with pickle.loads(
        pickle.dumps(cuda.Archive(apexz.compress(genome, profile=profile)))
    ) as archive:
        assert archive.decompress().tobytes() == genome
        with ThreadPoolExecutor(2) as pool:
            reads = pool.map(lambda at: archive.read(at, 99).tobytes(), [70_001, 5])
            assert list(reads) == [genome[70_001:70_100], genome[5:104]]
        assert archive.windows([900, 2], 7).tobytes() == genome[900:907] + genome[2:9]
        assert (archive.windows([], 7).shape, archive.read(5, 0).shape) == ((0, 7), (0,))
        with pytest.raises(IndexError):
            archive.windows([len(genome) - 6], 7)
        with pytest.raises(ValueError, match="negative"):
            archive.windows(np.array([-1]), 7)
    with pytest.raises(ValueError, match="closed"):
        archive.read(0, 1)


@pytest.fixture(scope="module")
def fastq() -> bytes:
    return (Path(__file__).parents[3] / "samples/reads.fq").read_bytes()


def rows(fastq: bytes, line: int, numbers: list[int], width: int) -> bytes:
    """That line of each read, cut or padded to `width`."""
    lines = fastq.splitlines()[line::4]
    return b"".join(lines[number][:width].ljust(width, b"\0") for number in numbers)


def test_members_share_the_file(gpu: None, fastq: bytes, tmp_path: Path) -> None:
    path, protein = tmp_path / "both.apz", b">p\n" + b"MKVLAAGIVGLLLAQ\n" * 999
    apexz.compress_file({"p.fa": io.BytesIO(protein), "r.fq": io.BytesIO(fastq)}, path)
    with cuda.Archive(path) as archive:
        assert archive.members == ["p.fa", "r.fq"]
        assert archive.decompress().tobytes() == protein + fastq
        across = archive.windows([len(protein) - 3], 9)
        assert (
            across.tobytes() == archive.read(len(protein) - 3, 9).tobytes() == b"AQ\n" + fastq[:6]
        )
        member = archive.member("r.fq")
        with pytest.raises(KeyError):
            archive.member("other")
        with pytest.raises(ValueError, match="FASTA"):
            archive.member("p.fa").reads([0], 10)
    for alone in [member, pickle.loads(pickle.dumps(member))]:
        assert alone.decompress().tobytes() == fastq
        assert alone.reads([5], 30).bases.tobytes() == rows(fastq, 1, [5], 30)


@pytest.mark.parametrize("profile", ["dense", "open"])
def test_reads_by_number(gpu: None, fastq: bytes, profile) -> None:
    archive = cuda.Archive(apexz.compress(fastq, profile=profile))
    assert archive.read_count == fastq.count(b"\n") // 4
    numbers = [archive.read_count - 1, 0, 77, 77]
    lengths = [len(fastq.splitlines()[4 * number + 1]) for number in numbers]
    for width in [20, 500]:
        batch = archive.reads(numbers, width)
        assert batch.bases.tobytes() == rows(fastq, 1, numbers, width)
        assert batch.qualities.tobytes() == rows(fastq, 3, numbers, width)
        assert np.frombuffer(batch.lengths.tobytes(), batch.lengths.dtype).tolist() == lengths
    assert archive.reads([], 9).bases.shape == (0, 9)
    for number in [-1, archive.read_count]:
        with pytest.raises(IndexError, match="no read"):
            archive.reads([number], 9)
    with pytest.raises(ValueError, match="width"):
        archive.reads([0], -1)


def test_reads_with_numbers_on_the_gpu(framework, fastq: bytes) -> None:
    _, upload, download = framework
    archive = cuda.Archive(apexz.compress(fastq, profile="dense"))
    bases, qualities = (upload(np.zeros((2, 40), np.uint8)) for _ in range(2))
    lengths = upload(np.zeros(2, np.int32))
    archive.reads(upload(np.array([9, 2])), 40, out=(bases, qualities, lengths))
    assert download(qualities).tobytes() == rows(fastq, 3, [9, 2], 40)
    assert download(lengths)[0] == len(fastq.splitlines()[4 * 9 + 1])
    with pytest.raises(ValueError, match="row 1 of the batch"):
        archive.reads(upload(np.array([0, -1])), 40)
    with pytest.raises(ValueError, match="overlaps"):
        archive.reads([0, 1], 40, out=(bases, bases, lengths))


def test_damage_is_a_decode_error(gpu: None, damaged: bytes, field: np.ndarray) -> None:
    with pytest.raises(apexz.DecodeError):
        cuda.Archive(damaged).decompress()
    file = bytearray(apexz.compress_array(field, abs=0.01))
    file[len(file) // 2] ^= 1
    with pytest.raises(apexz.DecodeError):
        cuda.decompress_array(file)


def test_a_framework_shares_memory_both_ways(framework, field: np.ndarray) -> None:
    module, upload, download = framework
    expected = apexz.compress_array(field[1:], abs=0.01)
    values = upload(field)[1:]
    file = module.from_dlpack(cuda.compress_array(values, abs=0.01))
    result = cuda.decompress_array(file)
    first, second = module.from_dlpack(result), module.from_dlpack(result)
    del result
    gc.collect()
    assert download(file).tobytes() == expected
    np.testing.assert_array_equal(download(first), apexz.decompress_array(expected), strict=True)
    first[:] = 0
    assert not download(second).any()

    room = upload(np.zeros(cuda.max_compressed_size(field.size, "f4"), np.uint8))
    front = cuda.compress_array(values, abs=0.01, out=room)
    assert download(room)[: front.nbytes].tobytes() == expected
    cuda.decompress_array(front, out=values)
    np.testing.assert_array_equal(download(values), apexz.decompress_array(expected))


def test_unfit_device_arrays_are_refused(framework, field: np.ndarray) -> None:
    _, upload, _ = framework
    values = upload(field)
    with pytest.raises(ValueError, match="contiguous"):
        cuda.compress_array(values[:, ::2], abs=0.01)
    with pytest.raises(TypeError, match="float32"):
        cuda.compress_array(upload(field.astype("f2")), abs=0.01)
    with pytest.raises(ValueError, match="is needed"):
        cuda.compress_array(values, abs=0.01, out=upload(np.zeros(100, np.uint8)))
    with pytest.raises(ValueError, match="is needed"):
        cuda.decompress_array(cuda.compress_array(values, abs=0.01), out=values[1:])
    with pytest.raises(TypeError, match="apexz.cuda"):
        apexz.compress_array(values, abs=0.01)


def test_windows_at_offsets_on_the_gpu(framework, genome: bytes, genome_path: Path) -> None:
    _, upload, download = framework
    archive, out = cuda.Archive(genome_path), upload(np.zeros((2, 50), np.uint8))
    archive.windows(upload(np.array([8000, 1])), 50, out=out)
    assert download(out).tobytes() == genome[8000:8050] + genome[1:51]
    for offset in [-1, len(genome) - 49]:
        with pytest.raises(ValueError, match="window 1 passes the end"):
            archive.windows(upload(np.array([0, offset])), 50)


def test_a_call_waits_for_the_current_stream(gpu: None, field: np.ndarray) -> None:
    torch = pytest.importorskip("torch")
    source = torch.tensor(field, device="cuda")
    for stream in [torch.cuda.default_stream(), torch.cuda.Stream()]:
        values = torch.zeros_like(source)
        room = torch.empty(2 * field.nbytes, dtype=torch.uint8, device="cuda")
        cuda.compress_array(values, abs=0.01, out=room)
        with torch.cuda.stream(stream):
            torch.cuda._sleep(200_000_000)
            values.copy_(source)
            file = cuda.compress_array(values, abs=0.01, out=room)
        assert file.tobytes() == apexz.compress_array(field, abs=0.01)


def test_lent_memory_is_freed_with_its_last_user(framework, field: np.ndarray) -> None:
    module, upload, _ = framework
    is_torch = module.__name__ == "torch"
    used = module.cuda.memory_allocated if is_torch else module.get_default_memory_pool().used_bytes
    file = apexz.compress_array(field, abs=0.01)
    gc.collect()
    before = used()
    values = module.from_dlpack(cuda.decompress_array(file, out=upload(field)))
    assert used() >= before + field.nbytes
    del values
    assert used() == before


def test_a_tensor_on_a_card_that_is_not_current(
    gpu: None, field: np.ndarray, genome_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    torch = pytest.importorskip("torch")
    values, rows = torch.tensor(field, device="cuda"), torch.empty(5, dtype=torch.uint8).cuda()
    # One card is enough: PyTorch is told that a second one is current.
    current = [1]

    class Device(torch.cuda.device):
        def __enter__(self) -> None:
            current.append(self.idx)

        def __exit__(self, *exception: object) -> None:
            current.pop()

    monkeypatch.setattr(torch.cuda, "current_device", lambda: current[-1])
    monkeypatch.setattr(torch.cuda, "device", Device)
    with pytest.raises(BufferError):
        values.__dlpack__()
    file = cuda.compress_array(values, abs=0.01)
    cuda.decompress_array(file, out=values)
    assert file.tobytes() == apexz.compress_array(field, abs=0.01)
    assert cuda.Archive(genome_path).read(0, 5, out=rows).tobytes() == b">chr1"
    assert RandomWindows(cuda.Archive(genome_path), 30, 4).batch(range(4)).shape == (4, 30)
    assert current == [1]


def test_cupy_exports_with_the_card_of_the_array_current(
    gpu: None, field: np.ndarray, monkeypatch: pytest.MonkeyPatch
) -> None:
    cupy = pytest.importorskip("cupy")
    current, seen = [1], []

    class Spied(cupy.ndarray):
        def __dlpack__(self, **options):
            seen.append(current[-1])
            return super().__dlpack__(**options)

    @contextlib.contextmanager
    def device(number: int):
        current.append(number)
        yield
        current.pop()

    values = cupy.asarray(field).view(type=Spied)
    monkeypatch.setattr(cupy.cuda, "Device", device)
    assert cuda.compress_array(values, abs=0.01).tobytes() == apexz.compress_array(field, abs=0.01)
    assert (seen, current) == ([0], [1])


def test_a_data_loader_on_the_gpu(gpu: None, genome_path: Path) -> None:
    torch = pytest.importorskip("torch")
    windows = RandomWindows(cuda.Archive(genome_path), 300, 50)
    rows = torch.cat(list(torch.utils.data.DataLoader(windows, batch_size=16)))
    assert rows.is_cuda
    assert torch.equal(rows.cpu(), RandomWindows(genome_path, 300, 50).batch(range(50)))
    np.testing.assert_array_equal(windows.numpy_batch(range(50)), rows.cpu())
