"""Kuditipudi et al.: each reply follows a key of so many steps, from a random shift of its own.

A step holds a uniform for every token. EXP takes the token that wins a race on them; ITS orders
the tokens by them, and inverts the distribution at the step's own uniform. Over keys, either
leaves a reply's distribution as it was.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from modelshield.keyed.alignment import Ratios, log_evidence
from modelshield.keyed.hashing import Hasher, Hashes, bits, uniforms
from modelshield.keyed.tails import LN10
from modelshield.keyed.tokens import Corpus
from modelshield.models.steering import Draft, Floats, Integers, Step, invert
from modelshield.schemes import Passage, Scheme, Signal
from modelshield.streams import derive_seed

# The detector reads a token's uniform to so many bits, and rounds a target to so many parts.
_BITS, _TARGETS = 10, 64
# It cannot know a token's chance, so it mixes over one in so many. 1 also stands for a replacement.
_ODDS = {1: 0.35, 2: 0.3, 4: 0.17, 12: 0.11, 40: 0.07}
# Shares of a corpus's texts that may carry the mark.
_SHARES = np.array([0.01, 0.1, 0.5, 0.95])


class Kuditipudi(Scheme):
    needs = frozenset({"key", "logits"})
    keeps_distribution = True

    name: str = "kuditipudi"
    sampler: Literal["exp", "its"] = "exp"
    key_length: int = Field(default=256, ge=4, le=4096)

    def choose(self, step: Step) -> Integers:
        at = np.array([self._place(draft) for draft in step.drafts])
        drawn = uniforms(self._steps.take(at)[:, None], step.tokens)
        if self.sampler == "exp":
            places: Integers = (step.chances / np.log(drawn)).argmin(1)
            return places
        rows, order = np.arange(len(at)), drawn.argsort(1)
        return order[rows, invert(step.chances[rows[:, None], order], self._targets.take(at))]

    def detect(self, passages: Sequence[Passage]) -> Signal:
        """Texts share tokens, so their evidence may be averaged, or multiplied over new tokens."""
        if not passages:
            return Signal(0.0, 0)
        corpus = Corpus(passages, self.kit.tokenizer)
        apart, counted = self._align(corpus, pooled=False)
        anew, _ = self._align(corpus, pooled=True)
        products = np.logaddexp(np.log1p(-_SHARES), np.log(_SHARES) + anew[:, None]).sum(0)
        both = _log_mean(np.array([_log_mean(apart), _log_mean(products)]))
        return Signal(min(0.0, -both / LN10), len(counted))

    def detect_each(self, passages: Sequence[Passage]) -> list[Signal]:
        corpus = Corpus(passages, self.kit.tokenizer)
        evidence, counted = self._align(corpus, pooled=False)
        scored = np.diff(counted.searchsorted(corpus.starts))
        return list(map(Signal, np.minimum(0, -evidence / LN10).tolist(), scored.tolist()))

    def _align(self, corpus: Corpus, *, pooled: bool) -> tuple[Floats, Integers]:
        counted = corpus.once(corpus.ids, pooled=pooled)
        return log_evidence(corpus, counted, self.key_length, self._ratios), counted

    def _place(self, draft: Draft) -> int:
        """The step of the key for a draft's next token."""
        if not draft.notes:
            draft.notes["shift"] = derive_seed("shift", draft.seed)
        return (int(draft.notes["shift"]) + len(draft.reply)) % self.key_length

    def _ratios(self, tokens: Integers) -> Ratios:
        cells = (bits(self._steps, tokens[:, None]) >> (64 - _BITS)).view(np.int64)
        rows = (self._targets * _TARGETS).round().astype(int) if self.sampler == "its" else _TARGETS
        ratios: Ratios = _densities().take(cells + (rows << _BITS))
        return ratios

    @cached_property
    def _steps(self) -> Hashes:
        return Hasher(self.kit.key, "kuditipudi steps").seeds(np.arange(self.key_length))

    @cached_property
    def _targets(self) -> Floats:
        seed = Hasher(self.kit.key, "kuditipudi targets").seeds(0)
        return uniforms(seed, np.arange(self.key_length))


@cache
def _densities() -> Ratios:
    """Of a marked token's uniform against an unmarked one's, for targets from 0 to 1.

    ITS takes, of some uniforms, one that is near its target. EXP takes the largest: a target of 1.
    """
    value = (np.arange(1 << _BITS) + 0.5) / (1 << _BITS)
    target = np.linspace(0, 1, _TARGETS + 1)[:, None]
    shape = value**target * (1 - value) ** (1 - target)
    parts = [(shape ** (odds - 1), weight) for odds, weight in _ODDS.items()]
    mixed = np.sum([weight * part / part.mean(1, keepdims=True) for part, weight in parts], 0)
    return np.asarray(mixed, dtype=np.float32)


def _log_mean(logs: Floats) -> float:
    return float(np.logaddexp.reduce(logs)) - math.log(len(logs))
