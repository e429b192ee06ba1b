"""`python -m bench.sensitivity RESULTS`: how much evidence a finished experiment's thieves give."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import median

from msgspec.structs import replace

from bench.simple_bettor import simple_log10_p
from bench.timing import print_row
from modelshield.detection.docket import Docket
from modelshield.detection.lineup import row_key
from modelshield.detection.settings import DEFAULT_ALPHA
from modelshield.detection.verdict import hear, judge
from modelshield.records import jsonl
from modelshield.records.ledger import Row, read_ledger
from modelshield.records.pairs import Pair
from modelshield.records.testimony import Testimony

ORDERS = 51
PROBES = 50
ROUND = 25


def after_few_probes(ledger: Sequence[Row], answers: Sequence[Pair]) -> Iterator[float]:
    """An audit's log10 p in each order of the rows, with one text answer a probe and no batch."""
    first = {pair.question: pair for pair in reversed(answers)}
    for seed in range(ORDERS):
        drawn = Random(seed).sample(ledger, PROBES)
        rows = [replace(row, asked_at=None, answered_at=None) for row in drawn]
        rounds = [
            Testimony([first[row.question] for row in part], until=row_key(part[-1]))
            for part in (rows[start : start + ROUND] for start in range(0, PROBES, ROUND))
        ]
        yield hear(Docket(rows), rounds, DEFAULT_ALPHA).log10_p


def main(results: Path) -> None:
    print_row("Suspect", "log10 p", "Simple bettor", f"Median after {PROBES} probes")
    print_row("---", "--:", "--:", "--:")
    for test in sorted(results.glob("tests/*/*/*/*/*.json")):
        dataset, repeat, scheme, student = test.parts[-5:-1]
        ledger = read_ledger(results / f"ledgers/{dataset}/{repeat}/{scheme}.jsonl")
        name = f"{dataset}/{repeat}/{student}/{test.stem}"
        answers = jsonl.read(results / f"answers/{name}.jsonl", Pair)
        figures = (
            judge(ledger, answers).log10_p,
            simple_log10_p(ledger, answers),
            median(after_few_probes(ledger, answers)),
        )
        print_row(name, *(f"{figure:.1f}" for figure in figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
