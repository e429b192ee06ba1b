"""Ways of turning evidence into bets. None is given a coin, and none looks past its own row."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from modelshield.detection.evidence import Evidence
from modelshield.detection.game import Floats


class _Style(NamedTuple):
    # How sharply a bettor favours the best draw.
    sharpness: float
    # The score at which a row is as likely stolen as not. The fewer were stolen, the higher it is.
    bar: float = -inf
    # Nobody bets everything, or one wrong row would end the game.
    stake: float = 0.9999
    # Other answers may say too little about a row without its own to be worth a bet.
    needs_answer: bool = False


# For a suspect that recalls every row faintly, every row clearly, some rows, or the probed ones.
_FAINT = [_Style(0.05), _Style(0.15), _Style(0.3), _Style(0.5)]
_CLEAR = [_Style(0.8, stake=0.95), _Style(1.3, stake=0.98), _Style(2.2), _Style(10)]
_PARTIAL = [_Style(0.8, 2), _Style(1.3, 1), _Style(2, 2), _Style(1.3, 3), _Style(1.3, 5)]
_PROBED = [
    _Style(sharpness, bar, needs_answer=True)
    for sharpness, bar in [(0.8, -inf), (2, 0), (2, 3), (4, -inf), (10, -inf)]
]
# Keyed by how much they trust own answers, all answers, watermark words, and likelihoods.
_STYLES = {
    (0, 1, 0, 0): _FAINT + _CLEAR + _PARTIAL + _PROBED,
    (0.6, 0.4, 0.1, 0): _CLEAR + _PROBED,
    (0, 0, 0, 1): _FAINT + _CLEAR + _PARTIAL,
    (0, 0.5, 0, 0.5): _FAINT + _CLEAR + _PARTIAL + _PROBED,
}


def bettors(evidence: Evidence) -> Iterator[Floats]:
    """Each bettor's payout for each draw of each row. A row's payouts average 1."""
    exists, standardised = evidence.exists, _standardised(evidence)
    draws, kinds = exists.sum(axis=0), len(standardised)
    for mix, styles in _STYLES.items():
        if any(mix[kinds:]):
            continue
        score = np.where(exists, np.tensordot(mix[:kinds], standardised, axes=1), -inf)
        best = score.max(axis=0)
        for sharpness, bar, stake, needs_answer in styles:
            # The odds that this draw was served and stolen, plus those that the row was not stolen.
            top = np.maximum(best, bar)
            odds = np.exp(sharpness * (score - top)) + np.exp(sharpness * (bar - top)) * exists
            gain = stake * (draws / odds.sum(axis=0) * odds - 1)
            yield 1 + (gain * evidence.answered if needs_answer else gain)


def _standardised(evidence: Evidence) -> Floats:
    """Scores above the mean of the rows so far, in units of the spread within those rows."""
    exists, sizes = evidence.exists, evidence.sizes
    draws = exists.sum(axis=0)

    def in_row(values: Floats) -> Floats:
        return np.asarray((values * exists).sum(axis=-2, keepdims=True) / draws)

    def so_far(values: Floats) -> Floats:
        means = in_row(values)
        for alike in (evidence.answered, ~evidence.answered):
            means[..., alike] = means[..., alike].cumsum(axis=-1) / np.arange(1, alike.sum() + 1)
        return means

    scores = evidence.scores.copy()
    own, anywhere, *_ = scores
    # Chance matches grow with a draw's size, so what the suspect never says counts against it.
    anywhere -= sizes * so_far(anywhere) / so_far(sizes)
    for overlap in (own, anywhere):
        overlap /= (sizes + 4) ** 0.35
    spread = so_far(np.abs(scores - in_row(scores))) * np.sqrt(draws / np.maximum(draws - 1, 1))
    return np.asarray((scores - so_far(scores)) / np.maximum(spread, 1e-9))
