"""What the victim served, as the page's tables read it."""

from dataclasses import dataclass
from statistics import fmean

from modelshield.detection.findings import ChosenThreshold
from modelshield.evaluation.findings import Quality
from modelshield.records.ledger import Row
from modelshield.report.spread import Spread, spread
from modelshield.words import words


@dataclass(frozen=True)
class Marking:
    """One ledger. Only one that suspects are judged against has a threshold."""

    measures: dict[str, float | None]
    quality: Quality
    threshold: ChosenThreshold | None


def marking(
    rows: list[Row], questions: int, quality: Quality, threshold: ChosenThreshold | None
) -> Marking:
    listed = [len(row.reply.words or ()) for row in rows]
    measures: dict[str, float | None] = {
        "questions": questions,
        "unanswered": questions - len(rows),
        "redrawn": sum(row.redrawn for row in rows),
        "redraws_a_draw": sum(row.redrawn for row in rows) / sum(len(row.draws) for row in rows),
        "unmarked": sum(row.unmarked for row in rows),
        "length": fmean(len(words(row.reply.answer)) for row in rows),
        "with_words": fmean(map(bool, listed)),
        "words": fmean(listed),
        "rouge": quality.rouge,
        "bleu": quality.bleu,
        "perplexity": quality.perplexity,
        "threshold": threshold.value if threshold and any(listed) else None,
    }
    if threshold:
        for number, corpus in enumerate(threshold.corpora):
            measures |= {f"score {number}": corpus.score, f"deviation {number}": corpus.deviation}
    return Marking(measures, quality, threshold)


@dataclass(frozen=True)
class Ledgers:
    """The repeats of one ledger."""

    dataset: str
    source: str
    # The paper's instruction by its number, or the text of another. None for other schemes.
    instruction: int | str | None
    repeats: list[Marking]

    @property
    def first(self) -> Marking:
        return self.repeats[0]

    def spread(self, measure: str) -> Spread | None:
        return spread(repeat.measures.get(measure) for repeat in self.repeats)
