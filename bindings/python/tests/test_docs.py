"""The examples of the manual, run as they are written."""

import re
from pathlib import Path

import pytest
from server import Server

ROOT = Path(__file__).parents[3]


def examples(page: str) -> list:
    """Each but the first of a page, with the first before it."""
    first, *others = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    return [pytest.param(first + it, id=f"{page}-{number}") for number, it in enumerate(others)]


@pytest.mark.parametrize("example", examples("docs/python.md") + examples("docs/hdf5.md"))
def test_an_example_runs(
    example: str, server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    if "import torch" in example and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no GPU")
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    monkeypatch.chdir(tmp_path)
    exec(example.replace("https://example.org", server.url), {})  # noqa: S102
