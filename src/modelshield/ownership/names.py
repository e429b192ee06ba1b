"""The marks and attacks that there are, from the names of files: importing them loads torch."""

import pkgutil
from pathlib import Path
from typing import Literal


def _names(package: str) -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).with_name(package))])
    return [module.name.replace("_", "-") for module in modules]


MARKS, ATTACKS = _names("marks"), _names("attacks")
DEFAULT_MARK = "riga"


def module_of(package: Literal["marks", "attacks"], name: str) -> str:
    return f"{__package__}.{package}.{name.replace('-', '_')}"
