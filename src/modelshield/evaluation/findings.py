"""What an experiment records about the worth of answers."""

from pathlib import Path

import msgspec

from modelshield.records import jsonl


class Quality(msgspec.Struct):
    """Of one model's answers, or of one ledger's served replies."""

    # What ROUGE and BLEU set the answers against, in words for a reader.
    reference: str
    # The answers that had a reference.
    rows: int
    # From 0 to 1. None for the answers that are themselves the reference.
    rouge: float | None
    bleu: float | None
    # Of a ledger, if the config names a model for it.
    perplexity: float | None = None
    # Of a thief: the share of the served replies' word 3-grams that it was trained on.
    survival: float | None = None


class Likeness(msgspec.Struct):
    """One answer's BERTScore against the served reply, and its sentence watermark score."""

    role: str
    precision: float
    recall: float
    score: float


def read_victim_quality(results: Path, ledger_key: str) -> Quality:
    return jsonl.read_one(results / f"quality/ledgers/{ledger_key}.json", Quality)
