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
from modelshield.detection.lineup import answers_by_question, line_up, row_key
from modelshield.detection.paper import Contrast, Rapid, draw_scores, rapid_test
from modelshield.detection.scores import Length
from modelshield.detection.settings import DEFAULT_ALPHA, PAPER_THRESHOLD
from modelshield.errors import InputError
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
    return hear(Docket(ledger, client), Testimony(answers), alpha)


def hear(
    docket: Docket,
    testimony: Testimony,
    alpha: float,
    threshold: float = PAPER_THRESHOLD,
    length: Length | None = None,
) -> Verdict:
    rows, betting, lineup = docket.rows, docket.betting, docket.seat(testimony)
    word_scores = draw_scores(lineup)
    tests = docket.tests * (testimony.stages or 1)
    correction = math.log10(tests or 1)
    log10_p: dict[str | None, float] = {}
    if betting:
        known = testimony.likelihoods
        likelihoods = [_likelihoods(row, known) for row in rows] if known else None
        won = _play(rows, betting, weigh(lineup, word_scores, likelihoods), docket.tests > 1)
        log10_p = {name: min(0.0, correction - value) for name, value in won.items()}

    level, answered = math.log10(alpha), lineup.answered
    strongest = min(log10_p.values(), default=0.0)
    # Answers to fresh probes bear on every row.
    any_row = bool(testimony.fresh)
    at_hand = [len(rows[index].draws) for index in betting if any_row or answered[index]]
    unproven: Literal["no evidence", "untestable"] = (
        "no evidence" if _can_reach(correction - level, at_hand) else "untestable"
    )
    clients = {
        name: Account(docket.requests[name], docket.testable[name], log10_p.get(name, 0.0))
        for name in sorted(docket.requests, key=lambda name: (log10_p.get(name, 0.0), name))
    }
    accused = [name for name, account in clients.items() if account.log10_p <= level]
    probed = np.flatnonzero(answered).tolist()
    has_words = any(draw.words for index in probed for draw in rows[index].draws)
    given = testimony.answers
    if has_words and (length or len(given) > sum(len(topic.answers) for topic in lineup.topics)):
        # The paper's score takes every answer, and may count tokens. The bettors' does neither.
        word_scores = draw_scores(line_up(rows, answers_by_question(given)), length)
    served_scores = [word_scores[index][rows[index].served] for index in probed]
    return Verdict(
        verdict="imitation" if strongest <= level else unproven,
        log10_p=strongest,
        client=accused[0] if accused else None,
        rows=len(probed),
        paper=rapid_test(served_scores, threshold) if has_words else None,
        alpha=alpha,
        tests=tests,
        accused=accused,
        clients=clients,
    )


def _likelihoods(row: Row, known: dict[str, list[float]]) -> list[float]:
    scores = known.get(row_key(row), [0.0] * len(row.draws))
    if len(scores) != len(row.draws):
        raise InputError("the saved audit does not have one likelihood for each of a row's draws")
    return scores


def _can_reach(log10_wealth: float, draw_counts: list[int]) -> bool:
    """Whether the bettors would win so much from a suspect that gave every coin away."""
    # Each row is worth nearly a bit or more, so this many are plenty.
    counts = np.array(draw_counts[: 4 * math.ceil(log10_wealth) + 100])
    if not len(counts):
        return False
    draw = np.arange(counts.max())[:, None]
    exists = draw < counts
    scores = np.array([exists & (draw == 0)] * 3, float)
    perfect = Evidence(scores, exists.astype(float), counts > 0)
    return log_evidence(bettors(perfect), np.zeros_like(counts)) / math.log(10) >= log10_wealth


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
