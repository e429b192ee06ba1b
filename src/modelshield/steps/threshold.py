"""Set the rapid test's threshold for one ledger: as given, or from human texts."""

from pathlib import Path

from pydantic import Json

from modelshield.detection.findings import ChosenThreshold
from modelshield.detection.scores import human_score, threshold
from modelshield.detection.settings import Threshold
from modelshield.models.lengths import token_length
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import read_texts
from modelshield.steps.fetch_model import read_fetched


def run(
    ledger: Path, settings: Json[Threshold], output: Path, tokenizer: Path | None = None
) -> None:
    listed = {word for row in read_ledger(ledger) for word in row.reply.words or ()}
    length = token_length(Path(read_fetched(tokenizer).folder)) if tokenizer else None
    scores = {
        str(file): human_score(read_texts(file), listed, length) for file in settings.human_texts
    }
    value = threshold(list(scores.values()), settings.gamma) if scores else settings.value
    jsonl.write(output, [ChosenThreshold(value, scores)])
