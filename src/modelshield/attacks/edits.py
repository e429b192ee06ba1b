"""Attacks that edit a share of each answer's words, and leave its punctuation and layout."""

from collections.abc import Sequence
from random import Random

from modelshield.attacks import Attack
from modelshield.records.pairs import Pair
from modelshield.words import word_spans


class Edit(Attack):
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
        spans = word_spans(text)
        # Rounding at random keeps the share right over many short answers.
        chosen = random.sample(spans, int(ratio * len(spans) + random.random()))
        rewritten = self.rewrite([text[start:end] for start, end in chosen], vocabulary, random)
        pieces, done = [], 0
        for (start, end), new in sorted(zip(chosen, rewritten, strict=True)):
            pieces += [text[done:start], new]
            done = end + (not new and text[end : end + 1] == " ")
        return "".join([*pieces, text[done:]]).strip()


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

    def rewrite(self, chosen: list[str], vocabulary: list[str], random: Random) -> list[str]:
        return chosen[1:] + chosen[:1]
