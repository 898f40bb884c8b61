"""Shows that each verdict and each check of bench/claims can fail. It builds nothing."""

import json
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from figures import ROOT, corpus, pages, records
from figures.corpus import Sample
from figures.run import GENERATED, Run
from figures.verdict import judge

MACHINE = {"cpu": "A", "cores": "2", "gpu": ""}
PAGE = """<!-- claims: whole -->
| data | options | peer | ratio | GB/s | size | encode | decode | worst |
|---|---|---|---|---|---|---|---|---|
| general | no flags | zstd -3 | 4.00 | 2.0 | 0.80× | 0.50× | 2.00× | 2.00× |
| `a.txt` | | | 4.00 | | | | 2.00× | |
"""
PASS, FAIL, SKIP = "pass", "fail", "skipped"


def whole(stored: float = 250, decompress: float = 1, name: str = "a.txt", sha: str = "1") -> Run:
    """A run that gives the figures of `PAGE`, unless the arguments change it."""
    ours = {"original": 1000, "stored": stored, "compress": 2, "decompress": decompress * 5e-7}
    peers = {"original": 1000, "stored": 312.5, "compress": 1, "decompress": 1e-6}
    cases = {"default": ours, "zstd:3": peers}
    values = {f"{case}/{key}": float(each[key]) for case, each in cases.items() for key in each}
    return Run(MACHINE, files={name: Sample("general", sha)}, values={name: values})


def verdicts(run: Run, page: str = PAGE, suite: str = "whole") -> list[str]:
    claims = pages.claims({"page": page})
    return [judge(claim, {suite: run}, {suite: whole()}).verdict for claim in claims]


class Verdicts(unittest.TestCase):
    def test_noise_and_gains_pass(self) -> None:
        for decompress in (1, 1.25, 0.1):
            self.assertEqual(verdicts(whole(decompress=decompress)), [PASS] * 8)

    def test_a_slower_decoder_fails(self) -> None:
        expected = [PASS, FAIL, PASS, PASS, FAIL, FAIL, PASS, FAIL]
        self.assertEqual(verdicts(whole(decompress=1.4)), expected)

    def test_a_larger_archive_fails(self) -> None:
        expected = [FAIL, PASS, FAIL, PASS, PASS, PASS, FAIL, PASS]
        self.assertEqual(verdicts(whole(stored=255)), expected)

    def test_another_cpu_is_judged_on_all_but_absolute_speed(self) -> None:
        run = replace(whole(decompress=1.4), machine=MACHINE | {"cpu": "B"})
        self.assertEqual(verdicts(run), [PASS, SKIP, PASS, PASS, FAIL, FAIL, PASS, FAIL])

    def test_other_data_is_judged_beside_the_peer(self) -> None:
        for name in ("a.txt", "b.txt"):
            expected = [SKIP, SKIP, PASS, PASS, FAIL, FAIL, SKIP, SKIP]
            self.assertEqual(verdicts(whole(280, 1.4, name, sha="2")), expected)
            self.assertEqual(verdicts(whole(400, 1, name, sha="2"))[2], FAIL)

    def test_nothing_measured_never_passes(self) -> None:
        silent = replace(whole(), values={})
        self.assertEqual(verdicts(Run(MACHINE)), [SKIP] * 8)
        self.assertEqual(verdicts(replace(silent, skipped={"a.txt": "no GPU"})), [SKIP] * 8)
        self.assertEqual(verdicts(silent), [SKIP] * 6 + [FAIL] * 2)
        self.assertEqual(verdicts(replace(whole(), failed={"a.txt": "wrong bytes"})), [FAIL] * 8)

    def test_limits_and_growth(self) -> None:
        limit = "<!-- claims: refusal -->\n|\n|\n| output | all | ≤ 100 |"
        for seconds, expected in ((0.1, PASS), (0.101, FAIL)):
            run = Run(MACHINE, values={GENERATED: {"output/time": seconds}})
            self.assertEqual(verdicts(run, limit, "refusal"), [expected])
        growth = "<!-- claims: scaling -->\n|\n|\n| text | a | b | 99× / 1× | | | | |"
        for factor, expected in ((12, PASS), (13, FAIL)):
            times = {"text/compress-usual-time": 1.0, "text/compress-large-time": factor}
            run = Run(MACHINE, values={GENERATED: times})
            self.assertEqual(verdicts(run, growth, "scaling")[0], expected)


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))


