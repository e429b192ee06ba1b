"""Giving a container or a conda environment the package's dependencies, and then its code."""

import shlex
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from modelshield.files import atomic
from modelshield.scaffold import PACKAGE, PROJECT
from modelshield.settings import Settings
from modelshield.streams import digest

_SCRATCH = Path(".snakemake/modelshield")
_LOCK = PROJECT / "requirements.lock"


class Container(Settings):
    # A ready image: a file, a sandbox folder or a URL. Without one, the workflow builds its own.
    image: str | None = None
    # Values for the `%arguments` of containers/models.def.
    build_arguments: dict[str, str] = {}

    @property
    def build_options(self) -> list[str]:
        arguments = {"PROJECT": PROJECT} | self.build_arguments
        return [f"--build-arg={name}={value}" for name, value in arguments.items()]


def image_digest(definition: Path) -> str:
    return digest(definition.read_text(), _versions_digest())


def conda_environment(base: Path) -> Path:
    """`base` with the dependencies. Snakemake makes a new environment when this text changes."""
    environment = yaml.safe_load(base.read_text())
    pip = [f"--constraint {_LOCK.as_uri()}", *_project()["dependencies"]]
    environment["dependencies"].append({"pip": pip})
    text = f"# Versions: {_versions_digest()}\n{yaml.safe_dump(environment)}"
    return _write_once(_SCRATCH.absolute() / f"{digest(text)}.yaml", text)


def code_path() -> Path:
    """A folder for PYTHONPATH that holds this package alone. The package's own parent may be a
    site-packages, whose torch would hide the environment's."""
    metadata = f"Name: {PACKAGE.name}\nVersion: {_project()['version']}\n"
    folder = _SCRATCH.absolute() / digest(str(PACKAGE), metadata)
    _write_once(folder / f"{PACKAGE.name}.dist-info/METADATA", metadata)  # for importlib.metadata
    with suppress(FileExistsError):
        (folder / PACKAGE.name).symlink_to(PACKAGE)
    return folder


def bind_options(folders: Iterable[Path]) -> str:
    """Show a container these folders, where links lead too. It has the working folder already."""
    paths = {
        path
        for folder in [PACKAGE, *folders]
        if folder.is_dir()
        for path in (folder.absolute(), folder.resolve())
        if ".." not in path.parts and not path.is_relative_to(Path.cwd())
    }
    return shlex.join(f"--bind={path}" for path in sorted(paths))


def _versions_digest() -> str:
    return digest(_project()["dependencies"], _LOCK.read_text())


def _project() -> Any:
    return tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]


def _write_once(file: Path, text: str) -> Path:
    """Every job reads the workflow anew, many at a time."""
    if not file.exists():
        with atomic(file) as draft:
            draft.write_text(text)
    return file
