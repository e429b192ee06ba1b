"""Attacks that edit some of each answer's words, and leave its punctuation and layout."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import ClassVar, Literal

import regex

from modelshield.attacks import Attack
from modelshield.records.pairs import Pair
from modelshield.words import fold, word_spans, words

Span = tuple[int, int]

_SENTENCE_END = regex.compile(r"[.!?]\S*\s|[\n。！？]")


class Edit(Attack):
    # What the ratio is a share of. A chosen sentence gets one edit, as in the paper.
    per: Literal["word", "sentence"] = "word"
    words_an_edit: ClassVar[int] = 1

    @property
    def own_title(self) -> str:
        return super().own_title + "-per-sentence" * (self.per == "sentence" and not self.label)

    def rewrite(self, chosen: list[str], vocabulary: list[str], random: Random) -> list[str]:
        """What stands in place of each chosen word. They come in random order."""
        raise NotImplementedError

    def apply(self, stolen: Sequence[Pair], ratio: float, random: Random) -> list[Pair]:
        # New words come from the questions. Words of the answers would put evidence back in.
        questions = [pair.question for pair in stolen]
        vocabulary = sorted({text[a:b] for text in questions for a, b in word_spans(text)})
        return [
            Pair(pair.question, self._edit(pair.answer or "", ratio, vocabulary, random))
            for pair in stolen
        ]

    def _edit(self, text: str, ratio: float, vocabulary: list[str], random: Random) -> str:
        changes: list[tuple[Span, str]] = []
        for chosen in self._choose(text, ratio, random):
            rewritten = self.rewrite([text[start:end] for start, end in chosen], vocabulary, random)
            changes += zip(chosen, rewritten, strict=True)
        return _spliced(text, changes)

    def _choose(self, text: str, ratio: float, random: Random) -> list[list[Span]]:
        spans = word_spans(text)
        if self.per == "word":
            return [random.sample(spans, _share(ratio, len(spans), random))]
        sentences = list(_sentences(text, spans))
        return [
            random.sample(sentence, min(self.words_an_edit, len(sentence)))
            for sentence in random.sample(sentences, _share(ratio, len(sentences), random))
        ]


class Replace(Edit):
    name: str = "replace"

    def rewrite(self, chosen: list[str], vocabulary: list[str], random: Random) -> list[str]:
        return [random.choice(vocabulary) for _ in chosen]


class Insert(Edit):
    name: str = "insert"

    def rewrite(self, chosen: list[str], vocabulary: list[str], random: Random) -> list[str]:
        return [f"{random.choice(vocabulary)} {word}" for word in chosen]


class Delete(Edit):
    name: str = "delete"

    def rewrite(self, chosen: list[str], vocabulary: list[str], random: Random) -> list[str]:
        return [""] * len(chosen)


class Scramble(Edit):
    name: str = "scramble"
    words_an_edit: ClassVar[int] = 2

    def rewrite(self, chosen: list[str], vocabulary: list[str], random: Random) -> list[str]:
        return chosen[1:] + chosen[:1]


class StripRareWords(Attack):
    """The paper's best watermark words are rare and not in the question, so these go first."""

    name: str = "strip-rare-words"

    def apply(self, stolen: Sequence[Pair], ratio: float, random: Random) -> list[Pair]:
        answers_with = Counter(word for pair in stolen for word in set(words(pair.answer or "")))

        def strip(question: str, text: str) -> str:
            asked, spans = set(words(question)), word_spans(text)
            rarest = sorted(
                (answers_with[word], random.random(), (start, end))
                for start, end in spans
                if (word := fold(text[start:end])) not in asked
            )
            gone = rarest[: _share(ratio, len(spans), random)]
            return _spliced(text, [(span, "") for *_, span in gone])

        return [Pair(pair.question, strip(pair.question, pair.answer or "")) for pair in stolen]


def _share(ratio: float, count: int, random: Random) -> int:
    """Rounding at random keeps the share right over many short answers."""
    return int(ratio * count + random.random())


def _sentences(text: str, spans: list[Span]) -> Iterator[list[Span]]:
    breaks = [
        number
        for number, ((_, end), (start, _)) in enumerate(pairwise(spans), 1)
        if _SENTENCE_END.search(text, end, start)
    ]
    return (spans[first:last] for first, last in pairwise([0, *breaks, len(spans)]) if spans)


def _spliced(text: str, changes: list[tuple[Span, str]]) -> str:
    pieces, done = [], 0
    for (start, end), new in sorted(changes):
        pieces += [text[done:start], new]
        done = end + (not new and text[end : end + 1] == " ")
    return "".join([*pieces, text[done:]]).strip()
