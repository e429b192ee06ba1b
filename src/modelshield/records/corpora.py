"""A file of human text, and how to read it."""

import codecs
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt, field_validator, model_validator

from modelshield.errors import InputError
from modelshield.records.pairs import read_texts
from modelshield.records.tables import UTF8
from modelshield.settings import Settings


class HumanText(Settings):
    file: Path
    encoding: str = UTF8
    # A field's name or, in a table without a header, a column's number.
    column: PositiveInt | str | None = None
    # What stands between each text and a label at its end, which is dropped.
    label_after: str | None = Field(default=None, min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _may_be_a_path(cls, entry: Any) -> Any:
        return {"file": entry} if isinstance(entry, str | Path) else entry

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not an encoding, such as latin-1") from None
        return UTF8 if codecs.lookup(encoding).name == "utf-8" else encoding

    def load(self) -> list[str]:
        texts = read_texts(self.file, self.column, self.encoding)
        if self.label_after is None:
            return texts
        for text in texts:
            if self.label_after not in text:
                cause = f"there is no {self.label_after!r} in {text[:60]!r}"
                raise InputError(f"{self.file}: `label_after` is set, but {cause}")
        return [text.rpartition(self.label_after)[0].strip() for text in texts]
