"""A question may hold marked text, which an innocent model would echo, tidied or as it is."""

import unicodedata
from collections.abc import Sequence

import regex

_NOT_A_LETTER = regex.compile(r"[^\p{L}\p{N}]+")
# An answer is taken for a copy if its question has over this share of its runs of so many tokens.
_COPIED_SHARE, _RUN = 0.4, 3


def echoed(question: str, text: str, spans: Sequence[tuple[int, int]], context: int) -> list[bool]:
    """For each token's span in the text, whether it may have come from the question.

    Letters are compared, since another case, spacing or punctuation makes other tokens.
    """
    asked = _letters(question)

    def found(before: int) -> list[bool]:
        return [
            _letters(text[spans[max(0, at - before)][0] : end]) in asked
            for at, (_, end) in enumerate(spans)
        ]

    # What a model mends in a copy is not in the question, and is marked all the same.
    if sum(found(_RUN - 1)) > _COPIED_SHARE * len(spans):
        return [True] * len(spans)
    return found(context)


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKD", text).casefold())
