"""A memory on disk for work that must not be done twice."""

from pathlib import Path
from typing import Any

import msgspec

from modelshield.records import jsonl


class _Entry(msgspec.Struct):
    key: str
    value: Any


class Journal:
    """Values by key, each on disk from the moment it is put. The caller holds a lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        entries = jsonl.read(path, _Entry) if path.exists() else []
        self.known: dict[str, Any] = {entry.key: entry.value for entry in entries}

    def keep(self, key: str, value: Any, *, sync: bool = False) -> Any:
        """Record the value unless the key has one, and return the one on record."""
        if key not in self.known:
            jsonl.append(self._path, [_Entry(key, value)], sync=sync)
            self.known[key] = value
        return self.known[key]
