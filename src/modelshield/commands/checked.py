"""Turning options into settings."""

from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from modelshield.errors import InputError
from modelshield.settings import Settings, explain

Kind = TypeVar("Kind", bound=Settings)


def from_options(kind: type[Kind], /, **options: object) -> Kind:
    """Settings from the options that were given, or a message that names the wrong option."""
    try:
        return kind.model_validate({k: v for k, v in options.items() if v is not None})
    except ValidationError as error:
        raise InputError(explain(error, lambda key: f"--{key.replace('_', '-')}")) from None


def require_different(**files: Path | None) -> None:
    """The files are named by their options."""
    given = [file.resolve() for file in files.values() if file]
    if len(set(given)) < len(given):
        *options, last = (f"--{option}" for option in files)
        raise InputError(f"{', '.join(options)} and {last} must be different files")
