"""The base of every group of settings. Each group lives beside the code that it configures."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

# Names become folders and wildcards of the workflow.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=80)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
