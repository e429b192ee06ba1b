"""How strongly a suspect's answers point to each draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modelshield.detection.game import Floats
from modelshield.detection.lineup import Lineup
from modelshield.detection.ngrams import NgramIndex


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


def weigh(lineup: Lineup, word_scores: list[list[float]]) -> Evidence:
    index = NgramIndex(lineup)
    own, anywhere = np.zeros((2, len(index.draw_lengths)))
    for found in index.matches():
        weight = 1 / found.topics_drawing
        np.add.at(own, found.draw, weight * (found.own_answers > 0))
        if found.length > 1:
            np.add.at(
                anywhere, found.draw, weight * (found.own_answers + found.topics_answering > 0)
            )
    anywhere /= np.sqrt(1 + index.draw_lengths)
    kinds = np.array([own, anywhere, [score for row in word_scores for score in row]])

    draw_counts = np.array([len(draws) for draws in lineup.draws])
    exists = np.arange(draw_counts.max()) < draw_counts[:, None]
    scores = np.zeros((len(kinds), *exists.shape))
    scores[:, exists] = kinds
    return Evidence(scores.transpose(0, 2, 1), exists.T, lineup.answered)
