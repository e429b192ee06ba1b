"""What a thief does to stolen replies before training on them. One file a family."""

from collections.abc import Sequence
from random import Random
from typing import Annotated

from pydantic import Field

from modelshield.plugins import Plugin
from modelshield.records.pairs import Pair

Ratio = Annotated[float, Field(gt=0, le=1)]


class Attack(Plugin):
    ratios: list[Ratio] = Field(min_length=1)

    def apply(self, stolen: Sequence[Pair], ratio: float, random: Random) -> list[Pair]:
        """The rows to train on. All chance must come from `random`."""
        raise NotImplementedError
