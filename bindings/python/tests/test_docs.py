"""The examples of the manual, run as they are written."""

import re
from pathlib import Path

import pytest
from server import Server

ROOT = Path(__file__).parents[3]
FIRST, *OTHERS = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL
)


@pytest.mark.parametrize("example", OTHERS, ids=range(len(OTHERS)))
def test_an_example_runs(
    example: str, server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    if "import torch" in example and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no GPU")
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    monkeypatch.chdir(tmp_path)
    exec(FIRST + example.replace("https://example.org", server.url), {})  # noqa: S102
