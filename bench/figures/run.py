"""What one suite measured, and where."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Self

from suites.corpus import KINDS, Sample

# The name of the input of a suite that makes its own.
GENERATED = "generated"


@dataclass
class Run:
    machine: dict[str, str]
    versions: dict[str, str] = field(default_factory=dict)
    files: dict[str, Sample] = field(default_factory=dict)
    # For each file, bytes or seconds by `CASE/QUANTITY`.
    values: dict[str, dict[str, float]] = field(default_factory=dict)
    # For each file whose values are incomplete, the reason.
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    def names(self, data: str) -> list[str]:
        """The files that `data` stands for: all those of a kind, or one by its name."""
        if data in KINDS:
            return [name for name, sample in self.files.items() if sample.kind == data]
        return [data] if data == GENERATED or data in self.files else []

    def to_json(self) -> dict[str, Any]:
        files = {name: [sample.kind, sample.sha256] for name, sample in self.files.items()}
        return {key: value for key, value in (vars(self) | {"files": files}).items() if value}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        files = {name: Sample(*sample) for name, sample in fields.get("files", {}).items()}
        return replace(cls(**fields), files=files)

    def dumps(self) -> str:
        """JSON with a line for each entry of a field, so that a file's values stay together."""
        fields = []
        for name, entries in self.to_json().items():
            lines = (f"    {json.dumps({key: value})[1:-1]}" for key, value in entries.items())
            fields.append(f'  "{name}": {{\n' + ",\n".join(lines) + "\n  }")
        return "{\n" + ",\n".join(fields) + "\n}\n"
