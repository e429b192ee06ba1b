"""Ways of turning evidence into bets. None is given a coin, and none looks past its own row."""

from collections.abc import Iterator

import numpy as np

from modelshield.detection.evidence import Evidence
from modelshield.detection.game import Floats

# How much each bettor trusts own answers, all answers, watermark words, and likelihoods.
_MIXES = np.array(
    [[0, 1, 0, 0], [0.15, 0.75, 0.1, 0], [0.6, 0.2, 0.2, 0], [0, 0, 0, 1], [0, 0.5, 0, 0.5]]
)
# How sharply a bettor favours the best draw, and the share of rows that it expects were stolen.
_STYLES = [(0.05, 1), (0.12, 1), (0.3, 1), (0.6, 1), (1.2, 1), (3, 1), (10, 1), (2, 0.15), (5, 0.6)]
# Nobody bets everything, or one wrong row would end the game.
_MOST_STAKED = 0.9999


def bettors(evidence: Evidence) -> Iterator[Floats]:
    """Each bettor's payout for each draw of each row. A row's payouts average 1."""
    draws = evidence.exists.sum(axis=0)
    kinds = len(evidence.scores)
    mixes = _MIXES[~_MIXES[:, kinds:].any(axis=1), :kinds]
    for mix in np.tensordot(mixes, _standardised(evidence), axes=1):
        score = np.where(evidence.exists, mix, -np.inf)
        score -= score.max(axis=0)
        for sharpness, stolen_share in _STYLES:
            odds = np.exp(sharpness * score)
            gain = min(stolen_share, _MOST_STAKED) * (draws * odds / odds.sum(axis=0) - 1)
            yield 1 + gain
            # Other answers may say too little about a row without its own to be worth a bet.
            yield 1 + gain * evidence.answered


def _standardised(evidence: Evidence) -> Floats:
    """Scores centred within their row, in units of their mean spread in the rows so far."""
    exists, draws = evidence.exists, evidence.exists.sum(axis=0)
    centred = (evidence.scores - evidence.scores.sum(axis=1, keepdims=True) / draws) * exists
    spread = np.abs(centred).sum(axis=1, keepdims=True) / draws
    for alike in (evidence.answered, ~evidence.answered):
        spread[..., alike] = spread[..., alike].cumsum(axis=-1) / np.arange(1, alike.sum() + 1)
    return np.asarray(centred / np.maximum(spread, 1e-9))
