"""Kirchenbauer et al.: the key and the last tokens pick green tokens, which are made likelier.

Under a random key each distinct (context, token) pair is green independently, so the number of
green pairs in any text that was written without the key is binomial.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from pydantic import Field

from modelshield.keyed.hashing import Hasher, Hashes, bits
from modelshield.keyed.tails import binomial_tail, binomial_tails
from modelshield.keyed.tokens import Corpus, Mask, draft_contexts, fold
from modelshield.models.steering import Integers, Step
from modelshield.schemes import Passage, Scheme, Signal

# WinMax tries windows at every place, of lengths that shrink by this factor.
_SHRINK = 0.85
_SHORTEST_WINDOW = 8


class GreenList(Scheme):
    needs = frozenset({"key", "logits"})

    name: str = "green-list"
    share: float = Field(default=0.25, ge=0.01, le=0.99)
    bias: float = Field(default=2.0, gt=0, le=50)
    context: int = Field(default=1, ge=0, le=8)
    detector: Literal["plain", "winmax"] = "plain"

    def choose(self, step: Step) -> Integers:
        green = self._green(draft_contexts(step.drafts, self.context)[:, None], step.tokens)
        return step.draw(step.chances * np.where(green, math.exp(self.bias), 1))

    def detect(self, passages: Sequence[Passage]) -> Signal:
        return self._test(self._colours(passages, pooled=True)[0])

    def detect_each(self, passages: Sequence[Passage]) -> list[Signal]:
        green, starts = self._colours(passages, pooled=False)
        return [self._test(green[start:end]) for start, end in pairwise(starts)]

    def other_detectors(self) -> list[Self]:
        other = "winmax" if self.detector == "plain" else "plain"
        return [self.model_copy(update={"detector": other, "label": f"{self.title}-{other}"})]

    @cached_property
    def _hasher(self) -> Hasher:
        return Hasher(self.kit.key, "green-list")

    def _green(self, contexts: Hashes, tokens: Integers) -> Mask:
        return bits(self._hasher.seeds(contexts), tokens) < np.uint64(self.share * 2**64)

    def _colours(self, passages: Sequence[Passage], *, pooled: bool) -> tuple[Mask, Integers]:
        """Whether each counted pair is green, and where each passage's pairs start."""
        corpus = Corpus(passages, self.kit.tokenizer, echo_context=min(self.context, 1))
        contexts = corpus.contexts(self.context)
        counted = corpus.once(fold(contexts, corpus.ids), pooled=pooled)
        return self._green(contexts[counted], corpus.ids[counted]), counted.searchsorted(
            corpus.starts
        )

    def _test(self, green: Mask) -> Signal:
        if self.detector == "winmax":
            return Signal(_best_window(green, self.share), len(green))
        return Signal(
            binomial_tail(int(np.count_nonzero(green)), len(green), self.share), len(green)
        )


def _best_window(green: Mask, share: float) -> float:
    """The best window's binomial tail, times the places and the lengths that were tried."""
    lengths = [len(green)]
    while (shorter := int(lengths[-1] * _SHRINK)) >= _SHORTEST_WINDOW:
        lengths.append(shorter)
    counts = np.concatenate([[0], green.cumsum()])
    best = min(
        binomial_tails(length, share)[(counts[length:] - counts[: len(counts) - length]).max()]
        + math.log10(len(counts) - length)
        for length in lengths
    )
    return min(0.0, float(best) + math.log10(len(lengths)))
