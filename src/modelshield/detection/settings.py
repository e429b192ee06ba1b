"""The levels and the threshold that tests are held to."""

from pathlib import Path

from pydantic import Field

from modelshield.settings import Settings

DEFAULT_ALPHA = 1e-6


class Threshold(Settings):
    """The rapid test's threshold: `value`, unless there are human texts to derive it from."""

    value: float = Field(default=0.11, ge=0)
    human_texts: list[Path] = []
    gamma: float | None = Field(default=None, ge=0)


class Detection(Settings):
    alpha: float = Field(default=DEFAULT_ALPHA, gt=0, lt=1)
    paper_alpha: float = Field(default=0.05, gt=0, lt=1)
    threshold: Threshold = Threshold()
    tokenizer: str | None = None
