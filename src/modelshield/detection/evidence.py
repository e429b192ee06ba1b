"""How strongly a suspect's answers point to each draw."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from modelshield.detection.game import Floats
from modelshield.detection.lineup import Lineup
from modelshield.detection.ngrams import Matches, NgramIndex

# Each holds a part of the n-grams in memory.
_THREADS = 2


@dataclass(frozen=True)
class Evidence:
    # By kind of evidence, draw and row. Rows with fewer draws than others are padded.
    scores: Floats
    # By draw and row: what is not padding.
    exists: NDArray[np.bool_]
    # By row: whether the suspect answered its question.
    answered: NDArray[np.bool_]

    def of(self, rows: Sequence[int]) -> "Evidence":
        return Evidence(self.scores[..., rows], self.exists[:, rows], self.answered[rows])


def weigh(
    lineup: Lineup,
    word_scores: Sequence[list[float]],
    likelihoods: Sequence[list[float]] | None = None,
) -> Evidence:
    """The kinds: own answers, all answers, watermark words, and likelihoods if there are any."""
    kinds = [*_overlaps(lineup), np.fromiter(chain.from_iterable(word_scores), float)]
    if likelihoods is not None:
        kinds.append(np.fromiter(chain.from_iterable(likelihoods), float))

    draw_counts = np.array([len(draws) for draws in lineup.draws])
    exists = np.arange(draw_counts.max()) < draw_counts[:, None]
    scores = np.zeros((len(kinds), *exists.shape))
    scores[:, exists] = kinds
    return Evidence(scores.transpose(0, 2, 1), exists.T, lineup.answered)


def _overlaps(lineup: Lineup) -> tuple[Floats, Floats]:
    """What each draw shares with the answers to its own question, and with all that it may know.

    The shapes were fitted to small students. They set the test's power, never its validity.
    """
    index = NgramIndex(lineup)

    def add_up(part: Iterable[Matches]) -> Floats:
        own, anywhere = sums = np.zeros((2, len(index.draw_lengths)))
        for found in part:
            # A copied passage matches at every length, so long n-grams say little that is new.
            novelty = found.length**-1.5
            rarity = 1 / found.topics_drawing
            np.add.at(own, found.draw, novelty * np.log1p(found.own_answers) * np.sqrt(rarity))
            # An n-gram of r draws is said about r times by chance, and each accounts for 1 / r.
            said = 2 * found.own_answers + found.topics_answering
            np.add.at(anywhere, found.draw, novelty * np.log1p(2 * said * rarity**2))
        return sums

    with ThreadPoolExecutor(_THREADS) as pool:
        own, anywhere = reduce(np.add, pool.map(add_up, index.parts()))
    # The square lets a few well-remembered rows stand out among many that were not stolen.
    return own / (1 + index.draw_lengths) ** 0.5, anywhere**2 / (1 + index.draw_lengths) ** 1.5
