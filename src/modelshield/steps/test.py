"""Judge one suspect: the twin test, and the paper's tests beside it."""

import math
from pathlib import Path

from modelshield.detection.findings import ChosenThreshold, Finding, Scores
from modelshield.detection.paper import ks_test, rapid_test
from modelshield.detection.verdict import judge
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair

_FEWEST_PROBES = 10


def run(
    ledger: Path,
    answers: Path,
    scores: Path,
    threshold: Path,
    alpha: float,
    output: Path,
    base: Path | None = None,
    legitimate: Path | None = None,
) -> None:
    rows, pairs = read_ledger(ledger), jsonl.read(answers, Pair)
    verdict = judge(rows, pairs, alpha=alpha)
    by_probes = [(len(rows), verdict.log10_p)]
    while (fewer := int(by_probes[0][0] / math.sqrt(2))) >= _FEWEST_PROBES:
        by_probes.insert(0, (fewer, judge(rows[:fewer], pairs).log10_p))

    own = _sentence_scores(scores)
    rapid = rapid_test(own, jsonl.read_one(threshold, ChosenThreshold).value) if own else None
    ks_base, ks_legitimate = (
        ks_test(own, _sentence_scores(control)) if own and control else None
        for control in (base, legitimate)
    )
    finding = Finding(
        verdict.verdict, verdict.log10_p, verdict.rows, by_probes, rapid, ks_base, ks_legitimate
    )
    jsonl.write(output, [finding])


def _sentence_scores(path: Path) -> list[float]:
    return jsonl.read_one(path, Scores).by_word_set.get("WM", [])
