"""`python -m bench.innocents`: how often each test accuses real, unrelated models."""

from argparse import ArgumentParser
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from bench.timing import print_row
from modelshield.calibration.fresh_coins import retossed
from modelshield.calibration.rates import rate
from modelshield.detection.settings import PAPER_THRESHOLD
from modelshield.records.ledger import Draw, Row, read_ledger
from modelshield.records.pairs import read_answers

LEVELS = [0.05, 0.01, 0.001, 1e-6]


def as_draws(files: list[Path]) -> list[Row]:
    first, second = ({p.question: p.answer or "" for p in read_answers(f)} for f in files)
    now = datetime.now(UTC)
    batch = {"client": "nobody", "asked_at": now, "answered_at": now + timedelta(seconds=1)}
    return [
        Row(question=question, draws=[Draw(answer), Draw(second[question])], served=0, **batch)
        for question, answer in first.items()
        if question in second
    ]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--ledger", type=Path, help="one that no suspect can have seen")
    source.add_argument("--draws", type=Path, nargs=2, default=[], help="two models' answers")
    parser.add_argument("--control", type=Path, help="the answers of the KS test's base model")
    parser.add_argument("--coins", type=int, default=500)
    parser.add_argument("suspects", type=Path, nargs="+", help="each a model's answers")
    given = parser.parse_args()
    rows = read_ledger(given.ledger) if given.ledger else as_draws(given.draws)
    control = given.control and read_answers(given.control)
    random, found = np.random.default_rng(0), defaultdict(list)
    for file in [file for file in given.suspects if file not in (*given.draws, given.control)]:
        tests = retossed(rows, read_answers(file), control, PAPER_THRESHOLD, given.coins, random)
        for test, log10_ps in tests.items():
            found[test].append(log10_ps)
    print_row("Test", "Level", "Models accused, by the first coins", "By all coins")
    print_row("---", "--:", "--:", "--:")
    for test, by_model in found.items():
        for level in LEVELS:
            samples = np.array(by_model)[:, 0], np.ravel(by_model)
            print_row(test, f"{level:g}", *(str(rate(sample, level)) for sample in samples))


if __name__ == "__main__":
    main()
