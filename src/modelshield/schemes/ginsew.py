"""Zhao et al.'s GINSEW: half of the vocabulary gains or loses by a sinusoid of the question's hash.

The owner knows the frequency and the phase, so the test reads the periodogram's one term that
holds the signal. Under a random key each distinct token's half is a fair sign, whatever weight the
text gives to it.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pydantic import Field

from modelshield.keyed.hashing import Hasher, bits, uniforms
from modelshield.keyed.tails import signs_tail
from modelshield.keyed.tokens import Corpus, Mask, encode, fold
from modelshield.models.steering import Floats, Integers, Step
from modelshield.schemes import Passage, Scheme, Signal


class Ginsew(Scheme):
    needs = frozenset({"key", "logits"})

    name: str = "ginsew"
    strength: float = Field(default=0.2, gt=0, le=10)
    frequency: float = Field(default=16.0, ge=math.pi, le=1000)

    def choose(self, step: Step) -> Integers:
        if new := [draft for draft in step.drafts if not draft.notes]:
            questions = encode(self.kit.tokenizer, [draft.question for draft in new])
            for draft, wave in zip(new, self._wave(_inputs(questions)), strict=True):
                draft.notes["wave"] = wave
        waves = np.array([[draft.notes["wave"]] for draft in step.drafts])
        first = self._in_first_half(step.tokens)
        weights = np.zeros_like(step.chances)
        for half, wave in ((first, waves), (~first, -waves)):
            within = step.chances * half
            mass = within.sum(1, keepdims=True)
            # Top-k may leave a half with no candidate, and the other then takes all.
            weights += within / np.where(mass > 0, mass, 1) * (mass + self.strength * (1 + wave))
        return step.draw(weights)

    def detect(self, passages: Sequence[Passage]) -> Signal:
        return self._test(passages, pooled=True)[0]

    def detect_each(self, passages: Sequence[Passage]) -> list[Signal]:
        return self._test(passages, pooled=False)

    @cached_property
    def _hasher(self) -> Hasher:
        return Hasher(self.kit.key, "ginsew")

    def _in_first_half(self, tokens: Integers) -> Mask:
        return bits(self._hasher.seeds(0), tokens) < np.uint64(2**63)

    def _wave(self, inputs: Integers) -> Floats:
        return np.cos(self.frequency * uniforms(self._hasher.seeds(1), inputs))

    def _test(self, passages: Sequence[Passage], *, pooled: bool) -> list[Signal]:
        corpus = Corpus(passages, self.kit.tokenizer)
        inputs = _inputs(encode(self.kit.tokenizer, [passage.question for passage in passages]))
        groups = 1 if pooled else len(passages)
        group_of = np.arange(len(passages)) * (not pooled)
        asked = inputs >= 0
        # Texts without questions are taken to share one unknown phase, so either half may lead.
        blind = np.bincount(group_of, asked, groups) == 0
        waves = np.where(blind[group_of], 1, self._wave(inputs) * asked)
        units = fold(corpus.contexts(1), inputs[corpus.owners], corpus.ids)
        counted = corpus.once(units, pooled=pooled)
        counted = counted[waves[corpus.owners[counted]] != 0]
        owners, tokens = corpus.owners[counted], corpus.ids[counted]
        group = group_of[owners]
        _, first, sign_of = np.unique(fold(group, tokens), return_index=True, return_inverse=True)
        # A token has one sign however often it comes, so the commonest must not drown the rest.
        weights = np.bincount(sign_of, waves[owners]) / np.sqrt(np.bincount(sign_of))
        signed = np.where(self._in_first_half(tokens[first]), weights, -weights)
        totals = np.bincount(group[first], signed, groups)
        squares = np.bincount(group[first], signed**2, groups)
        tails = map(_tail, totals.tolist(), squares.tolist(), blind.tolist())
        return list(map(Signal, tails, np.bincount(group, minlength=groups).tolist()))


def _tail(total: float, squares: float, either_way: bool) -> float:
    if either_way:
        return min(0.0, signs_tail(abs(total), squares) + math.log10(2))
    return signs_tail(total, squares)


def _inputs(questions: list[list[int]]) -> Integers:
    """What is hashed of each question: its second token, which a student can learn to heed."""
    return np.array([tokens[:2][-1] if tokens else -1 for tokens in questions], dtype=np.int64)
