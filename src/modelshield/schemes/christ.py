"""Christ, Gunn and Zamir: after an opening with enough entropy, keyed uniforms pick tokens' bits.

The opening seeds the uniforms, so replies share none and the distribution stays as it was. Under
a random key each bit's score is a standard exponential, and different openings are independent.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from pydantic import Field

from modelshield.keyed.hashing import Hashes, uniforms
from modelshield.keyed.tails import LN10, gamma_tail
from modelshield.keyed.tokens import Corpus, tokenizer_of
from modelshield.models.steering import Draft, Floats, Integers, Step
from modelshield.schemes import Passage, Scheme, Signal

# The detector tries openings of up to so many tokens, on at most so many tokens of a text.
_LONGEST_OPENING = 48
_TOKENS_READ = 4096


class Christ(Scheme):
    needs = frozenset({"key", "logits"})
    keeps_distribution = True

    name: str = "christ"
    # Two replies share an opening, and so their randomness, with a chance of at most 2 ** -this.
    # More would outlast the openings that the detector tries.
    entropy_bits: float = Field(default=16.0, gt=0, le=32)

    def choose(self, step: Step) -> Integers:
        places = step.draw(step.chances)
        keyed = [at for at, draft in enumerate(step.drafts) if self._has_opened(draft)]
        if keyed:
            places[keyed] = self._by_bits(
                [step.drafts[at] for at in keyed], step.tokens[keyed], step.chances[keyed]
            )
        surprises = -np.log2(step.chances[np.arange(len(places)), places])
        for draft, surprise in zip(step.drafts, surprises.tolist(), strict=True):
            draft.notes["entropy"] = draft.notes.get("entropy", 0) + surprise
        return places

    def detect(self, passages: Sequence[Passage]) -> Signal:
        """Fisher's combination. An opening counts in the first passage that has it."""
        signals = [signal for signal in self._test(passages, pooled=True) if signal.scored]
        if not signals:
            return Signal(0.0, 0)
        total = -sum(signal.log10_p for signal in signals) * LN10
        return Signal(float(gamma_tail(total, len(signals))), sum(one.scored for one in signals))

    def detect_each(self, passages: Sequence[Passage]) -> list[Signal]:
        return list(self._test(passages, pooled=False))

    @cached_property
    def _width(self) -> int:
        """Bits in a token's number."""
        return (tokenizer_of(self.kit.tokenizer).get_vocab_size() - 1).bit_length()

    def _seed(self, opening: str) -> int:
        # Of the text, which survives being tokenized anew where the tokens may not.
        return self.kit.key.number("christ", opening)

    def _has_opened(self, draft: Draft) -> bool:
        notes = draft.notes
        if "seed" not in notes and notes.get("entropy", 0) >= self.entropy_bits:
            opening = tokenizer_of(self.kit.tokenizer).decode(draft.reply).lstrip()
            if opening and not opening.endswith("\ufffd"):  # not within a character
                notes.update(seed=self._seed(opening), opened=len(draft.reply))
        return "seed" in notes

    def _uniforms(self, seeds: Hashes, offsets: Integers) -> Floats:
        """A last axis of one uniform a bit, for tokens at these distances from their opening."""
        width = self._width
        return uniforms(seeds[..., None], offsets[..., None] * width + np.arange(width))

    def _by_bits(self, drafts: list[Draft], tokens: Integers, chances: Floats) -> Integers:
        seeds = np.array([draft.notes["seed"] for draft in drafts], dtype=np.uint64)
        offsets = np.array([len(draft.reply) - draft.notes["opened"] for draft in drafts])
        left = chances
        for bit, uniform in enumerate(self._uniforms(seeds, offsets).T):
            ones = left * (tokens >> (self._width - 1 - bit) & 1)
            is_one = uniform * left.sum(1) <= ones.sum(1)
            left = np.where(is_one[:, None], ones, left - ones)
        places: Integers = left.argmax(1)
        return places

    def _test(self, passages: Sequence[Passage], *, pooled: bool) -> Iterator[Signal]:
        corpus = Corpus(passages, self.kit.tokenizer, echo_context=1)
        decode = tokenizer_of(self.kit.tokenizer).decode
        ones = (corpus.ids[:, None] >> np.arange(self._width)[::-1] & 1).astype(np.bool_)
        taken: set[str] = set()
        for start, end in pairwise(corpus.starts):
            own = slice(start, min(end, start + _TOKENS_READ))
            ids, fresh = corpus.ids[own].tolist(), np.flatnonzero(corpus.fresh[own])
            longest = min(_LONGEST_OPENING, fresh.max(initial=0))
            openings = {decode(ids[:length]).lstrip(): length for length in range(1, longest + 1)}
            if pooled:
                openings = {text: at for text, at in openings.items() if text not in taken}
                taken.update(openings)
            if not openings:
                yield Signal(0.0, 0)
                continue
            seeds = np.array([*map(self._seed, openings)], dtype=np.uint64)
            offsets = fresh - np.array([*openings.values()])[:, None]
            drawn = self._uniforms(seeds[:, None], offsets)
            scores = -np.log(np.where(ones[own][fresh], drawn, 1 - drawn).prod(2))
            after = offsets >= 0
            best = gamma_tail((scores * after).sum(1), after.sum(1) * self._width).min()
            yield Signal(_least_of(float(best), len(openings)), len(fresh))


def _least_of(log10_p: float, tests: int) -> float:
    """The chance that the least of so many independent p-values is this small."""
    if log10_p < -9:
        return log10_p + math.log10(tests)
    return math.log10(1 - (1 - 10**log10_p) ** tests)
