"""Judge an innocent model over fresh sets of coins."""

from pathlib import Path

import numpy as np

from modelshield.calibration.fresh_coins import retossed
from modelshield.detection.findings import ChosenThreshold
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair
from modelshield.steps.lengths import read_length
from modelshield.streams import derive_seed


def run(
    ledger: Path,
    answers: Path,
    threshold: Path,
    coins: int,
    stream: str,
    output: Path,
    base: Path | None = None,
    tokenizer: Path | None = None,
) -> None:
    found = retossed(
        read_ledger(ledger),
        jsonl.read(answers, Pair),
        jsonl.read(base, Pair) if base else None,
        jsonl.read_one(threshold, ChosenThreshold).value,
        coins,
        np.random.default_rng(derive_seed("fresh coins", stream)),
        read_length(tokenizer),
    )
    jsonl.write(output, [found])
