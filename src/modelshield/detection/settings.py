"""The levels and the threshold that tests are held to."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from modelshield.records.corpora import HumanText
from modelshield.settings import Settings

DEFAULT_ALPHA = 1e-6
PAPER_THRESHOLD = 0.11

Level = Annotated[float, Field(gt=0, lt=1)]


class Threshold(Settings):
    """The rapid test's threshold: `value`, unless there are human texts to derive it from."""

    value: float = Field(default=PAPER_THRESHOLD, ge=0)
    human_texts: list[HumanText] = []
    gamma: float | None = Field(default=None, ge=0)

    @property
    def files(self) -> list[Path]:
        return [corpus.file for corpus in self.human_texts]


class Detection(Settings):
    alpha: Level = DEFAULT_ALPHA
    paper_alpha: Level = 0.05
    threshold: Threshold = Threshold()
    tokenizer: str | None = None
