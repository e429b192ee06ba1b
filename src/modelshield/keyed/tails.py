"""Upper tails of null distributions, as log10 p. Each is exact or a proven bound, however small."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

LN10 = math.log(10)
# Bentkus and Dzindzalieva: no sum of fair signs has a tail above the normal's times this.
_SIGNS_OVER_NORMAL = 3.18


def binomial_tail(hits: int, trials: int, chance: float) -> float:
    """Of at least `hits` among independent trials."""
    return float(binomial_tails(trials, chance)[hits])


@lru_cache(maxsize=1024)
def binomial_tails(trials: int, chance: float) -> NDArray[np.float64]:
    """`binomial_tail` for every number of hits from 0 to `trials`."""
    hits = np.arange(trials + 1)
    factorials = np.log(np.maximum(hits, 1)).cumsum()
    masses = factorials[-1] - factorials - factorials[::-1]
    masses += hits * math.log(chance) + hits[::-1] * math.log1p(-chance)
    tails: NDArray[np.float64] = np.logaddexp.accumulate(masses[::-1])[::-1]
    return np.asarray((tails - tails[0]) / LN10)


def gamma_tail(total: ArrayLike, terms: ArrayLike) -> NDArray[np.float64]:
    """Of a sum of so many independent standard exponentials, at least one, reaching `total`."""
    from scipy.special import gammaincc, gammaln

    x, n = np.asarray(total, dtype=np.float64), np.asarray(terms, dtype=np.float64)
    direct = gammaincc(n, x)
    with np.errstate(divide="ignore", invalid="ignore"):
        # Where floats end, the tail's series is bounded by a geometric one, which it nearly is.
        far = (n - 1) * np.log(x) - x - gammaln(n) - np.log1p((1 - n) / x)
        return np.asarray(np.where(direct > 1e-300, np.log(direct), far) / LN10)


def signs_tail(total: float, squares: float) -> float:
    """Of weights, whose squares add up to `squares`, reaching `total` under fair random signs."""
    from scipy.special import log_ndtr

    if total <= 0:
        return 0.0
    z = total / math.sqrt(squares)
    return min(-z * z / 2, math.log(_SIGNS_OVER_NORMAL) + float(log_ndtr(-z))) / LN10
