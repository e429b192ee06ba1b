"""A measure over repeats."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple


class Spread(NamedTuple):
    mean: float
    low: float
    high: float


def spread(values: Iterable[float | None]) -> Spread | None:
    """The mean and the range of the values that there are."""
    known = [value for value in values if value is not None]
    if not known:
        return None
    low, high = min(known), max(known)
    # Rounding can put the mean of equal values outside them.
    return Spread(min(max(fmean(known), low), high), low, high)


def p_spread(log10_ps: Iterable[float | None]) -> Spread | None:
    """The mean of the p-values themselves, and their range, all as base-10 logarithms."""
    known = [value for value in log10_ps if value is not None]
    if not known:
        return None
    high = max(known)
    mean = high + math.log10(fmean(10 ** (value - high) for value in known))
    return Spread(mean, min(known), high)
