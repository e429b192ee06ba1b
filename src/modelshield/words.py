"""What counts as a word: Unicode's word boundaries, case folded."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_SPACED = rf"[[\p{{L}}\p{{N}}\p{{Pc}}]--[{_UNSPACED}]]"
_RUN = rf"{_SPACED}[{_SPACED}\p{{M}}]*+"
# As in Unicode's rules, "don't", "e.g" and "1,000.5" are one word each.
_JOINT = r"(?:(?<=[\p{L}\p{M}])['’.·](?=\p{L})|(?<=\d)['’.,;](?=\d))"
_WORD = regex.compile(
    rf"{_RUN}(?:{_JOINT}{_RUN})*+|[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*+", regex.V1
)
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff]")


def fold(text: str) -> str:
    """One spelling for all the ways to write the same letters."""
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold().replace("’", "'")


def words(text: str) -> list[str]:
    # No word spans a space, and texts repeat their chunks, so most never meet the pattern.
    return list(chain.from_iterable(map(_chunk_words, text.split())))


@lru_cache(maxsize=1 << 18)
def _chunk_words(chunk: str) -> list[str]:
    return _WORD.findall(fold(chunk))


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each word of the text, as written, starts and ends."""
    return [found.span() for found in _WORD.finditer(text)]


def searchable(sequence: Sequence[str]) -> str:
    """A form in which `phrase in text` finds whole words only."""
    return f" {' '.join(sequence)} "


def present(phrases: Iterable[str], text: str) -> list[str]:
    """The phrases that occur in the text as whole words, each once."""
    haystack = searchable(words(text))
    found: dict[str, str] = {}
    for phrase in phrases:
        if (sequence := words(phrase)) and (needle := searchable(sequence)) in haystack:
            found.setdefault(needle, phrase)
    return list(found.values())


def runs(sequence: Sequence[str], length: int) -> set[tuple[str, ...]]:
    """Every run of so many words."""
    return set(zip(*(sequence[start:] for start in range(length)), strict=False))
