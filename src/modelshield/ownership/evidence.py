"""The twin test on a key's coins.

A mark has two candidates for each bit, and a reading of a suspect is one margin a bit: how much
it prefers the second candidate to the first. Nothing that makes a reading has seen the coins.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from modelshield.detection.game import Floats, log_evidence

Coins = NDArray[np.int64]

# The share of its wealth that each bettor puts on the candidate that the suspect prefers.
_STAKES = (0.25, 0.5, 0.75, 0.999)


def decided(margins: Floats) -> NDArray[np.intp]:
    """The bits to bet on, the clearest first. Ties and NaNs are left out."""
    bits = np.flatnonzero(np.abs(margins) > 0)
    return bits[np.argsort(-np.abs(margins[bits]), kind="stable")]


def agreeing(margins: Floats, coins: Coins) -> int:
    return int(np.where(coins, margins > 0, margins < 0).sum())


def log10_p(margins: Floats, coins: Coins) -> float:
    bits = decided(margins)
    if not len(bits):
        return 0.0
    return min(0.0, -log_evidence(_bettors(np.sign(margins[bits])), coins[bits]) / math.log(10))


def combine(log10_ps: list[float], rank: int) -> float:
    """One p-value from several, however they depend on each other (Rüger's inequality): the
    `rank`-th smallest of n, times n / rank. The rank must be chosen beforehand."""
    return min(0.0, sorted(log10_ps)[rank - 1] + math.log10(len(log10_ps) / rank))


def _bettors(signs: Floats) -> Iterator[Floats]:
    for stake in _STAKES:
        yield np.stack([1 - stake * signs, 1 + stake * signs])
