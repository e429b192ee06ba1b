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
from modelshield.detection.settings import DEFAULT_ALPHA
from modelshield.detection.verdict import hear, judge
from modelshield.records import jsonl
from modelshield.records.ledger import Row, read_ledger
from modelshield.records.pairs import Pair
from modelshield.records.testimony import Testimony

ORDERS = 51
PROBES = 50
# What an audit of 400 rows multiplies p by.
STAGES = 3


def after_few_probes(
    ledger: Sequence[Row], answers: Sequence[Pair], batch: bool
) -> Iterator[float]:
    """An audit's log10 p after its first stage, from one text answer a probe, by order of rows."""
    first = {pair.question: pair for pair in reversed(answers)}
    for seed in range(ORDERS):
        random = Random(seed)
        rows = random.sample(ledger, len(ledger))
        if not batch:
            rows = [replace(row, asked_at=None, answered_at=None) for row in rows]
        probed = [first[row.question] for row in random.sample(rows, PROBES)]
        yield hear(Docket(rows), Testimony(probed, stages=STAGES), DEFAULT_ALPHA).log10_p


def main(results: Path) -> None:
    print_row("Suspect", "log10 p", "Simple bettor", f"{PROBES} probes", "and no batch")
    print_row("---", "--:", "--:", "--:", "--:")
    for test in sorted(results.glob("tests/*/*/*/*/*.json")):
        dataset, repeat, scheme, student = test.parts[-5:-1]
        ledger = read_ledger(results / f"ledgers/{dataset}/{repeat}/{scheme}.jsonl")
        name = f"{dataset}/{repeat}/{student}/{test.stem}"
        answers = jsonl.read(results / f"answers/{name}.jsonl", Pair)
        figures = (
            judge(ledger, answers).log10_p,
            simple_log10_p(ledger, answers),
            median(after_few_probes(ledger, answers, batch=True)),
            median(after_few_probes(ledger, answers, batch=False)),
        )
        print_row(name, *(f"{figure:.1f}" for figure in figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
