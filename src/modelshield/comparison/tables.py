"""The comparison's results as tables."""

import math

import pandas as pd

from modelshield.comparison.findings import OwnTest, Trial
from modelshield.comparison.texts import Corpus
from modelshield.report.table import who

_CORPUS = ["dataset", "repeat", "scheme"]
# The level at which papers on text watermarks usually report single texts.
LOOSE_ALPHA = 0.01


def suspects_table(trials: list[Trial]) -> pd.DataFrame:
    rows = [
        who(trial.case.suspect)
        | {
            "log10_p": trial.log10_p,
            "verdict": trial.verdict,
            "tests": "twins+own" if trial.own else "twins",
            "twins_log10_p": trial.case.finding.log10_p,
            "own_log10_p": None,
            "own_scored": None,
        }
        | (_own_columns(trial.own) if trial.own else {})
        for trial in trials
    ]
    return pd.DataFrame(rows).astype({"own_log10_p": float, "own_scored": "Int64"})


def texts_table(tests: dict[Corpus, OwnTest], alpha: float) -> pd.DataFrame:
    rows = [
        {name: getattr(corpus, name) for name in _CORPUS}
        | {
            "text": corpus.name,
            "texts": len(test.each),
            "found_alone": found_alone(test, alpha),
            f"found_alone_at_{LOOSE_ALPHA}": found_alone(test, LOOSE_ALPHA),
        }
        | _own_columns(test)
        for corpus, test in tests.items()
    ]
    return pd.DataFrame(rows, columns=None if rows else _CORPUS)


def found_alone(test: OwnTest, alpha: float) -> int:
    return sum(log10_p <= math.log10(alpha) for log10_p in test.each)


def _own_columns(test: OwnTest) -> dict[str, object]:
    others = {f"{label}_log10_p": found.log10_p for label, found in test.other_detectors.items()}
    return {"own_log10_p": test.signal.log10_p, "own_scored": test.signal.scored, **others}
