"""Finding watermark words in a text, to show them."""

from collections.abc import Iterable

from modelshield.words import fold, word_spans, words


def highlight(text: str, phrases: Iterable[str]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is a watermark word."""
    spans = word_spans(text)
    written = [fold(text[start:end]) for start, end in spans]
    marked = {
        index + offset
        for phrase in map(words, phrases)
        for index in range(len(written))
        if written[index : index + len(phrase)] == phrase
        for offset in range(len(phrase))
    }
    pieces, done = [], 0
    for start, end in (spans[index] for index in sorted(marked)):
        pieces += [(text[done:start], False), (text[start:end], True)]
        done = end
    return [*pieces, (text[done:], False)]
