"""What the installed wheel holds."""

import importlib.metadata
from pathlib import Path

ROOT = Path(__file__).parents[3]


def test_it_carries_our_licences_and_those_of_embedded_code() -> None:
    files = {file.name: file for file in importlib.metadata.files("apexz")}
    for path in ["LICENSE-APACHE", "LICENSE-MIT", "licenses/THIRD-PARTY.txt"]:
        assert files[Path(path).name].read_binary() == (ROOT / path).read_bytes()


def test_the_example_in_its_description_runs() -> None:
    description = importlib.metadata.metadata("apexz")["Description"]
    exec(description.split("```python\n")[1].split("```")[0], {})  # noqa: S102
