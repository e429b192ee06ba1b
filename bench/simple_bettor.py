"""A plain bettor on shared n-grams: the floor that the twin test's sensitivity is measured from."""

from collections import Counter, defaultdict

import numpy as np
from scipy.special import logsumexp, softmax

from modelshield.records.ledger import Row
from modelshield.records.pairs import Pair
from modelshield.words import runs, words

STYLES = [(0.05, 1), (0.12, 1), (0.3, 1), (0.8, 1), (2, 1), (5, 1), (2, 0.15), (5, 0.6)]


def _grams(text: str) -> set[tuple[str, ...]]:
    return set().union(*(runs(words(text), length) for length in range(1, 5)))


def simple_log10_p(batch: list[Row], answers: list[Pair]) -> float:
    """For one client's single batch, with the same number of draws in every row."""
    said = defaultdict(set)
    for pair in answers:
        said[pair.question] |= _grams(pair.answer)
    said_anywhere = {gram for grams in said.values() for gram in grams if len(gram) > 1}
    draws = [[_grams(draw.answer) - _grams(row.question) for draw in row.draws] for row in batch]
    rows_with = Counter(gram for row in draws for gram in set().union(*row))

    def weight(grams: set[tuple[str, ...]]) -> float:
        return sum(1 / rows_with[gram] for gram in grams)

    own = [[weight(d & said[r.question]) for d in row] for r, row in zip(batch, draws, strict=True)]
    anywhere = [[weight(d & said_anywhere) / (len(d) or 1) ** 0.5 for d in row] for row in draws]
    scores = np.array([own, anywhere])
    scores -= scores.mean(axis=2, keepdims=True)
    running = np.abs(scores).mean(axis=2).cumsum(axis=1) / np.arange(1, len(batch) + 1)
    scores /= np.maximum(running, 1e-9)[..., None]
    served = np.arange(len(batch)), [row.served for row in batch]
    log_wealth = [
        np.log(1 - share + share * score.shape[1] * softmax(b * score, axis=1)[served]).cumsum()
        for score in (*scores, scores.mean(axis=0))
        for b, share in STYLES
    ]
    return min(0, -(logsumexp(log_wealth, axis=0) - np.log(len(log_wealth))).max() / np.log(10))
