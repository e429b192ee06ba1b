"""An exact test for a key that makes independent choices."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Far above all the mass that floats can lose to underflow, so rounding never lowers a p-value.
_SMALLEST_P = 1e-280


@dataclass(frozen=True)
class Outcome:
    """What one of the key's choices scored on some text, and what it might have scored."""

    score: int
    # The probability of each score from 0 up, over the random key, for that same text.
    chances: NDArray[np.float64]


def log10_tail(outcomes: Iterable[Outcome]) -> float:
    """How likely a random key is to score so much in all.

    The text is held fixed, so its style, its length and its repetitions cannot bias the result.
    """
    total, chances = 0, np.ones(1)
    for outcome in outcomes:
        total += outcome.score
        chances = np.convolve(chances, outcome.chances)
    return min(0.0, math.log10(chances[total:].sum() + _SMALLEST_P))
