"""Download a model into the shared cache, and record which revision that was."""

from pathlib import Path

import msgspec

from modelshield.fingerprints import folder_digest
from modelshield.records import jsonl


class Fetched(msgspec.Struct):
    name: str
    folder: str
    revision: str


def read_fetched(path: Path) -> Fetched:
    return jsonl.read_one(path, Fetched)


def fetched_or_remote(record: Path | None, name: str) -> Fetched:
    """A model behind an API has no record of a download, and its URL stands for all of one."""
    return read_fetched(record) if record else Fetched(name, name, name)


def run(model: str, output: Path) -> None:
    from modelshield.models.hub import locate

    folder = locate(model)
    revision = folder_digest(folder) if Path(model).is_dir() else folder.name
    jsonl.write(output, [Fetched(model, str(folder.absolute()), revision)])
