"""How much a thief must have taken, and how much it must be asked, to be caught."""

import math
from collections.abc import Iterator, Sequence
from random import Random
from statistics import median

import msgspec

from modelshield.calibration.ledgers import with_fewer_draws
from modelshield.detection.docket import Docket
from modelshield.detection.verdict import hear, judge
from modelshield.records.ledger import Row
from modelshield.records.pairs import Pair
from modelshield.records.testimony import Testimony

_FEWEST_PROBES = 5


class Needs(msgspec.Struct):
    draws: int
    log10_p: float
    # The median log10 p from so many random probes, up to the first number that is enough.
    by_probes: list[tuple[int, float]]


def needs(
    ledger: Sequence[Row], answers: Sequence[Pair], alpha: float, orders: int, random: Random
) -> Iterator[Needs]:
    """For 2, 4, 8 ... draws, and the ledger's own number. No orders means no curve of probes."""
    most = max(len(row.draws) for row in ledger)
    for draws in [*(count for count in (2, 4, 8) if count < most), most]:
        rows = with_fewer_draws(ledger, draws, random)
        curve = list(_by_probes(rows, answers, alpha, orders, random)) if orders else []
        yield Needs(draws, judge(rows, answers).log10_p, curve)


def least_enough(curve: Sequence[tuple[int, float]], alpha: float) -> int | None:
    """The least amount from which on every measured one reaches the level."""
    too_few = max((amount for amount, p in curve if p > math.log10(alpha)), default=0)
    return min((amount for amount, _ in curve if amount > too_few), default=None)


def _by_probes(
    ledger: Sequence[Row], answers: Sequence[Pair], alpha: float, orders: int, random: Random
) -> Iterator[tuple[int, float]]:
    docket = Docket(ledger)
    questions = list(dict.fromkeys(pair.question for pair in answers))

    def log10_p(probes: int) -> float:
        asked = set(random.sample(questions, probes))
        given = [pair for pair in answers if pair.question in asked]
        return hear(docket, Testimony(given), alpha).log10_p

    probes, typical = 0, 0.0
    while probes < len(questions) and typical > math.log10(alpha):
        probes = min(len(questions), max(_FEWEST_PROBES, round(probes * math.sqrt(2))))
        typical = median(log10_p(probes) for _ in range(orders))
        yield probes, typical
