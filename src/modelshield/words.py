"""What counts as a word: Unicode's word boundaries, case folded."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import regex

Value = TypeVar("Value")

_CHUNKS_REMEMBERED = 1 << 18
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


class ChunkMemo(dict[str, Value]):
    """Remembers a function of the chunks between spaces. No word spans two, and they repeat."""

    def __init__(self, compute: Callable[[str], Value]) -> None:
        self._compute = compute

    def __missing__(self, chunk: str) -> Value:
        if len(self) >= _CHUNKS_REMEMBERED:
            self.clear()
        value = self[chunk] = self._compute(chunk)
        return value


def chunk_words(chunk: str) -> list[str]:
    if chunk.isascii() and chunk.isalnum():
        return [chunk.lower()]
    return _WORD.findall(fold(chunk))


_spaced = ChunkMemo(lambda chunk: "".join([f"{word} " for word in chunk_words(chunk)])).__getitem__


def searchable(text: str) -> str:
    """The text's words between single spaces, so that `phrase in text` finds whole words only."""
    return " " + "".join(map(_spaced, text.split()))


def words(text: str) -> list[str]:
    return searchable(text).split()


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each word of the text, as written, starts and ends."""
    return [found.span() for found in _WORD.finditer(text)]


def present(phrases: Iterable[str], text: str) -> list[str]:
    """The phrases that occur in the text as whole words, each once."""
    haystack = searchable(text)
    found: dict[str, str] = {}
    for phrase in phrases:
        if (needle := searchable(phrase)) != " " and needle in haystack:
            found.setdefault(needle, phrase)
    return list(found.values())


def runs(sequence: Sequence[str], length: int) -> set[tuple[str, ...]]:
    """Every run of so many words."""
    return set(zip(*(sequence[start:] for start in range(length)), strict=False))
