"""The paper's two tests. Neither controls false accusations, so neither gives the verdict."""

import math
import sys
from collections.abc import Sequence
from statistics import fmean, stdev

import msgspec
from scipy import special

from modelshield.detection.lineup import Lineup
from modelshield.detection.scores import Answers, Length, top_scores

_SMALLEST_EXACT_P = 1e-290


class Rapid(msgspec.Struct):
    asws: float
    ws: float
    k: int
    threshold: float
    # 0 when it is below the smallest float; the logarithm is never cut off.
    rapid_p: float
    rapid_log10_p: float


class Contrast(msgspec.Struct):
    statistic: float
    log10_p: float
    # The test is two-sided, so a suspect with fewer watermark words than its control fails it too.
    suspect_is_higher: bool


def draw_scores(lineup: Lineup, length: Length | None = None) -> list[list[float]]:
    """For each row, the score of the suspect's answers against each draw's own words."""
    scores = [[0.0] * len(draws) for draws in lineup.draws]
    for topic in lineup.topics:
        if topic.answers and any(draw.words for row in topic.rows for draw in lineup.draws[row]):
            answers = Answers(topic.answers, length)
            for row in topic.rows:
                scores[row] = [answers.score(draw.words or ()) for draw in lineup.draws[row]]
    return scores


def rapid_test(scores: Sequence[float], threshold: float) -> Rapid:
    """A one-sided t-test of the top k scores against the threshold."""
    top = top_scores(scores)
    log10_p = 0.0
    if len(top) > 1:
        # Equal scores have no spread; this keeps their t finite.
        spread = max(stdev(top), sys.float_info.epsilon)
        t = (fmean(top) - threshold) / spread * math.sqrt(len(top))
        log10_p = _log_t_tail(t, len(top) - 1) / math.log(10)
    return Rapid(fmean(scores), fmean(top), len(top), threshold, 10**log10_p, log10_p)


def ks_test(suspect: Sequence[float], control: Sequence[float]) -> Contrast:
    """Equations 5 and 6."""
    from scipy.stats import ks_2samp  # takes longer to import than a small verdict takes

    result = ks_2samp(suspect, control)
    statistic = float(result.statistic)
    if result.pvalue > _SMALLEST_EXACT_P:
        log_p = math.log(result.pvalue)
    else:
        size = len(suspect) * len(control) / (len(suspect) + len(control))
        log_p = math.log(2) - 2 * size * statistic**2  # the tail of Kolmogorov's distribution
    return Contrast(statistic, log_p / math.log(10), fmean(suspect) > fmean(control))


def _log_t_tail(t: float, freedom: int) -> float:
    p = float(special.stdtr(freedom, -t))
    if p > _SMALLEST_EXACT_P:
        return math.log(p)
    # Half the incomplete beta function, as a series whose logarithm can be taken term by term.
    a, x = freedom / 2, freedom / (freedom + t * t)
    series = special.hyp2f1(a + 0.5, 1, a + 1, x)
    front = a * math.log(x) + math.log1p(-x) / 2 - math.log(2 * a) - special.betaln(a, 0.5)
    return float(front + math.log(series))
