"""Passages as the victim's tokens, laid end to end, and which of the tokens a test may count."""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from modelshield.keyed.hashing import Hashes, bits
from modelshield.models.steering import Draft, Integers
from modelshield.schemes import Passage

if TYPE_CHECKING:
    from tokenizers import Tokenizer

Mask = NDArray[np.bool_]

# Stands for the tokens before a reply's first. The prompt's are no context: a text comes alone.
_START = -1


@cache
def tokenizer_of(model: str) -> "Tokenizer":
    from modelshield.models.chat import load_tokenizer
    from modelshield.models.hub import locate

    tokenizer: Tokenizer = load_tokenizer(str(locate(model))).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def fold(*columns: Integers | Hashes) -> Hashes:
    """One number for each row of these columns. No key is involved."""
    folded = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        folded = bits(folded ^ 1, column)
    return folded


def draft_contexts(drafts: Sequence[Draft], width: int) -> Hashes:
    """What `Tokens.contexts` will find for the tokens that these drafts are about to get."""
    last = np.array([[_START] * (width + 1 - len(tail)) + tail for tail in _tails(drafts, width)])
    return fold(*last.T)


def _tails(drafts: Sequence[Draft], width: int) -> list[list[int]]:
    return [draft.reply[-width:] if width else [] for draft in drafts]


class Tokens:
    """Arrays with an entry for each token of some texts."""

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        self.texts = len(rows)
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        self.ids: Integers = np.fromiter(chain.from_iterable(rows), np.int64, lengths.sum())
        self.owners: Integers = np.repeat(np.arange(len(rows)), lengths)
        self.starts: Integers = np.concatenate([[0], lengths.cumsum()])
        self.positions: Integers = np.arange(len(self.ids)) - self.starts[self.owners]

    def contexts(self, width: int) -> Hashes:
        """A number for the `width` tokens before each."""
        before = [
            np.where(self.positions < back, _START, np.roll(self.ids, back))
            for back in range(width, 0, -1)
        ]
        return fold(np.full(len(self.ids), _START), *before)

    @cached_property
    def pairs(self) -> Hashes:
        """A number for each token with its text and the token before it."""
        return fold(self.contexts(1), self.owners, self.ids)


class Corpus(Tokens):
    """Passages' tokens. `fresh` is false where one repeats a pair of tokens from its question."""

    def __init__(self, passages: Sequence[Passage], tokenizer: str) -> None:
        super().__init__(encode(tokenizer, [passage.text for passage in passages]))
        self.questions = encode(tokenizer, [passage.question for passage in passages])
        self.fresh: Mask = np.ones(len(self.ids), dtype=np.bool_)
        if any(self.questions):
            self.fresh = ~np.isin(self.pairs, Tokens(self.questions).pairs)

    def once(self, units: Integers | Hashes, *, pooled: bool) -> Integers:
        """Places, in order, of each unit's first fresh token: in the corpus, or in each text."""
        places = np.flatnonzero(self.fresh)
        units = units if pooled else fold(self.owners, units)
        return places[np.sort(np.unique(units[places], return_index=True)[1])]


def encode(tokenizer: str, texts: list[str]) -> list[list[int]]:
    distinct = [text for text in dict.fromkeys(texts) if text]
    encoded = tokenizer_of(tokenizer).encode_batch_fast(distinct, add_special_tokens=False)
    ids = {text: one.ids for text, one in zip(distinct, encoded, strict=True)}
    return [ids.get(text, []) for text in texts]
