"""The twin test: whether a suspect depends on replies that were served, and through whom."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from modelshield.detection.bettors import bettors
from modelshield.detection.docket import Docket
from modelshield.detection.evidence import Evidence, weigh
from modelshield.detection.game import log_evidence
from modelshield.detection.lineup import has_twins, row_key
from modelshield.detection.paper import Contrast, Rapid, draw_scores, rapid_test
from modelshield.detection.scores import Length
from modelshield.detection.settings import DEFAULT_ALPHA, PAPER_THRESHOLD
from modelshield.records.ledger import Row
from modelshield.records.pairs import Pair
from modelshield.records.testimony import Testimony


class Account(msgspec.Struct):
    requests: int
    # Those that open a conversation and have twins that differ.
    testable: int
    log10_p: float


class Verdict(msgspec.Struct):
    verdict: Literal["imitation", "no evidence", "untestable"]
    # Corrected for the number of tests, as is each client's own.
    log10_p: float
    client: str | None
    rows: int
    paper: Rapid | None
    alpha: float
    tests: int
    # Both with the strongest evidence first.
    accused: list[str]
    clients: dict[str, Account]
    # The paper's KS tests, by control.
    ks: dict[str, Contrast] = {}
    # Where a live suspect's answers were saved, to recompute this verdict from.
    answers_file: str | None = None


def judge(
    ledger: Sequence[Row],
    answers: Sequence[Pair],
    *,
    alpha: float = DEFAULT_ALPHA,
    client: str | None = None,
) -> Verdict:
    """Test one client, or each of them and the pool of all."""
    return hear(Docket(ledger, client), [Testimony(answers)], alpha)


def hear(
    docket: Docket,
    rounds: Sequence[Testimony],
    alpha: float,
    threshold: float = PAPER_THRESHOLD,
    length: Length | None = None,
) -> Verdict:
    rows, lineup = docket.seat(rounds)
    word_scores = draw_scores(lineup, length)
    covered = [index for index, row in enumerate(rows) if docket.covers(row)]
    betting = [index for index in covered if has_twins(rows[index])]
    correction = math.log10(docket.tests or 1)
    log10_p: dict[str | None, float] = {}
    if betting:
        known = {key: value for part in rounds for key, value in part.likelihoods.items()}
        likelihoods = [known.get(row_key(row)) for row in rows] if known else None
        won = _play(rows, betting, weigh(lineup, word_scores, likelihoods), docket.tests > 1)
        log10_p = {name: min(0.0, correction - value) for name, value in won.items()}

    level, answered = math.log10(alpha), lineup.answered
    strongest = min(log10_p.values(), default=0.0)
    # Answers to fresh probes bear on every row.
    any_row = any(part.fresh for part in rounds)
    most = sum(
        math.log10(len(rows[index].draws)) for index in betting if any_row or answered[index]
    )
    unproven: Literal["no evidence", "untestable"] = (
        "untestable" if correction - most > level else "no evidence"
    )
    clients = {
        name: Account(docket.requests[name], docket.testable[name], log10_p.get(name, 0.0))
        for name in sorted(docket.requests, key=lambda name: (log10_p.get(name, 0.0), name))
    }
    accused = [name for name, account in clients.items() if account.log10_p <= level]
    probed = [index for index in covered if answered[index]]
    has_words = any(draw.words for index in probed for draw in rows[index].draws)
    served_scores = [word_scores[index][rows[index].served] for index in probed]
    return Verdict(
        verdict="imitation" if strongest <= level else unproven,
        log10_p=strongest,
        client=accused[0] if accused else None,
        rows=len(probed),
        paper=rapid_test(served_scores, threshold) if has_words else None,
        alpha=alpha,
        tests=docket.tests,
        accused=accused,
        clients=clients,
    )


def _play(
    rows: list[Row], betting: list[int], evidence: Evidence, pooled: bool
) -> dict[str | None, float]:
    """The log10 of the wealth won on each client's rows, and under None on all of them."""
    games: dict[str | None, list[int]] = defaultdict(list, {None: betting} if pooled else {})
    for index in betting:
        games[rows[index].client].append(index)
    served = np.array([row.served for row in rows])
    return {
        name: log_evidence(bettors(evidence.of(game)), served[game]) / math.log(10)
        for name, game in games.items()
    }
