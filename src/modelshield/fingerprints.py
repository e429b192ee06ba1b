"""Digests of code and folders. As a rule's params, they make an edit rerun what it affects."""

import ast
import sys
from functools import cache
from pathlib import Path

from modelshield.streams import digest

_PACKAGE = Path(__file__).parent


@cache
def code_digest(*modules: str) -> str:
    """Changes with these modules and all that they import of this package, comments aside."""
    sources: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in sources:
            sources[module], imported = _parse(module)
            waiting += imported
    return digest({module: source for module, source in sources.items() if source})


def files_digest(pattern: str) -> str:
    """Changes with these files of the package."""
    return digest([file.read_text(encoding="utf-8") for file in sorted(_PACKAGE.glob(pattern))])


def folder_digest(folder: Path) -> str:
    """Changes when a file in the folder does, without reading gigabytes of weights."""
    files = sorted(file for file in folder.iterdir() if file.is_file())
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])


@cache
def _parse(module: str) -> tuple[str, list[str]]:
    file = _source_file(module)
    if file is None:
        return "", []
    tree = ast.parse(file.read_bytes())
    imported = [
        name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(_PACKAGE.name)
        for name in (str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names))
    ]
    return ast.unparse(tree), imported


def _source_file(module: str) -> Path | None:
    """Found without importing, since some of these modules load torch."""
    top, *rest = module.split(".")
    if top != _PACKAGE.name:
        return Path(str(sys.modules[module].__file__))
    stem = _PACKAGE.joinpath(*rest)
    return next((f for f in (stem / "__init__.py", stem.with_suffix(".py")) if f.is_file()), None)
