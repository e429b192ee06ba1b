"""Which watermark words a suspect gives back: equation 11, in the paper's appendix."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

import msgspec

from modelshield.words import fold, present

HIGH, LOW = 0.9, 0.1
_WORDS_SHOWN = 8


class Band(msgspec.Struct):
    """The questions whose recall was high, or those whose recall was low."""

    share: float
    # Their watermark words' mean length, and the commonest that the other band lacks.
    characters: float | None
    words: list[str]


class Recall(msgspec.Struct):
    mean: float
    high: Band
    low: Band


def word_recall(rows: Iterable[tuple[Sequence[str], Sequence[str]]]) -> Recall | None:
    """From each question's watermark words, and the suspect's answers to it."""
    recalls = [
        (fmean(len(present(listed, answer)) for answer in answers) / len(listed), listed)
        for listed, answers in rows
        if listed
    ]
    if not recalls:
        return None
    high = [listed for recall, listed in recalls if recall > HIGH]
    low = [listed for recall, listed in recalls if recall < LOW]

    def band(own: list[Sequence[str]], other: list[Sequence[str]]) -> Band:
        said = [fold(word) for listed in own for word in listed]
        shared = {fold(word) for listed in other for word in listed}
        commonest = Counter(word for word in said if word not in shared).most_common(_WORDS_SHOWN)
        characters = fmean(map(len, said)) if said else None
        return Band(len(own) / len(recalls), characters, [word for word, _ in commonest])

    return Recall(fmean(recall for recall, _ in recalls), band(high, low), band(low, high))