class Pages(InFolder):
    def setUp(self) -> None:
        super().setUp()
        for folder in (records.FOLDER, "docs/plots"):
            (self.root / folder).mkdir(parents=True)
        (self.root / records.CONSTANTS).write_text("# A comment\nmust save 4%\n")
        self.page = self.root / "README.md"
        self.page.write_text(PAGE)
        self.assertEqual(records.accept(self.root, {"whole": whole()}), ["whole"])

    def faults(self, text: str) -> list[str]:
        self.page.write_text(text)
        return list(records.check(self.root))

    def test_a_figure_cannot_drift(self) -> None:
        self.assertEqual(self.faults(PAGE), [])
        changed = PAGE.replace("| 2.0 |", "| 2.1 |")
        self.assertEqual(self.faults(changed), ["README.md:4: 2.1 was recorded as 2.0"])
        self.assertIn("no record has", self.faults(PAGE.replace("a.txt", "b.txt"))[0])
        for extra in ("| 2.0 / 3 |", "| 2.0 | 3 |"):
            with self.assertRaises(pages.PageError):
                self.faults(PAGE.replace("| 2.0 |", extra))

    def test_prose_has_no_figures(self) -> None:
        for prose in (
            "3 GB/s",
            "33\nµs",
            "1.3 times",
            "| 7× |",
            "5%",
            "ratio 4.07",
            "under 14 MiB",
        ):
            self.assertEqual(len(self.faults(f"{PAGE}\n{prose}")), 1, prose)
        self.assertEqual(self.faults(f"{PAGE}\nIt must\nsave 4% of 8×8 or 8x48 in 16 KiB."), [])

    def test_accepting_rewrites_only_from_a_whole_run(self) -> None:
        self.assertEqual(records.accept(self.root, {"whole": whole(name="b.txt")}), [])
        self.assertEqual(self.page.read_text(), PAGE)
        records.accept(self.root, {"whole": whole(decompress=0.001)})
        self.assertIn("| 4.00 | 2,000.0 | 0.80× | 0.50× | 2,000.00× |", self.page.read_text())
        self.assertEqual(list(records.check(self.root)), [])


class Command(InFolder):
    def test_files_are_sorted_by_content(self) -> None:
        heads = {"a": b">x\nAC\n", "b/a": b"@x\nA\n+\n#\n", "c.f64": b">", "d.fa": b"@echo\n"}
        (self.root / "b").mkdir()
        for name, head in heads.items():
            (self.root / name).write_bytes(head.ljust(1 << 16))
        (self.root / "tiny").write_bytes(b">")
        found = {name: corpus.kind_of(path) for name, path in corpus.scan(self.root).items()}
        self.assertEqual(
            found, {"a": "genomes", "a~": "reads", "c.f64": "floats", "d.fa": "general"}
        )

    def refusals(self) -> tuple[int, set[str]]:
        report = self.root / "report.json"
        options: list[str | Path] = ["--only=refusal", "--prebuilt", self.root, "-o", report]
        done = subprocess.run([ROOT / "bench/claims", *options], capture_output=True, check=False)
        claims = json.loads(report.read_text())["claims"]
        return done.returncode, {c["verdict"] for c in claims if c["figure"].startswith("refusal")}

    def test_a_tool_that_refuses_nothing_fails(self) -> None:
        self.assertEqual(self.refusals(), (0, {SKIP}))
        (self.root / "apexz").symlink_to(str(shutil.which("echo")))
        self.assertEqual(self.refusals(), (1, {FAIL}))


if __name__ == "__main__":
    unittest.main()
