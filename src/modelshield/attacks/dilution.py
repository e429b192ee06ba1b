"""Attacks that train on less of the stolen text."""

from collections.abc import Sequence
from random import Random

from modelshield.attacks import Attack
from modelshield.records.pairs import Pair


class Subset(Attack):
    """The paper's eta: the thief trains on a share of the replies, and the owner probes all."""

    name: str = "subset"

    def apply(self, stolen: Sequence[Pair], ratio: float, random: Random) -> list[Pair]:
        kept = random.sample(range(len(stolen)), max(1, round(ratio * len(stolen))))
        return [stolen[index] for index in sorted(kept)]
