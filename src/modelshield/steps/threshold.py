"""Set the rapid test's threshold for one ledger: as given, or from human texts."""

from pathlib import Path
from statistics import fmean, pstdev

from pydantic import Json

from modelshield.detection.findings import ChosenThreshold, HumanScore
from modelshield.detection.scores import human_scores, threshold
from modelshield.detection.settings import Threshold
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.steps.lengths import read_length


def run(
    ledger: Path, settings: Json[Threshold], output: Path, tokenizer: Path | None = None
) -> None:
    listed = {word for row in read_ledger(ledger) for word in row.reply.words or ()}
    length = read_length(tokenizer)
    corpora = []
    for corpus in settings.human_texts if listed else []:
        texts = corpus.load()
        top = human_scores(texts, listed, length)
        corpora.append(HumanScore(str(corpus.file), len(texts), fmean(top), pstdev(top)))
    scores = [corpus.score for corpus in corpora]
    value = threshold(scores, settings.gamma) if scores else settings.value
    jsonl.write(output, [ChosenThreshold(value, corpora)])
