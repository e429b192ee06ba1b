"""How often a test accused, with the uncertainty of that count."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from scipy.stats import binomtest


class Rate(NamedTuple):
    accused: int
    trials: int
    # Clopper and Pearson's 95% interval.
    low: float
    high: float

    def __str__(self) -> str:
        share, low, high = (f"{100 * x:.3g}%" for x in (self.accused / self.trials, *self[2:]))
        return f"{self.accused:,} of {self.trials:,}: {share} ({low} to {high})"


def rate(log10_ps: Sequence[float], level: float) -> Rate:
    accused = sum(log10_p <= math.log10(level) for log10_p in log10_ps)
    return Rate(accused, len(log10_ps), *binomtest(accused, len(log10_ps)).proportion_ci())
