"""The twin test: whether a suspect depends on replies that were served, and through whom."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from modelshield.detection.bettors import bettors
from modelshield.detection.evidence import weigh
from modelshield.detection.game import log_evidence
from modelshield.detection.lineup import answers_by_question, countable, has_twins, line_up
from modelshield.detection.paper import Rapid, draw_scores, rapid_test
from modelshield.detection.scores import Length
from modelshield.detection.settings import DEFAULT_ALPHA, PAPER_THRESHOLD
from modelshield.records.ledger import Row
from modelshield.records.pairs import Pair


class Verdict(msgspec.Struct):
    verdict: Literal["imitation", "no evidence", "untestable"]
    # Corrected for the number of tests, as are the clients' own.
    log10_p: float
    client: str | None
    rows: int
    paper: Rapid | None
    alpha: float
    tests: int
    # Each client that is accused, with its log10 p, the strongest first.
    accused: dict[str, float]


def judge(
    ledger: Sequence[Row],
    answers: Sequence[Pair],
    *,
    alpha: float = DEFAULT_ALPHA,
    client: str | None = None,
    threshold: float = PAPER_THRESHOLD,
    length: Length | None = None,
) -> Verdict:
    """Test one client, or each of them and the pool of all."""
    rows = countable(ledger)
    lineup = line_up(rows, answers_by_question(answers))
    answered = lineup.answered
    word_scores = draw_scores(lineup, length)
    in_scope = [index for index, row in enumerate(rows) if client in (None, row.client)]

    games: dict[str | None, list[int]] = defaultdict(list)
    for index in in_scope:
        if has_twins(rows[index]):
            games[rows[index].client].append(index)
    pool = sorted(index for game in games.values() for index in game)
    if len(games) > 1:
        games[None] = pool
    correction = math.log10(len(games) or 1)

    log10_p: dict[str | None, float] = {}
    if games:
        evidence = weigh(lineup, word_scores)
        served = np.array([row.served for row in rows])
        for name, game in games.items():
            won = log_evidence(bettors(evidence.of(game)), served[game]) / math.log(10)
            log10_p[name] = min(0.0, correction - won)
    level = math.log10(alpha)
    strongest = min(log10_p.values(), default=0.0)
    accused = {
        name: value
        for name, value in sorted(log10_p.items(), key=lambda entry: entry[1])
        if name is not None and value <= level
    }
    best_case = correction - sum(math.log10(len(rows[i].draws)) for i in pool if answered[i])

    probed = [index for index in in_scope if answered[index]]
    has_words = any(draw.words for index in probed for draw in rows[index].draws)
    served_scores = [word_scores[index][rows[index].served] for index in probed]
    return Verdict(
        verdict=(
            "imitation"
            if strongest <= level
            else "untestable"
            if best_case > level
            else "no evidence"
        ),
        log10_p=strongest,
        client=next(iter(accused), None),
        rows=len(probed),
        paper=rapid_test(served_scores, threshold) if has_words else None,
        alpha=alpha,
        tests=len(games),
        accused=accused,
    )
