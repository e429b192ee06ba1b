"""What counts as a word: Unicode's word boundaries, case folded."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence

import regex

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


class WordMap(dict[bytes, bytes]):
    """Turns each word of a text into bytes. No word spans a space, and the chunks between spaces
    repeat, so each is worked out once."""

    def __init__(self, spell: Callable[[str], bytes]) -> None:
        self._spell = spell

    def __call__(self, text: str) -> bytes:
        return b"".join(map(self.__getitem__, text.encode(errors="replace").split()))

    def __missing__(self, chunk: bytes) -> bytes:
        if len(self) >= _CHUNKS_REMEMBERED:
            self.clear()
        text = chunk.decode()
        found = [text.lower()] if chunk.isalnum() else _WORD.findall(fold(text))
        spelt = self[chunk] = b"".join(map(self._spell, found))
        return spelt


_spaced = WordMap(lambda word: f"{word} ".encode())


def searchable(text: str) -> str:
    """The text's words between single spaces, so that `phrase in text` finds whole words only."""
    return " " + _spaced(text).decode()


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
