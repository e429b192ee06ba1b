"""`python -m bench.sensitivity RESULTS`: how much evidence a finished experiment's thieves give."""

import re
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import fmean, median

from msgspec.structs import replace

from bench.simple_bettor import simple_log10_p
from bench.timing import print_row
from modelshield.calibration.ledgers import with_fewer_draws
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
# After a ledger's name: one epoch, a tenth of the rows, or clean fine-tuning afterwards.
WEAK = re.compile(r"@1|\+subset-0\.1@\d+|\+clean-finetune-[^+]*@\d+")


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


def cases(results: Path) -> Iterator[tuple[str, bool, list[Row], list[Pair]]]:
    """Each suspect's name, whether it is a weak case, its ledger and its answers.

    It comes once with the ledger's own number of draws, and once with two if that has more.
    """
    for test in sorted(results.glob("tests/*/*/*/*/*.json")):
        dataset, repeat, scheme, student = test.parts[-5:-1]
        ledger = read_ledger(results / f"ledgers/{dataset}/{repeat}/{scheme}.jsonl")
        answers = jsonl.read(
            results / f"answers/{dataset}/{repeat}/{student}/{test.stem}.jsonl", Pair
        )
        name = f"{dataset}/{repeat}/{scheme}/{student}/{test.stem}"
        # A ledger that was itself attacked, as by a jailbreak, is another case.
        weak = "+" not in scheme and bool(WEAK.fullmatch(test.stem.removeprefix(scheme)))
        yield name, weak, ledger, answers
        if len(ledger[0].draws) > 2:
            yield name, weak, with_fewer_draws(ledger, 2, Random(0)), answers


def main(results: Path, few_probes: bool = False, answers_a_probe: int | None = None) -> None:
    headings = ["Draws", "log10 p", "Simple bettor", "Ratio"]
    headings += [f"{PROBES} probes", "and no batch"] * few_probes
    print_row("Suspect", *headings)
    print_row("---", *["--:"] * len(headings))
    weak_cases = defaultdict(list)
    for name, weak, ledger, answers in cases(results):
        answers = _first(answers, answers_a_probe)
        draws = len(ledger[0].draws)
        ours, simple = judge(ledger, answers).log10_p, simple_log10_p(ledger, answers)
        cells = [str(draws), f"{ours:.1f}", f"{simple:.1f}", _ratio(ours, simple)]
        for batch in (True, False) * few_probes:
            cells.append(f"{median(after_few_probes(ledger, answers, batch)):.1f}")
        print_row(name + " (weak)" * weak, *cells)
        if weak:
            weak_cases[draws].append((ours, simple))

    print()
    print_row("Draws", "Weak cases", "Mean log10 p", "Simple bettor", "Their ratio", "Mean ratio")
    print_row(*["--:"] * 6)
    for draws, figures in sorted(weak_cases.items()):
        ours, simple = map(fmean, zip(*figures, strict=True))
        ratios = [one / other for one, other in figures if other]
        mean = f"{fmean(ratios):.2f}" if len(ratios) == len(figures) else ""
        counts = str(draws), str(len(figures))
        print_row(*counts, f"{ours:.1f}", f"{simple:.1f}", _ratio(ours, simple), mean)


def _first(answers: Sequence[Pair], count: int | None) -> list[Pair]:
    by_question = defaultdict(list)
    for pair in answers:
        by_question[pair.question].append(pair)
    return [pair for pairs in by_question.values() for pair in pairs[:count]]


def _ratio(ours: float, simple: float) -> str:
    return f"{ours / simple:.2f}" if simple else ""


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument(
        "--few-probes", action="store_true", help=f"add the median after {PROBES} probes (slow)"
    )
    parser.add_argument("--answers-a-probe", type=int, help="use only the first so many")
    main(**vars(parser.parse_args()))
