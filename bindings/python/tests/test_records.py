"""Whole records and pairs: in order, by shard, by name and by number."""

import io
import pickle
import random
from pathlib import Path

import pytest
from dask.distributed import Client

import apexz
from apexz import Record

COUNT = 9001


def reads(mate: int) -> list[Record]:
    rng = random.Random(mate)
    texts = [("".join(rng.choices("ACGT", k=50 + i % 9)), "I" * (50 + i % 9)) for i in range(COUNT)]
    return [Record(f"r{i}/{mate}", f"lane {i % 3}", *texts[i], i) for i in range(COUNT)]


def fastq(records: list[Record]) -> io.BytesIO:
    text = "".join(f"@{r.name} {r.description}\n{r.sequence}\n+\n{r.qualities}\n" for r in records)
    return io.BytesIO(text.encode())


def content(items):
    return [[record[:4] for record in pair] for pair in items]


FIRST, SECOND = reads(1), reads(2)
PAIRS = list(zip(FIRST, SECOND, strict=True))


@pytest.fixture(scope="module")
def run(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("reads") / "run.apz"
    apexz.compress_file({"1.fq": fastq(FIRST), "2.fq": fastq(SECOND)}, path)
    return path


@pytest.mark.parametrize("profile", ["dense", "default"])
def test_records_come_in_order_and_by_shard(profile: str) -> None:
    archive = apexz.open(apexz.compress(fastq(FIRST).getvalue(), profile=profile))
    assert list(archive.records()) == FIRST and isinstance(archive.records()[0], Record)
    shards = [archive.records(shard=(i, 7)) for i in range(7)]
    assert [record for shard in shards for record in shard] == FIRST
    assert {len(shard) for shard in shards} == {1285, 1286}
    assert shards[1][0] == FIRST[len(shards[0])] and shards[6][-1] == FIRST[-1]
    assert list(archive.records(shard=(0, COUNT + 1))) == []
    for shard in [(7, 7), (-1, 7), (0, 0)]:
        with pytest.raises(ValueError, match="no shard"):
            archive.records(shard=shard)


def test_records_are_taken_by_name_by_number_and_by_chance(run: Path) -> None:
    records = apexz.open(run).member("1.fq").records()
    assert records.take([9000, 3, 3]) == [FIRST[9000], FIRST[3], FIRST[3]]
    assert records.take(["r9000/1", "r3/1"]) == [FIRST[9000], FIRST[3]] and records.take([]) == []
    assert "r3/1" in records and FIRST[3] in records and "r3/2" not in records
    sample = records.subsample(100, seed=5)
    numbers = [record.number for record in sample]
    assert sample == [FIRST[i] for i in sorted(set(numbers))] and len(sample) == 100
    assert records.subsample(100, seed=5) == sample != records.subsample(100, seed=6)
    for keys, error in [(["r3/2"], KeyError), ([COUNT], IndexError), ([1, "r3/1"], TypeError)]:
        with pytest.raises(error):
            records.take(keys)


def test_fasta_and_names_that_are_not_utf_8() -> None:
    archive = apexz.open(apexz.compress(b">a\xff b\r\nAC\r\nGT\r\n>c\r\n", profile="dense"))
    assert list(archive.records()) == [("a\udcff", "b", "ACGT", None, 0), ("c", "", "", None, 1)]
    assert archive.records()["a\udcff"].sequence == "ACGT"


def test_pairs_of_members_and_of_an_interleaved_file(run: Path) -> None:
    archive = apexz.open(run)
    interleaved = fastq([record for pair in PAIRS for record in pair]).getvalue()
    for pairs in [
        archive.pairs(),
        archive.member("1.fq").pairs(archive.member("2.fq")),
        apexz.open(apexz.compress(interleaved, profile="dense")).pairs(),
    ]:
        pairs = pickle.loads(pickle.dumps(pairs))
        assert len(pairs) == COUNT and content(pairs) == content(PAIRS)
        assert content([pairs[7], pairs["r7"], pairs["r7/2"]]) == content([PAIRS[7]] * 3)
        assert all(a.name[:-1] == b.name[:-1] for a, b in pairs.subsample(50, seed=1))
    assert content(archive.pairs(shard=(1, 2))) == content(PAIRS[COUNT // 2 :])


def test_one_mate_is_taken_by_its_number_or_its_header_line() -> None:
    mates = [
        Record(f"r{i // 2}", f"{1 + i % 2}:Y:0:ACGT", "AC" * (1 + i), "II" * (1 + i), i)
        for i in range(20)
    ]
    with pytest.warns(UserWarning, match="repeat an earlier name"):
        archive = apexz.open(apexz.compress(fastq(mates).getvalue(), profile="dense"))
    records = archive.records()
    assert records["r7/2"] == records["@r7 2:Y:0:ACGT"] == mates[15]
    assert records["r7/1"] == records["r7"] == mates[14]
    assert archive.pairs()["@r7 2:Y:0:ACGT"] == (mates[14], mates[15])
    with pytest.raises(KeyError):
        records["r7/3"]


def test_mates_of_unequal_counts_are_refused(tmp_path: Path) -> None:
    apexz.compress_file({"1": fastq(FIRST), "2": fastq(SECOND[:-2])}, tmp_path / "odd.apz")
    with pytest.raises(ValueError, match="9,?001"):
        apexz.open(tmp_path / "odd.apz").pairs()


def test_shards_on_a_dask_cluster(run: Path) -> None:
    def bases(shard):
        return sum(len(first.sequence) + len(second.sequence) for first, second in shard)

    shards = [apexz.open(run).pairs(shard=(i, 4)) for i in range(4)]
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, processes=True, **local) as client:
        assert sum(client.gather(client.map(bases, shards))) == bases(PAIRS)
