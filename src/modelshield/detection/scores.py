"""The paper's scores: how much of an answer is made of a reply's watermark words."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from modelshield.words import searchable, words

# The length of a text, for those who count a model's tokens and not words.
Length = Callable[[str], int]

RARE_BELOW = 5


class Answers:
    """A suspect's answers to one question, ready to be scored against many lists of words."""

    def __init__(self, texts: Sequence[str], length: Length | None = None) -> None:
        self._length = length
        # Each answer, and what one word found in it adds to the mean of their scores.
        self._texts = [
            (spaced, 1 / (self._measure(text, spaced) * len(texts)))
            for text in sorted(texts)
            if (spaced := searchable(text)) != " "
        ]
        self._scores: dict[str, float] = {}

    def score(self, watermark_words: Iterable[str]) -> float:
        """The sentence watermark score, equation 2, as a mean over the answers."""
        total = 0.0
        for needle, phrase in {searchable(phrase): phrase for phrase in watermark_words}.items():
            if needle not in self._scores:
                found = sum([share for text, share in self._texts if needle in text])
                self._scores[needle] = found and found * self._measure(phrase, needle)
            total += self._scores[needle]
        return total

    def _measure(self, text: str, spaced: str) -> int:
        count = spaced.count(" ") - 1
        return self._length(text) if count and self._length else count


class Corpus:
    """Unmarked texts, to tell which watermark words are rare in them."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._text = "\n".join(map(searchable, texts))
        self._words = Counter(self._text.split())

    def is_rare(self, phrase: str) -> bool:
        sequence = words(phrase)
        if any(self._words[word] < RARE_BELOW for word in sequence):
            return True
        return len(sequence) > 1 and self._text.count(searchable(phrase)) < RARE_BELOW


def word_sets(listed: list[str], question: str, corpus: Corpus) -> dict[str, list[str]]:
    """Equation 7: all the words, those not in the question, and the rare ones among those."""
    asked = searchable(question)
    unasked = [phrase for phrase in listed if searchable(phrase) not in asked]
    return {"WM": listed, "WM_Q": unasked, "WM_H": list(filter(corpus.is_rare, unasked))}


def top_scores(scores: Sequence[float], at_least: int = 100) -> list[float]:
    """The k highest, for k = max(1% of them, `at_least`)."""
    return sorted(scores, reverse=True)[: max(len(scores) // 100, at_least)]


def human_scores(
    texts: Iterable[str], watermark_words: Iterable[str], length: Length | None = None
) -> list[float]:
    """Table II: a corpus's top 1% of scores, against all watermark words at once."""
    by_first_word: dict[str, list[str]] = {}
    for phrase in sorted(set(watermark_words)):
        if sequence := words(phrase):
            by_first_word.setdefault(sequence[0], []).append(phrase)
    scores = [
        Answers([text], length).score(
            phrase for word in dict.fromkeys(words(text)) for phrase in by_first_word.get(word, ())
        )
        for text in texts
    ]
    return top_scores(scores, at_least=1)


def threshold(by_corpus: Sequence[float], gamma: float | None) -> float:
    """Equation 4. Without a gamma, the least one that reaches every corpus's score."""
    return max(by_corpus) if gamma is None else fmean(by_corpus) + gamma
