"""An innocent model judged again and again, as if other draws had been served."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from modelshield.detection.bettors import bettors
from modelshield.detection.docket import Docket
from modelshield.detection.evidence import weigh
from modelshield.detection.game import log_evidence
from modelshield.detection.lineup import Lineup
from modelshield.detection.paper import draw_scores, ks_test, rapid_test
from modelshield.detection.scores import Length
from modelshield.records.ledger import Row
from modelshield.records.pairs import Pair
from modelshield.records.testimony import Testimony

TWINS, RAPID, KS = "Twin test", "Rapid test", "KS test against the base model"


def retossed(
    ledger: Sequence[Row],
    answers: Sequence[Pair],
    control: Sequence[Pair] | None,
    threshold: float,
    tosses: int,
    random: Generator,
    length: Length | None = None,
) -> dict[str, list[float]]:
    """Each test's log10 p for each set of coins. The ledger is one client's."""
    docket = Docket(ledger)
    rows, lineup = docket.rows, docket.seat(Testimony(answers))
    coins = random.integers([len(row.draws) for row in rows], size=(tosses, len(rows)))
    found = {}
    if betting := docket.betting:
        bets = list(bettors(weigh(lineup, draw_scores(lineup)).of(betting)))
        found[TWINS] = [-log_evidence(bets, served[betting]) / math.log(10) for served in coins]
    if any(draw.words for row in rows for draw in row.draws):
        own = _served(lineup, length, coins.tolist())
        found[RAPID] = [rapid_test(served, threshold).rapid_log10_p for served in own]
        if control:
            theirs = _served(docket.seat(Testimony(control)), length, coins.tolist())
            found[KS] = [ks_test(*pair).log10_p for pair in zip(own, theirs, strict=True)]
    return found


def _served(lineup: Lineup, length: Length | None, coins: list[list[int]]) -> list[list[float]]:
    scores, rows = draw_scores(lineup, length), np.flatnonzero(lineup.answered).tolist()
    return [[scores[row][served[row]] for row in rows] for served in coins]
