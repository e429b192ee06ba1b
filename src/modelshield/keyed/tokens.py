"""Passages as the victim's tokens, laid end to end, and which of the tokens a test may count."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from modelshield.errors import InputError
from modelshield.keyed.echoes import echoed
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
    """Read without transformers, which takes seconds to import."""
    from tokenizers import Tokenizer

    from modelshield.models.hub import locate

    file = locate(model) / "tokenizer.json"
    if not file.is_file():
        raise InputError(f"{model} has no tokenizer.json, which a mark in the logits needs")
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def fold(*columns: Integers | Hashes) -> Hashes:
    """One number for each row of these columns. No key is involved."""
    folded = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        folded = bits(folded ^ np.uint64(1), column)
    return folded


def draft_contexts(drafts: Sequence[Draft], width: int) -> Hashes:
    """What `Tokens.contexts` will find for the tokens that these drafts are about to get."""
    padding = [_START] * (width + 1)
    last = [
        (padding + draft.reply[-width:])[-width - 1 :] if width else padding for draft in drafts
    ]
    return fold(*np.array(last).T)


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


class Corpus(Tokens):
    """Passages' tokens.

    A token is not `fresh` if its question has it too, after the same `echo_context` tokens.
    """

    def __init__(self, passages: Sequence[Passage], tokenizer: str, echo_context: int = 0) -> None:
        super().__init__(encode(tokenizer, [passage.text for passage in passages]))
        self.fresh: Mask = np.ones(len(self.ids), dtype=np.bool_)
        for start, passage in zip(self.starts.tolist(), passages, strict=False):
            if passage.question:
                spans = (
                    tokenizer_of(tokenizer).encode(passage.text, add_special_tokens=False).offsets
                )
                echoes = echoed(passage.question, passage.text, spans, echo_context)
                self.fresh[start : start + len(spans)] = np.logical_not(echoes)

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
