"""Windows of contigs, and the datasets of them."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest

import apexz
from apexz.datasets import BedRegions, RandomRegions, TiledRegions

COMPLEMENT = bytes.maketrans(b"ACGTacgt", b"TGCAtgca")
FIRST = np.random.default_rng(0).choice(list(b"ACGT"), 5000).astype("u1").tobytes()
CONTIGS = [
    {"chr1": FIRST, "tiny": b"ACgtN"},
    {"chr1": FIRST[:2000].lower() + b"N" * 700 + FIRST[2100:]},
]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory: pytest.TempPathFactory) -> apexz.Archive:
    folder = tmp_path_factory.mktemp("cohort")
    paths = [folder / "a.fa", folder / "b.fa"]
    for path, contigs in zip(paths, CONTIGS, strict=True):
        lines = []
        for name, bases in contigs.items():
            lines += [b">" + name.encode(), *(bases[i : i + 60] for i in range(0, len(bases), 60))]
        path.write_bytes(b"\n".join(lines) + b"\n")
    apexz.compress_file(paths, folder / "cohort.apz")
    return apexz.Archive(folder / "cohort.apz")


def letters(places: apexz.Coordinates, length: int) -> list[bytes]:
    rows = []
    for member, contig, start, reverse in zip(*places, strict=True):
        row = list(CONTIGS[member].values())[contig][start : start + length]
        rows.append(row[::-1].translate(COMPLEMENT) if reverse else row)
    return rows


def test_a_sample_is_the_letters_at_its_coordinates(cohort: apexz.Archive) -> None:
    assert cohort.contigs() == [(0, 0, "chr1", 5000), (0, 1, "tiny", 5), (1, 0, "chr1", 5600)]
    rows, places = cohort.sample(300, 100, seed=4, reverse_complement=0.5, coordinates=True)
    assert rows.dtype == np.uint8 and [row.tobytes() for row in rows] == letters(places, 100)
    assert 100 < places.reverse.sum() < 200 and set(places.member) == {0, 1}
    assert (cohort.windows_at(*places[:3], 100, reverse=places.reverse) == rows).all()
    assert (cohort.sample(9, 100, seed=4, reverse_complement=0.5, first=50) == rows[50:59]).all()

    tokens = cohort.sample(300, 100, seed=4, reverse_complement=0.5, encoding="tokens")
    assert (np.frombuffer(b"ACGTN", np.uint8)[tokens] == rows & 0xDF).all() and tokens.max() == 4
    one_hot = cohort.sample(300, 100, seed=4, reverse_complement=0.5, encoding="one_hot")
    assert one_hot.shape == (300, 100, 4) and (one_hot == np.eye(5, 4)[tokens]).all()
    assert cohort.sample(300, 100, max_n=0, encoding="tokens").max() == 3
    assert cohort.sample(0, 100).shape == (0, 100)


def test_a_released_genome_gives_the_same_windows(genome: bytes, genome_path: Path) -> None:
    dense = apexz.Archive(apexz.compress(genome, profile="dense"))
    assert (
        apexz.Archive(genome_path).sample(50, 999, seed=1) == dense.sample(50, 999, seed=1)
    ).all()


def test_padding_and_bad_arguments(cohort: apexz.Archive) -> None:
    padded = cohort.windows_at(0, 1, [-2, 3], 4, encoding="tokens", pad=True)
    assert padded.tolist() == [[5, 5, 0, 1], [3, 4, 5, 5]]
    assert cohort.windows_at([], [], [], 4).shape == (0, 4)
    for error, why, call in [
        (ValueError, "passes an end of 'tiny'", lambda: cohort.windows_at(0, 1, 3, 4)),
        (ValueError, "no member -1", lambda: cohort.windows_at(-1, 0, 0, 4)),
        (ValueError, "broadcast", lambda: cohort.windows_at([0, 0], 0, [1, 2, 3], 4)),
        (TypeError, "start must be an integer", lambda: cohort.windows_at(0, 0, 1.5, 4)),
        (TypeError, "contig must be an integer", lambda: cohort.windows_at(0, "chr1", 1, 4)),
        (ValueError, "none of bytes", lambda: cohort.sample(1, 4, encoding="onehot")),
        (ValueError, "the longest has 5600", lambda: cohort.sample(1, 5601)),
        (ValueError, "negative", lambda: cohort.sample(-1, 4)),
        (MemoryError, "limit", lambda: cohort.sample(1 << 40, 4000)),
    ]:
        with pytest.raises(error, match=why):
            call()


def test_shards_of_random_regions_make_up_the_sample(cohort: apexz.Archive) -> None:
    shards = [RandomRegions(cohort, 64, 10, seed=2, epoch=3, shard=(i, 3)) for i in range(3)]
    shards = pickle.loads(pickle.dumps(shards))
    assert [len(shard) for shard in shards] == [3, 3, 4]
    assert (
        np.array([row for it in shards for row in it]) == cohort.sample(10, 64, seed=2, first=30)
    ).all()
    assert letters(shards[2].coordinates([-1]), 64) == [shards[2][3].tobytes()]
    with pytest.raises(ValueError, match="max_n"):
        RandomRegions(cohort, 64, 10, max_n=2)


@pytest.mark.parametrize(
    ("stride", "pad", "starts"),
    [
        (None, False, [0, 2500, 0, 2500]),
        (None, True, [0, 2500, 0, 0, 2500, 5000]),
        (1250, True, [0, 1250, 2500, 0, 0, 1250, 2500, 3750]),
        (5200, True, [0, 0, 0, 5200]),
    ],
)
def test_tiles_cover_each_contig(
    cohort: apexz.Archive, stride: int | None, pad: bool, starts: list[int]
) -> None:
    tiles = TiledRegions(cohort, 2500, stride=stride, pad=pad)
    places = tiles.coordinates(range(len(tiles)))
    assert places.start.tolist() == starts
    assert [row.tobytes().rstrip(b"\0") for row in tiles] == letters(places, 2500)


def test_a_bed_file_as_it_is_really_saved(cohort: apexz.Archive, tmp_path: Path) -> None:
    path, member = tmp_path / "peaks.bed", cohort.members[0]
    clean = "chr1\t100\t110\nchr1\t200\t300\tpeak two\t0\t-\n"
    messy = "\ufefftrack name=x\r\n# note\r\n\r\nchr1  100 110 \r\nchr1 200 300 peak 0 -"
    for data in [
        clean.encode(),
        messy.encode(),
        gzip.compress(clean.encode()),
        clean.encode("utf-16"),
    ]:
        path.write_bytes(data)
        rows = [row.tobytes() for row in BedRegions(cohort, 10, path, member=member)]
        assert rows == [FIRST[100:110], FIRST[245:255][::-1].translate(COMPLEMENT)]
    for line, why in [
        ("chr1\t1\t99", "line 1: 2 contigs are named 'chr1'"),
        ("1\t1\t99", "no contig is named '1'"),
        ("tiny\t0\t9", "only 5 bases"),
        ("tiny\t0\t5", "pad=True"),
        ("tiny\t4\t1", "reversed"),
        ("chrom\tstart\tend", "expected a name, a start and an end"),
    ]:
        path.write_text(line)
        with pytest.raises(ValueError, match=why):
            BedRegions(cohort, 10, path)
