"""Attacks that train on less of the stolen text, or on other text as well."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from pydantic import PositiveInt

from modelshield.attacks import Attack, some_of
from modelshield.errors import InputError
from modelshield.records.datasets import Source
from modelshield.records.pairs import Pair
from modelshield.words import words


class Subset(Attack):
    """The paper's eta: the thief trains on a share of the replies, and the owner probes all."""

    name: str = "subset"

    def apply(self, stolen: Sequence[Pair], ratio: float, random: Random) -> list[Pair]:
        return [stolen[index] for index in some_of(len(stolen), ratio, random)]


class WithCleanRows(Attack):
    clean: Source
    # In words. Where clean answers are far longer than stolen ones, a share of rows misleads.
    longest_answer: PositiveInt | None = None

    @property
    def files(self) -> list[Path]:
        return [self.clean.file] if self.clean.file else []

    def clean_rows(self, count: int, stolen: Sequence[Pair], random: Random) -> list[Pair]:
        asked = {pair.question for pair in stolen}
        usable = [
            pair
            for pair in self.clean.load()
            if pair.answer
            and pair.question not in asked
            and not (self.longest_answer and len(words(pair.answer)) > self.longest_answer)
        ]
        if len(usable) < count:
            raise InputError(
                f"{self.title} needs {count:,} clean rows, but {self.clean.file or self.clean.hub} "
                f"has {len(usable):,} with an answer that fits and a question that was not stolen"
            )
        return random.sample(usable, count)


class Mix(WithCleanRows):
    """The paper's rho: the stolen rows are that share of all that the thief trains on."""

    name: str = "mix"
    stolen_rows: PositiveInt | None = None

    def apply(self, stolen: Sequence[Pair], ratio: float, random: Random) -> list[Pair]:
        rows = random.sample(stolen, min(len(stolen), self.stolen_rows or len(stolen)))
        rows += self.clean_rows(round(len(rows) / ratio) - len(rows), stolen, random)
        random.shuffle(rows)
        return rows


class CleanFinetune(WithCleanRows):
    """The thief's finished student is trained further, on these rows alone."""

    name: str = "clean-finetune"
    epochs: PositiveInt = 1

    def apply(self, stolen: Sequence[Pair], ratio: float, random: Random) -> list[Pair]:
        return self.clean_rows(max(1, round(ratio * len(stolen))), stolen, random)

    def check_can_be_followed(self) -> None:
        raise ValueError(f"{self.name} follows training, so it must be the last of a chain")
