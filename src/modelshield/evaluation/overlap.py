"""How much of one text is in another: ROUGE, BLEU, and what survives an attack."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from types import SimpleNamespace

import regex
from sacrebleu.metrics.bleu import BLEU

from modelshield.records.pairs import Pair
from modelshield.words import runs, words

_SENTENCE_END = regex.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
# The characters of scripts without spaces, such as Chinese and Thai.
_UNSPACED = regex.compile(r"[\p{Line_Break=Ideographic}\p{Line_Break=Complex_Context}]")
_RUN = 3


def rouge(answers: Sequence[str], references: Sequence[str]) -> float:
    """The mean F-measure of ROUGE-Lsum."""
    from rouge_score.rouge_scorer import RougeScorer  # takes over a second to import

    # Its own tokenizer drops every letter outside a to z, and it takes a line for a sentence.
    scorer = RougeScorer(["rougeLsum"], tokenizer=SimpleNamespace(tokenize=words))
    return fmean(
        scorer.score(*(_SENTENCE_END.sub("\n", text) for text in pair))["rougeLsum"].fmeasure
        for pair in zip(references, answers, strict=True)
    )


def bleu(answers: Sequence[str], references: Sequence[str]) -> float:
    """BLEU-4 of the whole corpus, from 0 to 1."""
    said, wanted = ([_UNSPACED.sub(r" \g<0> ", t) for t in side] for side in (answers, references))
    return float(BLEU(force=True).corpus_score(said, [wanted]).score) / 100


def survival(served: Iterable[Pair], trained_on: Iterable[Pair]) -> float | None:
    """The share of the served replies' word 3-grams that are in their question's training rows."""
    kept: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for pair in trained_on:
        kept[pair.question] |= _runs(pair)
    stolen = [(_runs(pair), kept[pair.question]) for pair in served]
    total = sum(len(before) for before, _ in stolen)
    return sum(len(before & after) for before, after in stolen) / total if total else None


def _runs(pair: Pair) -> set[tuple[str, ...]]:
    return runs(words(pair.answer or ""), _RUN)
