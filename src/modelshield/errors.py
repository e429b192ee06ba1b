"""The one exception that users see as a message instead of a traceback."""

from pathlib import Path


class InputError(Exception):
    """Something that the user can put right: a file, a setting, a model's name."""


def bad_line(path: Path, line: int, cause: object) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")
