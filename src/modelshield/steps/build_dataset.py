"""Keep what a client saw of a ledger: questions and served answers, and never a twin."""

from pathlib import Path

from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair


def run(ledger: Path, output: Path) -> None:
    jsonl.write(output, [Pair(row.question, row.reply.answer) for row in read_ledger(ledger)])
