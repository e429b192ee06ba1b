"""`python -m bench.innocents DRAW DRAW SUSPECT...`: false accusations of real, unrelated models.

Each argument is a file of one model's answers to the same questions. The first two stand in for a
victim's draws. No suspect can have seen coins that are tossed here.
"""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from bench.timing import print_row
from modelshield.detection.bettors import bettors
from modelshield.detection.docket import Docket
from modelshield.detection.evidence import weigh
from modelshield.detection.game import log_evidence
from modelshield.detection.paper import draw_scores
from modelshield.records.ledger import Draw, Row
from modelshield.records.pairs import read_answers
from modelshield.records.testimony import Testimony

TOSSES = 500
LEVELS = [0.05, 0.01, 0.001, 1e-6]


def main(files: list[Path]) -> None:
    first, second = ({p.question: p.answer or "" for p in read_answers(f)} for f in files[:2])
    now = datetime.now(UTC)
    batch = {"client": "nobody", "asked_at": now, "answered_at": now + timedelta(seconds=1)}
    docket = Docket(
        [
            Row(question=question, draws=[Draw(answer), Draw(second[question])], served=0, **batch)
            for question, answer in first.items()
            if question in second
        ]
    )
    random, p_values = np.random.default_rng(0), []
    suspects = [file for file in files[2:] if file not in files[:2]]
    for file in suspects:
        lineup = docket.seat(Testimony(read_answers(file)))
        bets = list(bettors(weigh(lineup, draw_scores(lineup))))
        coins = random.integers(2, size=(TOSSES, len(docket.rows)))
        p_values += [np.exp(-log_evidence(bets, served)) for served in coins]
    print(f"{len(docket.rows)} rows, {len(suspects)} suspects, {TOSSES} sets of coins each\n")
    print_row("Level", "Accused", "Allowed, on average")
    print_row("--:", "--:", "--:")
    for level in LEVELS:
        accused = sum(p <= level for p in p_values)
        print_row(f"{level:g}", f"{accused} of {len(p_values):,}", f"{level * len(p_values):g}")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
