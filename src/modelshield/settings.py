"""The base of every group of settings. Each group lives beside the code that it configures."""

from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

# Names become folders and wildcards of the workflow.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=80)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def explain(error: ValidationError, name: Callable[[str], str] = str) -> str:
    """The first fault, with the key that has it, spelt by `name`."""
    # A misspelt key also leaves a required one missing, and the misspelling is the cause.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        cause = "there is no such setting"
    elif fault["type"] != "value_error" and not isinstance(fault["input"], dict):
        cause += f", but it is {fault['input']!r}"
    return f"{name(key.removeprefix('.'))}: {cause}" if key else cause
