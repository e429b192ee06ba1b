"""What a thief does to hide a theft. One file a family."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Annotated, Self

from pydantic import Field, SerializeAsAny, field_validator

from modelshield.plugins import Plugin
from modelshield.records.pairs import Pair

Ratio = Annotated[float, Field(gt=0, le=1)]


def attack_key(title: str, ratio: float) -> str:
    return f"{title}-{ratio!r}"


class Attack(Plugin):
    ratios: list[Ratio] = Field(min_length=1)
    # The attack whose rows this one is given, in place of the replies as they were served.
    after: SerializeAsAny["Attack | None"] = None

    def apply(self, stolen: Sequence[Pair], ratio: float, random: Random) -> list[Pair]:
        """The rows to train on. All chance must come from `random`."""
        raise NotImplementedError

    @property
    def files(self) -> list[Path]:
        """What `apply` reads, so that the workflow repeats it when they change."""
        return []

    @property
    def own_title(self) -> str:
        return super().title

    @property
    def title(self) -> str:
        if self.after and not self.label:
            return f"{self.after.key}-then-{self.own_title}"
        return self.own_title

    @property
    def key(self) -> str:
        """Its name in paths, for an attack that has one ratio."""
        (ratio,) = self.ratios
        return attack_key(self.title, ratio)

    @property
    def chain(self) -> list["Attack"]:
        """The attacks before this one, first to last, and then itself."""
        return [*(self.after.chain if self.after else []), self]

    def at_each_ratio(self) -> list[Self]:
        """Adding a ratio must leave the jobs of the others as they were."""
        return [self.model_copy(update={"ratios": [ratio]}) for ratio in self.ratios]

    def check_can_be_followed(self) -> None:
        if len(self.ratios) > 1:
            raise ValueError("an earlier attack of a chain has one ratio")

    @field_validator("after")
    @classmethod
    def _can_follow(cls, after: "Attack | None") -> "Attack | None":
        if after:
            after.check_can_be_followed()
        return after


def some_of(count: int, ratio: float, random: Random) -> list[int]:
    """That share of so many positions, and at least one, in order."""
    return sorted(random.sample(range(count), max(1, round(ratio * count))))
