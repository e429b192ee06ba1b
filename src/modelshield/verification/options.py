"""The settings of a verification. Each is an option of `modelshield verify`."""

from pathlib import Path

from pydantic import NonNegativeFloat, PositiveInt

from modelshield.detection.settings import DEFAULT_ALPHA, PAPER_THRESHOLD, Level
from modelshield.models.interface import ApiLimits
from modelshield.probing import Probe
from modelshield.records.pairs import Columns


class Options(Probe, ApiLimits):
    client: str | None = None
    alpha: Level = DEFAULT_ALPHA
    budget: PositiveInt = 2000
    probes: Path | None = None
    save: Path | None = None
    base: str | None = None
    legitimate: str | None = None
    threshold: NonNegativeFloat = PAPER_THRESHOLD
    tokenizer: str | None = None
    question_column: str | None = None
    answer_column: str | None = None

    @property
    def columns(self) -> Columns:
        return Columns(question=self.question_column, answer=self.answer_column)
