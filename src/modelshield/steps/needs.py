"""Judge a thief with fewer draws, and with fewer probes."""

from pathlib import Path
from random import Random

from modelshield.calibration.needs import needs
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair
from modelshield.streams import derive_seed


def run(ledger: Path, answers: Path, alpha: float, orders: int, stream: str, output: Path) -> None:
    random = Random(derive_seed("needs", stream))
    jsonl.write(
        output, needs(read_ledger(ledger), jsonl.read(answers, Pair), alpha, orders, random)
    )
