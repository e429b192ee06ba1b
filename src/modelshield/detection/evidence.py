"""How strongly a suspect's answers point to each draw."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from modelshield.detection.game import Floats
from modelshield.detection.lineup import Lineup
from modelshield.detection.ngrams import Matches, NgramIndex

# Each holds a part of the n-grams in memory.
_THREADS = 2


@dataclass(frozen=True)
class Evidence:
    # By kind of evidence, draw and row. Rows with fewer draws than others are padded with zeros.
    scores: Floats
    # By draw and row: its words, less those that end an echo. It is 0 only for padding.
    sizes: Floats
    # By row: whether the suspect answered its question.
    answered: NDArray[np.bool_]

    @property
    def exists(self) -> NDArray[np.bool_]:
        """By draw and row: what is not padding."""
        return self.sizes > 0

    def of(self, rows: Sequence[int]) -> "Evidence":
        return Evidence(self.scores.take(rows, -1), self.sizes.take(rows, -1), self.answered[rows])


def weigh(
    lineup: Lineup,
    word_scores: Sequence[list[float]],
    likelihoods: Sequence[list[float]] | None = None,
) -> Evidence:
    """The kinds: own answers, all answers, watermark words, and likelihoods if there are any."""
    columns = [*_overlaps(lineup), np.fromiter(chain.from_iterable(word_scores), float)]
    if likelihoods is not None:
        # Some rows are not read, and some are easier than others.
        centred = (score - fmean(row) for row in likelihoods for score in row)
        columns.append(np.fromiter(centred, float))

    draw_counts = np.array([len(draws) for draws in lineup.draws])
    exists = np.arange(draw_counts.max()) < draw_counts[:, None]
    tables = np.zeros((len(columns), *exists.shape))
    tables[:, exists] = columns
    tables = tables.transpose(0, 2, 1)
    return Evidence(tables[1:], tables[0], lineup.answered)


def _overlaps(lineup: Lineup) -> tuple[Floats, Floats, Floats]:
    """Each draw's size, what it shares with its question's answers, and with all that it may know.

    The shapes were fitted to small students. They set the test's power, never its validity.
    """
    index = NgramIndex(lineup)

    def add_up(part: Iterable[Matches]) -> Floats:
        echoes, own, elsewhere = sums = np.zeros((3, len(index.draw_lengths)))
        for found in part:
            np.add.at(echoes, found.echoes, 1.0)
            # A copied passage matches at every length, so long n-grams say little that is new.
            rarity = 1 / found.topics_drawing
            recalled = np.log1p(found.own_answers) * np.sqrt(rarity)
            np.add.at(own, found.draw, found.length**-1.5 * recalled)
            # An n-gram of r draws is said about r times by chance, and each accounts for 1 / r.
            strayed = np.log1p(24 * found.topics_answering * rarity**2)
            np.add.at(elsewhere, found.draw, (1 if found.length == 1 else 0.2) * strayed)
        return sums

    with ThreadPoolExecutor(_THREADS) as pool:
        echoes, own, elsewhere = reduce(np.add, pool.map(add_up, index.parts()))
    return np.maximum(index.draw_lengths - echoes, 1), own, elsewhere + 3 * own
