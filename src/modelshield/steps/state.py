"""Folders for work in progress. Snakemake does not know them, so they outlive a failed job."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from modelshield.streams import digest


@contextmanager
def resumable(root: Path, *identity: object, keep: bool = False) -> Iterator[Path]:
    """The folder of the work that `identity` describes in full. A second copy of it waits."""
    folder = root / digest(*identity)
    with FileLock(folder.with_suffix(".lock")):
        folder.mkdir(exist_ok=True)
        yield folder
        if not keep:
            shutil.rmtree(folder)
