"""Writing an experiment folder from the files that come with the package."""

import shutil
from pathlib import Path

from modelshield.errors import InputError

PACKAGE = Path(__file__).resolve().parent
# A wheel has a copy of the repository's files inside the package. A checkout has the originals.
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]

_PARTS = ["Snakefile", "config", "containers/models.def", "envs", "slurm", "workflow"]


def init(directory: Path) -> None:
    """Write what Snakemake needs into `directory`, or nothing if a file is in the way."""
    files = [
        path.relative_to(PROJECT)
        for part in _PARTS
        for path in [PROJECT / part, *sorted((PROJECT / part).rglob("*"))]
        if path.is_file() and "__pycache__" not in path.parts
    ]
    for file in files:
        if (directory / file).exists() or (directory / file).is_symlink():
            raise InputError(
                f"{directory / file} exists, so nothing was written. Use a new folder."
            )
    try:
        for file in files:
            (directory / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(PROJECT / file, directory / file)
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}") from None
