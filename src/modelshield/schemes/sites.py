"""The places in a text where one word of a set can stand for another."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from modelshield.schemes.wordlists import WordSet

# Code, an address or a compound such as large-scale is one piece, which no set holds.
_PIECE = re.compile(
    r"(?s:```.*?(?:```|\Z))|`[^`\n]*`|\w+://\S*|[$#@/\\]*[^\W_]+(?:(?:[-.'’/\\@=]|_+)[^\W_]+)*"
)
_LETTERS = re.compile(r"[a-z]+")
_NAME_GOES_ON = re.compile(r" [A-Z][a-z]")
# What may stand between a word and its predecessor: spaces, emphasis and an opening quotation mark.
_ADJOINING = re.compile(r"[\s*_\"“‘']+")
_VOWEL_SOUND = re.compile(r"(?!uni|us[eu]|uti)[aeiou]|hon")


class Site(NamedTuple):
    words: WordSet
    written: int
    # In lower case, and empty at a text's start and after punctuation.
    previous: str


class Vocabulary:
    def __init__(self, sets: Sequence[WordSet]) -> None:
        self._places = {
            spelling: (words, index)
            for words in sets
            for index, word in enumerate(words)
            for spelling in (word, word.capitalize(), word.upper())
        }

    def sites(self, text: str) -> Iterator[Site]:
        return (site for site, _, _ in self._found(text))

    def mentioned(self, text: str) -> set[WordSet]:
        """The sets with a word anywhere in the text, in names and code too."""
        written = _LETTERS.findall(text.lower())
        return {self._places[word][0] for word in written if word in self._places}

    def rewrite(self, text: str, choose: Callable[[Site], int]) -> str:
        """The text with the chosen word at each site, in the old one's case, after `a` or `an`."""
        pieces, done = [], 0
        for site, before, found in self._found(text):
            old, new = found[0], site.words[choose(site)]
            needs_an = bool(_VOWEL_SOUND.match(new))
            if before and site.previous in ("a", "an") and new != old.lower():
                ending = ("N" if (before[0] + old).isupper() else "n") * needs_an
                pieces.append(text[done : before.start() + 1] + ending)
                done = before.end()
            cased = new.upper() if old.isupper() else new.capitalize() if old.istitle() else new
            pieces += [text[done : found.start()], cased]
            done = found.end()
        return "".join([*pieces, text[done:]])

    def _found(self, text: str) -> Iterator[tuple[Site, re.Match[str] | None, re.Match[str]]]:
        before = None
        for found in _PIECE.finditer(text):
            place = self._places.get(found[0])
            # Two capitalised words are likely a name, as New York is.
            if place and not (found[0].istitle() and _NAME_GOES_ON.match(text, found.end())):
                adjoins = before and _ADJOINING.fullmatch(text, before.end(), found.start())
                previous = before[0].lower().replace("’", "'") if before and adjoins else ""
                yield Site(*place, previous), before, found
            before = found
